//! Discrete Fourier transforms, with the conventions of `numpy.fft`.

use crate::axes::c_list;
use crate::dims::c_size;
use crate::{Axes, Linalg, Result, Tensor, sys};

/// Which direction of a transform is divided by its number of points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(i32)]
pub enum FftNorm {
    /// The inverse.
    #[default]
    Backward = sys::RUSH_FFT_BACKWARD,
    /// Both, by its square root.
    Ortho = sys::RUSH_FFT_ORTHO,
    /// The forward one.
    Forward = sys::RUSH_FFT_FORWARD,
}

/// The axis of a transform, with its options. A plain number converts to one with the defaults.
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// let x = Tensor::new(&ctx, [1.0f64, 1.0])?;
/// let padded = x.fft(FftAxis::new(0).length(4).norm(FftNorm::Forward))?;
/// assert_eq!(padded.real()?.to_vec()?, [0.5, 0.25, 0.0, 0.25]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct FftAxis {
    axis: i32,
    length: i64,
    norm: FftNorm,
}

impl FftAxis {
    /// The whole of `axis`, with [`FftNorm::Backward`].
    pub fn new(axis: i32) -> Self {
        Self { axis, length: 0, norm: FftNorm::default() }
    }

    /// The number of points. The axis is first cropped, or padded with zeros. 0 is the default.
    pub fn length(mut self, length: usize) -> Self {
        self.length = c_size(length);
        self
    }

    /// The scaling.
    pub fn norm(mut self, norm: FftNorm) -> Self {
        self.norm = norm;
        self
    }
}

impl From<i32> for FftAxis {
    fn from(axis: i32) -> Self {
        Self::new(axis)
    }
}

/// As [`FftAxis`], for several axes. Any [`Axes`] convert to one with the defaults.
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// let x = Tensor::<f32>::ones(&ctx, [5, 2, 2])?;
/// assert_eq!(x.fftn(FftAxes::new([-2, -1]).lengths([3, 4]))?.shape(), [5, 3, 4]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct FftAxes {
    axes: Option<Vec<i32>>,
    lengths: Option<Vec<i64>>,
    norm: FftNorm,
}

impl FftAxes {
    /// The whole of each axis, with [`FftNorm::Backward`].
    pub fn new(axes: impl Axes) -> Self {
        Self { axes: axes.list().map(<[_]>::to_vec), lengths: None, norm: FftNorm::default() }
    }

    /// The number of points along each axis. With `..` as the axes, these are of the last ones.
    pub fn lengths(mut self, lengths: impl AsRef<[usize]>) -> Self {
        self.lengths = Some(lengths.as_ref().iter().copied().map(c_size).collect());
        self
    }

    /// The scaling.
    pub fn norm(mut self, norm: FftNorm) -> Self {
        self.norm = norm;
        self
    }
}

impl<A: Axes> From<A> for FftAxes {
    fn from(axes: A) -> Self {
        Self::new(axes)
    }
}

/// A transform along one axis, and the same along several.
macro_rules! transforms {
    (
        $(#[$one_doc:meta])* $one:ident = $one_function:ident;
        $(#[$many_doc:meta])* $many:ident = $many_function:ident;
        -> $output:ty
    ) => {
        $(#[$one_doc])*
        pub fn $one(&self, axis: impl Into<FftAxis>) -> Result<Tensor<$output>> {
            let FftAxis { axis, length, norm } = axis.into();
            make!(self.context(), $one_function(self.raw(), length, axis, norm as i32))
        }

        $(#[$many_doc])*
        pub fn $many(&self, axes: impl Into<FftAxes>) -> Result<Tensor<$output>> {
            let FftAxes { axes, lengths, norm } = axes.into();
            let (length_count, lengths) = c_list(lengths.as_deref());
            let (axis_count, axes) = c_list(axes.as_deref());
            make!(
                self.context(),
                $many_function(self.raw(), length_count, lengths, axis_count, axes, norm as i32)
            )
        }
    };
}

/// Fourier transforms of any length. The other axes are a batch.
impl<T: Linalg> Tensor<T> {
    transforms! {
        /// The discrete Fourier transform along an axis.
        ///
        /// ```
        /// # use rushlight::*; let ctx = Context::cpu()?;
        /// let spectrum = Tensor::new(&ctx, [0.0f64, 1.0, 0.0, 0.0])?.fft(0)?;
        /// assert_eq!(spectrum.imag()?.to_vec()?, [0.0, -1.0, 0.0, 1.0]);
        /// # Ok::<(), Error>(())
        /// ```
        fft = rush_fft;
        /// [`fft`](Self::fft) along each of several axes. `[-2, -1]` is NumPy's `fft2`.
        ///
        /// ```
        /// # use rushlight::*; let ctx = Context::cpu()?;
        /// let spectrum = Tensor::<f32>::ones(&ctx, [2, 2])?.fftn(..)?;
        /// assert_eq!(spectrum.real()?.to_vec()?, [4.0, 0.0, 0.0, 0.0]);
        /// # Ok::<(), Error>(())
        /// ```
        fftn = rush_fftn;
        -> T::Complex
    }

    transforms! {
        /// The inverse of [`fft`](Self::fft).
        ///
        /// ```
        /// # use rushlight::*; let ctx = Context::cpu()?;
        /// let x = Tensor::new(&ctx, [1.0f64, 2.0])?;
        /// assert_eq!(x.fft(0)?.ifft(0)?.real()?.to_vec()?, [1.0, 2.0]);
        /// # Ok::<(), Error>(())
        /// ```
        ifft = rush_ifft;
        /// The inverse of [`fftn`](Self::fftn).
        ///
        /// ```
        /// # use rushlight::*; let ctx = Context::cpu()?;
        /// let x = Tensor::new(&ctx, [[1.0f64, 2.0], [3.0, 4.0]])?;
        /// assert_eq!(x.fftn(..)?.ifftn(..)?.real()?.to_vec()?, x.to_vec()?);
        /// # Ok::<(), Error>(())
        /// ```
        ifftn = rush_ifftn;
        -> T::Complex
    }

    transforms! {
        /// The inverse of [`rfft`](Self::rfft). An odd length must be given in the [`FftAxis`].
        ///
        /// ```
        /// # use rushlight::*; let ctx = Context::cpu()?;
        /// let x = Tensor::new(&ctx, [1.0f64, 2.0, 3.0, 4.0])?;
        /// assert_eq!(x.rfft(0)?.irfft(0)?.to_vec()?, x.to_vec()?);
        /// # Ok::<(), Error>(())
        /// ```
        irfft = rush_irfft;
        /// The inverse of [`rfftn`](Self::rfftn).
        ///
        /// ```
        /// # use rushlight::*; let ctx = Context::cpu()?;
        /// let x = Tensor::new(&ctx, [[1.0f64, 2.0], [3.0, 4.0]])?;
        /// assert_eq!(x.rfftn(..)?.irfftn(..)?.to_vec()?, x.to_vec()?);
        /// # Ok::<(), Error>(())
        /// ```
        irfftn = rush_irfftn;
        -> T::Part
    }
}

impl<T: Linalg<Part = T>> Tensor<T> {
    transforms! {
        /// The first `n / 2 + 1` values of [`fft`](Self::fft). The rest are their conjugates.
        ///
        /// ```
        /// # use rushlight::*; let ctx = Context::cpu()?;
        /// assert_eq!(Tensor::<f32>::ones(&ctx, [4])?.rfft(0)?.real()?.to_vec()?, [4.0, 0.0, 0.0]);
        /// # Ok::<(), Error>(())
        /// ```
        rfft = rush_rfft;
        /// [`rfft`](Self::rfft) along the last of `axes`, and [`fft`](Self::fft) along the others.
        ///
        /// ```
        /// # use rushlight::*; let ctx = Context::cpu()?;
        /// assert_eq!(Tensor::<f32>::ones(&ctx, [4, 4])?.rfftn(..)?.shape(), [4, 3]);
        /// # Ok::<(), Error>(())
        /// ```
        rfftn = rush_rfftn;
        -> T::Complex
    }
}
