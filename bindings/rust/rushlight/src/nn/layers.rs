//! The layers that have state. Their fields have PyTorch's names.

use std::marker::PhantomData;

use super::{Buffer, Mode};
use crate::{
    Context, Conv2dOptions, Error, ErrorKind, Generator, IndexElement, RealFloat, Result, Size2d,
    Tensor, module,
};

const EPSILON: f64 = 1e-5;

/// What new layers need: their context, their element type, and random numbers.
#[derive(Clone, Debug)]
pub struct Init<T = f32> {
    /// Where parameters are made.
    pub context: Context,
    /// Draws them. Each [`Dropout`] gets one of the streams after its own.
    pub generator: Generator,
    dropouts: u64,
    element: PhantomData<T>,
}

impl<T: RealFloat> Init<T> {
    /// The same seed gives the same model.
    pub fn new(ctx: &Context, seed: u64) -> Self {
        let generator = Generator::new(seed);
        Self { context: ctx.clone(), generator, dropouts: 0, element: PhantomData }
    }

    fn parameters(&mut self, shape: &[usize]) -> Result<(Tensor<T>, Option<Tensor<T>>)> {
        let (weight, bias) = Tensor::initial_parameters(&self.context, &mut self.generator, shape)?;
        Ok((weight, Some(bias)))
    }
}

/// `x weight^T + bias`.
#[derive(Clone, Debug)]
pub struct Linear<T: RealFloat = f32> {
    /// `[outputs, inputs]`.
    pub weight: Tensor<T>,
    /// `[outputs]`.
    pub bias: Option<Tensor<T>>,
}
module!(Linear<T: RealFloat> { weight, bias });

impl<T: RealFloat> Linear<T> {
    /// With PyTorch's initial values.
    pub fn new(init: &mut Init<T>, inputs: usize, outputs: usize) -> Result<Self> {
        init.parameters(&[outputs, inputs]).map(|(weight, bias)| Self { weight, bias })
    }

    /// PyTorch's `bias=False`.
    #[must_use]
    pub fn without_bias(self) -> Self {
        Self { bias: None, ..self }
    }

    /// See [`Tensor::linear`].
    pub fn forward(&self, x: &Tensor<T>) -> Result<Tensor<T>> {
        x.linear(&self.weight, self.bias.as_ref())
    }
}

/// A convolution over images.
#[derive(Clone, Debug)]
pub struct Conv2d<T: RealFloat = f32> {
    /// `[outputs, inputs / groups, height, width]`.
    pub weight: Tensor<T>,
    /// `[outputs]`.
    pub bias: Option<Tensor<T>>,
    /// The stride, padding and so on.
    pub options: Conv2dOptions,
}
module!(Conv2d<T: RealFloat> { weight, bias });

impl<T: RealFloat> Conv2d<T> {
    /// From `inputs` channels to `outputs`, with PyTorch's initial values.
    pub fn new(
        init: &mut Init<T>,
        inputs: usize,
        outputs: usize,
        kernel: impl Into<Size2d>,
    ) -> Result<Self> {
        Self::new_with(init, inputs, outputs, kernel, Conv2dOptions::new())
    }

    /// The same with options.
    pub fn new_with(
        init: &mut Init<T>,
        inputs: usize,
        outputs: usize,
        kernel: impl Into<Size2d>,
        options: Conv2dOptions,
    ) -> Result<Self> {
        let (Size2d([height, width]), groups) = (kernel.into(), options.group_count());
        if inputs % groups != 0 || outputs % groups != 0 {
            let message = format!("{groups} groups do not divide {inputs} and {outputs} channels");
            return Err(Error::new(ErrorKind::Shape, message));
        }
        let (weight, bias) = init.parameters(&[outputs, inputs / groups, height, width])?;
        Ok(Self { weight, bias, options })
    }

    /// PyTorch's `bias=False`.
    #[must_use]
    pub fn without_bias(self) -> Self {
        Self { bias: None, ..self }
    }

    /// See [`Tensor::conv2d`].
    pub fn forward(&self, x: &Tensor<T>) -> Result<Tensor<T>> {
        x.conv2d_with(&self.weight, self.bias.as_ref(), self.options)
    }
}

/// PyTorch's `BatchNorm1d`, `BatchNorm2d` and `BatchNorm3d`. Each tensor is `[channels]`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BatchNorm<T: RealFloat = f32> {
    /// Starts as ones.
    pub weight: Option<Tensor<T>>,
    /// Starts as zeros.
    pub bias: Option<Tensor<T>>,
    /// Starts as zeros.
    pub running_mean: Buffer<T>,
    /// Starts as ones.
    pub running_var: Buffer<T>,
    /// The number of batches seen in training, of rank 0.
    pub num_batches_tracked: Buffer<i64>,
    /// The share of each batch in the running statistics: 0.1 at first.
    pub momentum: f64,
    /// Added to the variance: 1e-5 at first.
    pub epsilon: f64,
    /// Training normalizes by the batch, and evaluation by the running statistics.
    pub mode: Mode,
}
module!(BatchNorm<T: RealFloat> {
    weight, bias, running_mean, running_var, num_batches_tracked, mode
});

impl<T: RealFloat> BatchNorm<T> {
    /// For inputs of `[batch, channels, ...]`.
    pub fn new(init: &Init<T>, channels: usize) -> Result<Self> {
        let (ctx, shape) = (&init.context, [channels]);
        Ok(Self {
            weight: Some(Tensor::ones(ctx, shape)?),
            bias: Some(Tensor::zeros(ctx, shape)?),
            running_mean: Buffer(Tensor::zeros(ctx, shape)?),
            running_var: Buffer(Tensor::ones(ctx, shape)?),
            num_batches_tracked: Buffer(Tensor::zeros(ctx, [])?),
            momentum: 0.1,
            epsilon: EPSILON,
            mode: Mode::default(),
        })
    }

    /// In training, this updates the running statistics. `x` may have a half type if `T` is `f32`.
    pub fn forward<X: RealFloat>(&mut self, x: &Tensor<X>) -> Result<Tensor<X>> {
        let (weight, bias) = (self.weight.as_ref(), self.bias.as_ref());
        let (mean, variance) = (&mut self.running_mean.0, &mut self.running_var.0);
        if !self.mode.training {
            return x.batch_norm(mean, variance, weight, bias, self.epsilon);
        }
        let (running, count) = (Some((mean, variance)), (&self.num_batches_tracked.0 + 1)?);
        let y = x.batch_norm_training(running, weight, bias, self.momentum, self.epsilon)?;
        self.num_batches_tracked.0 = count;
        Ok(y)
    }
}

/// Normalizes each item over its last axes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LayerNorm<T: RealFloat = f32> {
    /// Starts as ones.
    pub weight: Option<Tensor<T>>,
    /// Starts as zeros.
    pub bias: Option<Tensor<T>>,
    /// The number of those axes.
    pub axis_count: usize,
    /// Added to the variance: 1e-5 at first.
    pub epsilon: f64,
}
module!(LayerNorm<T: RealFloat> { weight, bias });

impl<T: RealFloat> LayerNorm<T> {
    /// For inputs whose shape ends in `shape`.
    pub fn new(init: &Init<T>, shape: impl AsRef<[usize]>) -> Result<Self> {
        let (ctx, shape) = (&init.context, shape.as_ref());
        let (weight, bias) = (Some(Tensor::ones(ctx, shape)?), Some(Tensor::zeros(ctx, shape)?));
        Ok(Self { weight, bias, axis_count: shape.len(), epsilon: EPSILON })
    }

    /// `x` may have a half type if `T` is `f32`.
    pub fn forward<X: RealFloat>(&self, x: &Tensor<X>) -> Result<Tensor<X>> {
        x.layer_norm(self.axis_count, self.weight.as_ref(), self.bias.as_ref(), self.epsilon)
    }
}

/// A table of vectors, looked up by index.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Embedding<T: RealFloat = f32> {
    /// `[rows, width]`.
    pub weight: Tensor<T>,
    /// A row that training leaves as it is.
    pub padding_index: Option<usize>,
}
module!(Embedding<T: RealFloat> { weight });

impl<T: RealFloat> Embedding<T> {
    /// With normal values.
    pub fn new(init: &mut Init<T>, rows: usize, width: usize) -> Result<Self> {
        let weight =
            Tensor::random_normal(&init.context, &mut init.generator, [rows, width], 0.0, 1.0)?;
        Ok(Self { weight, padding_index: None })
    }

    /// PyTorch's `padding_idx`: makes that row zeros, and keeps it so.
    pub fn with_padding(mut self, row: usize) -> Result<Self> {
        self.weight.view_mut()?.slice(row)?.fill(T::default())?;
        Ok(Self { padding_index: Some(row), ..self })
    }

    /// See [`Tensor::embedding`].
    pub fn forward<I: IndexElement>(&self, indices: &Tensor<I>) -> Result<Tensor<T>> {
        indices.embedding(&self.weight, self.padding_index)
    }
}

/// Zeroes parts of its input at random in training, and does nothing in evaluation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dropout {
    /// That of zeroing a part.
    pub probability: f64,
    /// Whether the parts are whole channels.
    pub channels: bool,
    /// Chooses them. It is not part of the state dict, and a clone repeats its choices.
    pub generator: Generator,
    /// Training or evaluation.
    pub mode: Mode,
}
module!(Dropout { mode });

impl Dropout {
    /// Of single elements.
    pub fn new<T>(init: &mut Init<T>, probability: f64) -> Self {
        init.dropouts += 1;
        let stream = init.generator.stream.wrapping_add(init.dropouts);
        let generator = Generator { stream, ..Generator::new(init.generator.seed) };
        Self { probability, channels: false, generator, mode: Mode::default() }
    }

    /// Of whole channels, like PyTorch's `Dropout2d`.
    pub fn of_channels<T>(init: &mut Init<T>, probability: f64) -> Self {
        Self { channels: true, ..Self::new(init, probability) }
    }

    /// See [`Tensor::dropout`].
    pub fn forward<T: RealFloat>(&mut self, x: &Tensor<T>) -> Result<Tensor<T>> {
        match (self.mode.training, self.channels) {
            (false, _) => x.to(x.context()),
            (true, false) => x.dropout(&mut self.generator, self.probability),
            (true, true) => x.dropout_channels(&mut self.generator, self.probability),
        }
    }
}
