//! Losses for training.

use crate::input::optional;
use crate::{Integer, RealFloat, Result, Tensor, sys};

/// What becomes of the losses of the single items.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(i32)]
pub enum LossReduction {
    /// Their mean.
    #[default]
    Mean = sys::RUSH_LOSS_MEAN,
    /// Their sum.
    Sum = sys::RUSH_LOSS_SUM,
    /// They are the result.
    None = sys::RUSH_LOSS_NONE,
}

options!(
    /// Options of [`Tensor::nll_loss_with`] and [`Tensor::cross_entropy_with`].
    pub struct ClassLossOptions(sys::rush_class_loss_options);
);

impl ClassLossOptions {
    /// By default, the mean.
    pub fn reduction(mut self, reduction: LossReduction) -> Self {
        self.0.reduction = reduction as i32;
        self
    }

    /// An item with this target has no loss, and a mean does not count it. By default, -100.
    pub fn ignore_index(mut self, index: i64) -> Self {
        (self.0.has_ignore_index, self.0.ignore_index) = (1, index);
        self
    }

    /// The share of each target that is spread evenly over all classes.
    pub fn label_smoothing(mut self, share: f64) -> Self {
        self.0.label_smoothing = share;
        self
    }
}

/// The type of a target of [`Tensor::cross_entropy`]: an integer for classes, or the logits' own
/// type `T` for probabilities.
pub trait ClassTarget<T>: crate::Element {}

impl<T: RealFloat> ClassTarget<T> for T {}
impl<T: RealFloat> ClassTarget<T> for u8 {}
impl<T: RealFloat> ClassTarget<T> for i32 {}
impl<T: RealFloat> ClassTarget<T> for i64 {}

/// Losses, with PyTorch's meaning.
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// let (x, classes) = (Tensor::new(&ctx, [[-1.0f64, -3.0]; 2])?, Tensor::new(&ctx, [0, 1])?);
/// assert_eq!(x.nll_loss(&classes)?.item()?, 2.0);
/// assert!((x.cross_entropy(&classes)?.item()? - 1.126928).abs() < 1e-6);
/// let options = ClassLossOptions::new().ignore_index(0).reduction(LossReduction::None);
/// assert_eq!(x.nll_loss_with(&classes, None, options)?.to_vec()?, [0.0, 3.0]);
/// assert_eq!(x.mse_loss(&(&x + 2.0)?)?.item()?, 4.0);
/// # Ok::<(), Error>(())
/// ```
impl<T: RealFloat> Tensor<T> {
    /// The mean negative log-likelihood of log-probabilities, `[batch, classes, ...]`, given the
    /// class of each item, `[batch, ...]`.
    pub fn nll_loss<I: Integer>(&self, target: &Tensor<I>) -> Result<Self> {
        self.nll_loss_with(target, None, ClassLossOptions::new())
    }

    /// The same, with a weight for each class, and options.
    pub fn nll_loss_with<I: Integer>(
        &self,
        target: &Tensor<I>,
        weights: Option<&Self>,
        options: ClassLossOptions,
    ) -> Result<Self> {
        make!(
            self.context(),
            rush_nll_loss(self.raw(), target.raw(), optional(weights), &options.0)
        )
    }

    /// [`nll_loss`](Self::nll_loss) of the log-softmax of these logits. `target` may instead have
    /// their shape, and hold each class's probability.
    pub fn cross_entropy<I: ClassTarget<T>>(&self, target: &Tensor<I>) -> Result<Self> {
        self.cross_entropy_with(target, None, ClassLossOptions::new())
    }

    /// The same, with a weight for each class, and options.
    pub fn cross_entropy_with<I: ClassTarget<T>>(
        &self,
        target: &Tensor<I>,
        weights: Option<&Self>,
        options: ClassLossOptions,
    ) -> Result<Self> {
        make!(
            self.context(),
            rush_cross_entropy(self.raw(), target.raw(), optional(weights), &options.0)
        )
    }

    /// The mean squared error. The shapes must be the same: they are not broadcast.
    pub fn mse_loss(&self, target: &Self) -> Result<Self> {
        self.mse_loss_with(target, LossReduction::Mean)
    }

    /// The squared errors, reduced as you choose.
    pub fn mse_loss_with(&self, target: &Self, reduction: LossReduction) -> Result<Self> {
        make!(self.context(), rush_mse_loss(self.raw(), target.raw(), reduction as i32))
    }
}
