use std::ops::Range;

use crate::dims::{c_shape, c_size};
use crate::{Context, Float, Integer, Ordered, Result, Tensor, sys};

/// The whole state of the random generator Philox4x32-10, which is not fit for cryptography.
///
/// Its values never change between releases, and all but normal ones are bit-identical on every
/// device. A draw that succeeds advances `position`. A clone repeats the original's values.
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// let mut generator = Generator::new(42);
/// let mut replay = generator.clone();
/// let a = Tensor::<f32>::random_uniform(&ctx, &mut generator, [4], 0.0..1.0)?;
/// let b = Tensor::<f32>::random_uniform(&ctx, &mut replay, [4], 0.0..1.0)?;
/// assert_eq!(a.to_vec()?, b.to_vec()?);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Generator {
    /// The key.
    pub seed: u64,
    /// Streams of one seed are independent: give each thread one.
    pub stream: u64,
    /// How many blocks of 128 bits have been used.
    pub position: u64,
}

impl Generator {
    /// The start of stream 0.
    pub fn new(seed: u64) -> Self {
        Self { seed, stream: 0, position: 0 }
    }

    pub(crate) fn draw<R>(&mut self, draw: impl FnOnce(*mut sys::rush_generator) -> R) -> R {
        let mut state =
            sys::rush_generator { seed: self.seed, stream: self.stream, position: self.position };
        let drawn = draw(&mut state);
        self.position = state.position;
        drawn
    }
}

/// Draws a tensor of `T` with one of the functions that take a shape and then their parameters.
macro_rules! draw {
    ($ctx:ident, $generator:ident, $shape:ident, $function:ident($($parameter:expr),+)) => {{
        let (dtype, shape) = (T::DTYPE as i32, c_shape($shape.as_ref())?);
        $generator.draw(|state| {
            make!($ctx, $function(state, dtype, shape.c_rank(), shape.as_ptr(), $($parameter),+))
        })
    }};
}

/// Random values.
impl<T: Float> Tensor<T> {
    /// Values spread evenly over a range. The parts of a complex value are drawn separately.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::<f32>::random_uniform(&ctx, &mut Generator::new(1), [100], 2.0..3.0)?;
    /// assert!(a.to_vec()?.iter().all(|x| (2.0..3.0).contains(x)));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn random_uniform(
        ctx: &Context,
        generator: &mut Generator,
        shape: impl AsRef<[usize]>,
        range: Range<f64>,
    ) -> Result<Self> {
        draw!(ctx, generator, shape, rush_random_uniform(range.start, range.end))
    }

    /// Normal values. Each part of a complex value has half the variance.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::<f64>::random_normal(&ctx, &mut Generator::new(1), [1000], 5.0, 0.1)?;
    /// assert!(a.to_vec()?.iter().all(|x| (x - 5.0).abs() < 0.6));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn random_normal(
        ctx: &Context,
        generator: &mut Generator,
        shape: impl AsRef<[usize]>,
        mean: f64,
        deviation: f64,
    ) -> Result<Self> {
        draw!(ctx, generator, shape, rush_random_normal(mean, deviation))
    }
}

impl<T: Integer> Tensor<T> {
    /// Whole numbers in a range, all equally likely.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let dice = Tensor::<u8>::random_integers(&ctx, &mut Generator::new(1), [100], 1..7)?;
    /// assert!(dice.to_vec()?.iter().all(|x| (1..=6).contains(x)));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn random_integers(
        ctx: &Context,
        generator: &mut Generator,
        shape: impl AsRef<[usize]>,
        range: Range<i64>,
    ) -> Result<Self> {
        draw!(ctx, generator, shape, rush_random_integers(range.start, range.end))
    }
}

impl<T: Ordered> Tensor<T> {
    /// One with the given probability, and zero otherwise.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let certain = Tensor::<bool>::random_bernoulli(&ctx, &mut Generator::new(1), [2], 1.0)?;
    /// assert_eq!(certain.to_vec()?, [true, true]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn random_bernoulli(
        ctx: &Context,
        generator: &mut Generator,
        shape: impl AsRef<[usize]>,
        probability: f64,
    ) -> Result<Self> {
        draw!(ctx, generator, shape, rush_random_bernoulli(probability))
    }
}

impl Tensor<i64> {
    /// The numbers `0..count` in random order.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let order = Tensor::random_permutation(&ctx, &mut Generator::new(1), 4)?;
    /// assert_eq!(order.sort(0, Order::Ascending)?.to_vec()?, [0, 1, 2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn random_permutation(
        ctx: &Context,
        generator: &mut Generator,
        count: usize,
    ) -> Result<Self> {
        generator.draw(|state| make!(ctx, rush_random_permutation(state, c_size(count))))
    }
}
