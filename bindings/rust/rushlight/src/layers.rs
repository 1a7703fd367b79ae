//! The layers of neural networks as functions. `nn` has those that own their parameters.

use std::ptr;

use crate::dims::{c_count, c_shape, c_size};
use crate::input::optional;
use crate::{Context, Generator, IndexElement, RealFloat, Result, Tensor};

/// Activations.
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// let x = Tensor::new(&ctx, [-1.0f64, 1.0])?;
/// let last = |t: Tensor<f64>| t.slice(-1)?.item();
/// assert_eq!(x.relu()?.to_vec()?, [0.0, 1.0]);
/// assert!((last(x.gelu()?)? - 0.841345).abs() < 1e-6);
/// assert!((last(x.gelu_tanh()?)? - 0.841192).abs() < 1e-6);
/// assert!((last(x.softmax(0)?)? - 0.880797).abs() < 1e-6);
/// assert!((last(x.log_softmax(0)?)? + 0.126928).abs() < 1e-6);
/// # Ok::<(), Error>(())
/// ```
impl<T: RealFloat> Tensor<T> {
    /// The larger of each element and zero. NaN stays NaN.
    pub fn relu(&self) -> Result<Self> {
        make!(self.context(), rush_relu(self.raw()))
    }

    /// `x (1 + erf(x / sqrt(2))) / 2`.
    pub fn gelu(&self) -> Result<Self> {
        make!(self.context(), rush_gelu(self.raw()))
    }

    /// The usual approximation of [`gelu`](Self::gelu), by `tanh`.
    pub fn gelu_tanh(&self) -> Result<Self> {
        make!(self.context(), rush_gelu_tanh(self.raw()))
    }

    /// `exp` over its sum along `axis`, without overflow.
    pub fn softmax(&self, axis: i32) -> Result<Self> {
        make!(self.context(), rush_softmax(self.raw(), axis))
    }

    /// The logarithm of [`softmax`](Self::softmax), which stays finite where that underflows.
    pub fn log_softmax(&self, axis: i32) -> Result<Self> {
        make!(self.context(), rush_log_softmax(self.raw(), axis))
    }
}

/// Layers, with the meaning of their namesakes in `torch.nn.functional`. The parameters of a norm
/// have the input's type, or are `f32` beside a half type.
impl<T: RealFloat> Tensor<T> {
    /// PyTorch's first weight and bias for a linear layer or a convolution. `shape` is the weight's.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let (weight, bias) = Tensor::<f32>::initial_parameters(&ctx, &mut Generator::new(1), [3, 4])?;
    /// assert!(weight.abs()?.max(..)?.item()? <= 0.5 && bias.shape() == [3]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn initial_parameters(
        ctx: &Context,
        generator: &mut Generator,
        shape: impl AsRef<[usize]>,
    ) -> Result<(Self, Self)> {
        let (dtype, shape) = (T::DTYPE as i32, c_shape(shape.as_ref())?);
        let (rank, sizes) = (shape.c_rank(), shape.as_ptr());
        generator.draw(|state| {
            make!(ctx, |weight, bias| rush_initial_parameters(
                state, dtype, rank, sizes, weight, bias
            ))
        })
    }

    /// `self weight^T + bias`, where `weight` is `[outputs, inputs]`.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let (weight, bias) = (Tensor::new(&ctx, [[3.0, 4.0]])?, Tensor::new(&ctx, [0.5])?);
    /// assert_eq!(Tensor::new(&ctx, [1.0, 2.0])?.linear(&weight, Some(&bias))?.item()?, 11.5);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn linear(&self, weight: &Self, bias: Option<&Self>) -> Result<Self> {
        make!(self.context(), rush_linear(self.raw(), weight.raw(), optional(bias)))
    }

    /// Zeroes each element with this probability, and scales the others to keep the mean.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let (x, generator) = (Tensor::<f32>::ones(&ctx, [1, 40, 40])?, &mut Generator::new(1));
    /// assert_eq!(x.dropout(generator, 0.5)?.max(2)?.min(..)?.item()?, 2.0);
    /// assert_eq!(x.dropout_channels(generator, 0.5)?.max(2)?.min(..)?.item()?, 0.0);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn dropout(&self, generator: &mut Generator, probability: f64) -> Result<Self> {
        generator.draw(|state| make!(self.context(), rush_dropout(state, self.raw(), probability)))
    }

    /// The same for whole channels of `[batch, channels, ...]`.
    pub fn dropout_channels(&self, generator: &mut Generator, probability: f64) -> Result<Self> {
        generator.draw(|state| {
            make!(self.context(), rush_dropout_channels(state, self.raw(), probability))
        })
    }

    /// Normalizes each channel of `[batch, channels, ...]` by a running mean and variance.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let x = Tensor::new(&ctx, [[0.0f64], [4.0]])?;
    /// let (mut mean, mut variance) = (Tensor::new(&ctx, [0.0f64])?, Tensor::new(&ctx, [0.0])?);
    /// let y = x.batch_norm_training(Some((&mut mean, &mut variance)), None, None, 0.5, 0.0)?;
    /// assert_eq!((y.to_vec()?, mean.item()?, variance.item()?), (vec![-1.0, 1.0], 1.0, 4.0));
    /// assert_eq!(x.batch_norm(&mean, &variance, None, None, 0.0)?.to_vec()?, [-0.5, 1.5]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn batch_norm<P: RealFloat>(
        &self,
        mean: &Tensor<P>,
        variance: &Tensor<P>,
        weight: Option<&Tensor<P>>,
        bias: Option<&Tensor<P>>,
        epsilon: f64,
    ) -> Result<Self> {
        make!(
            self.context(),
            rush_batch_norm(
                self.raw(),
                mean.raw(),
                variance.raw(),
                optional(weight),
                optional(bias),
                epsilon
            )
        )
    }

    /// Normalizes each channel by its own mean and variance, and moves the `running` ones towards
    /// them by the share `momentum`.
    pub fn batch_norm_training<P: RealFloat>(
        &self,
        running: Option<(&mut Tensor<P>, &mut Tensor<P>)>,
        weight: Option<&Tensor<P>>,
        bias: Option<&Tensor<P>>,
        momentum: f64,
        epsilon: f64,
    ) -> Result<Self> {
        let (mean, variance) = match running {
            Some((mean, variance)) => (mean.writable()?.handle(), variance.writable()?.handle()),
            None => (ptr::null_mut(), ptr::null_mut()),
        };
        make!(
            self.context(),
            rush_batch_norm_training(
                self.raw(),
                mean,
                variance,
                optional(weight),
                optional(bias),
                momentum,
                epsilon
            )
        )
    }

    /// Normalizes over the last `axis_count` axes, whose shape `weight` and `bias` have.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let x = Tensor::new(&ctx, [0.0f64, 4.0])?;
    /// assert_eq!(x.layer_norm(1, Some(&x), None, 0.0)?.to_vec()?, [0.0, 4.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn layer_norm<P: RealFloat>(
        &self,
        axis_count: usize,
        weight: Option<&Tensor<P>>,
        bias: Option<&Tensor<P>>,
        epsilon: f64,
    ) -> Result<Self> {
        let axes = c_count(axis_count);
        make!(
            self.context(),
            rush_layer_norm(self.raw(), axes, optional(weight), optional(bias), epsilon)
        )
    }
}

impl<I: IndexElement> Tensor<I> {
    /// The rows of `weight`, `[rows, width]`, that these indices name. The row `padding_index` gets
    /// no gradient.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let weight = Tensor::new(&ctx, [[1.0, 2.0], [3.0, 4.0]])?;
    /// assert_eq!(Tensor::new(&ctx, [1])?.embedding(&weight, None)?.to_vec()?, [3.0, 4.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn embedding<T: RealFloat>(
        &self,
        weight: &Tensor<T>,
        padding_index: Option<usize>,
    ) -> Result<Tensor<T>> {
        let options = sized!(rush_embedding_options {
            has_padding_index: padding_index.is_some().into(),
            padding_index: padding_index.map_or(0, c_size),
        });
        make!(self.context(), rush_embedding(self.raw(), weight.raw(), &options))
    }
}
