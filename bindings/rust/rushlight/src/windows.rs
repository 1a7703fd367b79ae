//! Convolution and pooling.

use crate::dims::c_size;
use crate::input::optional;
use crate::{RealFloat, Result, Tensor};

/// A height and a width: `[3, 5]`, or `3` for both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size2d(pub [usize; 2]);

impl From<usize> for Size2d {
    fn from(size: usize) -> Self {
        Self([size; 2])
    }
}

impl From<[usize; 2]> for Size2d {
    fn from(sizes: [usize; 2]) -> Self {
        Self(sizes)
    }
}

fn c_sizes(size: impl Into<Size2d>) -> [i64; 2] {
    size.into().0.map(c_size)
}

options!(
    /// Options of [`Tensor::conv2d_with`].
    pub struct Conv2dOptions(sys::rush_conv2d_options);
);
options!(
    /// Options of [`Tensor::max_pool2d_with`].
    pub struct MaxPool2dOptions(sys::rush_max_pool2d_options);
);
options!(
    /// Options of [`Tensor::avg_pool2d_with`].
    pub struct AvgPool2dOptions(sys::rush_avg_pool2d_options);
);

macro_rules! setter {
    ($($options:ident),+: $method:tt) => { $(impl $options $method)+ };
}

setter!(Conv2dOptions, MaxPool2dOptions, AvgPool2dOptions: {
    /// The step between windows. The default, 0, is 1 for a convolution and the kernel for a pool.
    pub fn stride(mut self, stride: impl Into<Size2d>) -> Self {
        [self.0.stride_height, self.0.stride_width] = c_sizes(stride);
        self
    }

    /// The rows and columns added on each side.
    pub fn padding(mut self, padding: impl Into<Size2d>) -> Self {
        [self.0.padding_height, self.0.padding_width] = c_sizes(padding);
        self
    }
});

setter!(Conv2dOptions, MaxPool2dOptions: {
    /// The step between the elements of a window. By default, 1.
    pub fn dilation(mut self, dilation: impl Into<Size2d>) -> Self {
        [self.0.dilation_height, self.0.dilation_width] = c_sizes(dilation);
        self
    }
});

setter!(MaxPool2dOptions, AvgPool2dOptions: {
    /// Whether the last windows may hang over the padded input.
    pub fn ceil_mode(mut self, ceil_mode: bool) -> Self {
        self.0.ceil_mode = ceil_mode.into();
        self
    }
});

impl Conv2dOptions {
    /// Cuts the channels into this many runs, of which each reads only its own. By default, 1.
    pub fn groups(mut self, groups: usize) -> Self {
        self.0.groups = c_size(groups);
        self
    }

    /// Whether to pad so that the output is as high and wide as the input.
    pub fn same_padding(mut self, same: bool) -> Self {
        self.0.same_padding = same.into();
        self
    }

    pub(crate) fn group_count(&self) -> usize {
        self.0.groups.max(1) as usize
    }
}

impl AvgPool2dOptions {
    /// What to divide each sum by. The default, 0, is the number of its terms.
    pub fn divisor(mut self, divisor: usize) -> Self {
        self.0.divisor = c_size(divisor);
        self
    }

    /// Whether padding counts among the terms, as it does by default.
    pub fn count_include_pad(mut self, include: bool) -> Self {
        self.0.exclude_padding = (!include).into();
        self
    }
}

/// Convolution and pooling as in PyTorch, of `[batch, channels, height, width]` or of one image.
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// let x = Tensor::new(&ctx, [[[1.0f32, 2.0], [4.0, 3.0]]])?;
/// let (weight, padded) = (Tensor::ones(&ctx, [1, 1, 2, 2])?, Conv2dOptions::new().padding([0, 1]));
/// assert_eq!(x.conv2d(&weight, None)?.item()?, 10.0);
/// assert_eq!(x.conv2d_with(&weight, None, padded)?.to_vec()?, [5.0, 10.0, 5.0]);
/// assert_eq!(x.max_pool2d([1, 2])?.to_vec()?, [2.0, 4.0]);
/// assert_eq!(x.max_pool2d_indices(2)?.item()?, 2);
/// assert_eq!(x.avg_pool2d([2, 1])?.to_vec()?, [2.5, 2.5]);
/// assert_eq!(x.adaptive_avg_pool2d([2, 1])?.to_vec()?, [1.5, 3.5]);
/// # Ok::<(), Error>(())
/// ```
impl<T: RealFloat> Tensor<T> {
    /// Slides `weight`, `[out_channels, channels / groups, height, width]`, over the images.
    pub fn conv2d(&self, weight: &Self, bias: Option<&Self>) -> Result<Self> {
        self.conv2d_with(weight, bias, Conv2dOptions::new())
    }

    /// [`conv2d`](Self::conv2d) with options.
    pub fn conv2d_with(
        &self,
        weight: &Self,
        bias: Option<&Self>,
        options: Conv2dOptions,
    ) -> Result<Self> {
        make!(self.context(), rush_conv2d(self.raw(), weight.raw(), optional(bias), &options.0))
    }

    /// The largest element of each window, or NaN if it holds one. The windows do not overlap.
    pub fn max_pool2d(&self, kernel: impl Into<Size2d>) -> Result<Self> {
        self.max_pool2d_with(kernel, MaxPool2dOptions::new())
    }

    /// [`max_pool2d`](Self::max_pool2d) with options.
    pub fn max_pool2d_with(
        &self,
        kernel: impl Into<Size2d>,
        options: MaxPool2dOptions,
    ) -> Result<Self> {
        let [height, width] = c_sizes(kernel);
        make!(self.context(), rush_max_pool2d(self.raw(), height, width, &options.0))
    }

    /// Where each of those elements is, as `row * width + column`.
    pub fn max_pool2d_indices(&self, kernel: impl Into<Size2d>) -> Result<Tensor<i64>> {
        self.max_pool2d_indices_with(kernel, MaxPool2dOptions::new())
    }

    /// [`max_pool2d_indices`](Self::max_pool2d_indices) with options.
    pub fn max_pool2d_indices_with(
        &self,
        kernel: impl Into<Size2d>,
        options: MaxPool2dOptions,
    ) -> Result<Tensor<i64>> {
        let [height, width] = c_sizes(kernel);
        make!(self.context(), rush_max_pool2d_indices(self.raw(), height, width, &options.0))
    }

    /// The mean of each window. The windows do not overlap.
    pub fn avg_pool2d(&self, kernel: impl Into<Size2d>) -> Result<Self> {
        self.avg_pool2d_with(kernel, AvgPool2dOptions::new())
    }

    /// [`avg_pool2d`](Self::avg_pool2d) with options.
    pub fn avg_pool2d_with(
        &self,
        kernel: impl Into<Size2d>,
        options: AvgPool2dOptions,
    ) -> Result<Self> {
        let [height, width] = c_sizes(kernel);
        make!(self.context(), rush_avg_pool2d(self.raw(), height, width, &options.0))
    }

    /// Means over windows chosen to give a result of this size.
    pub fn adaptive_avg_pool2d(&self, size: impl Into<Size2d>) -> Result<Self> {
        let [height, width] = c_sizes(size);
        make!(self.context(), rush_adaptive_avg_pool2d(self.raw(), height, width))
    }
}
