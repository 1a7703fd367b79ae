//! Reductions over any set of axes.

use crate::axes::c_list;
use crate::{Compute, Float, Ordered, RealFloat, ReduceAxes, Result, Tensor};

macro_rules! reductions {
    ($bound:ident: $(
        $(#[$doc:meta])* $name:ident($($parameter:ident)?) -> $output:ty = $function:ident;
    )+) => {
        impl<T: $bound> Tensor<T> {$(
            $(#[$doc])*
            pub fn $name(
                &self,
                axes: impl ReduceAxes,
                $($parameter: f64,)?
            ) -> Result<Tensor<$output>> {
                let (axes, keep) = axes.reduction();
                let ((count, axes), keep) = (c_list(axes), keep.into());
                make!(self.context(), $function(self.raw(), count, axes, keep $(, $parameter)?))
            }
        )+}
    };
}

reductions! { Compute:
    /// The sum. Its rounding error does not grow with the length of any axis.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [[1u8, 200], [3, 200]])?.sum(0)?.to_vec()?, [4i64, 400]);
    /// # Ok::<(), Error>(())
    /// ```
    sum() -> T::Sum = rush_sum;
    /// The product.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [2i32, 3, 4])?.product(..)?.item()?, 24);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "prod")]
    product() -> T::Sum = rush_prod;
    /// Whether any element is not zero.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert!(Tensor::new(&ctx, [0, 2])?.any(..)?.item()?);
    /// # Ok::<(), Error>(())
    /// ```
    any() -> bool = rush_any;
    /// Whether no element is zero.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert!(!Tensor::new(&ctx, [0, 2])?.all(..)?.item()?);
    /// # Ok::<(), Error>(())
    /// ```
    all() -> bool = rush_all;
}

reductions! { Ordered:
    /// The smallest element, or NaN if there is one. An empty axis is an error.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [5, 2, 7])?.min(..)?.item()?, 2);
    /// # Ok::<(), Error>(())
    /// ```
    min() -> T = rush_min;
    /// The largest element, or NaN if there is one. An empty axis is an error.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [5, 2, 7])?.max(..)?.item()?, 7);
    /// # Ok::<(), Error>(())
    /// ```
    max() -> T = rush_max;
    /// The position of the first NaN, or else of the first smallest element, counted through the
    /// reduced axes in row-major order.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [5, 2, 7])?.argmin(..)?.item()?, 1);
    /// # Ok::<(), Error>(())
    /// ```
    argmin() -> i64 = rush_argmin;
    /// The position of the first NaN, or else of the first largest element.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [5, 2, 7])?.argmax(..)?.item()?, 2);
    /// # Ok::<(), Error>(())
    /// ```
    argmax() -> i64 = rush_argmax;
}

reductions! { Float:
    /// The mean; NaN for no elements.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [1.0, 4.0])?.mean(..)?.item()?, 2.5);
    /// # Ok::<(), Error>(())
    /// ```
    mean() -> T = rush_mean;
    /// The variance: the squared deviations of `n` elements over `n - correction`, so 0 for a
    /// population and 1 for a sample.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [1.0f64, 5.0])?.var(.., 1.0)?.item()?, 8.0);
    /// # Ok::<(), Error>(())
    /// ```
    var(correction) -> T::Real = rush_var;
    /// The standard deviation: the square root of [`var`](Self::var).
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [1.0f64, 5.0])?.std(.., 0.0)?.item()?, 2.0);
    /// # Ok::<(), Error>(())
    /// ```
    std(correction) -> T::Real = rush_std;
    /// The `order`-norm of all elements along the axes, without overflow: 2 is Euclidean, 0 counts
    /// the elements that are not zero, and infinity gives the largest magnitude.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [3.0f64, -4.0])?.vector_norm(.., 2.0)?.item()?, 5.0);
    /// # Ok::<(), Error>(())
    /// ```
    vector_norm(order) -> T::Real = rush_vector_norm;
}

reductions! { RealFloat:
    /// `ln(sum(exp(x)))`, without overflow.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [1000.0, 1.0])?.logsumexp(..)?.item()?, 1000.0);
    /// # Ok::<(), Error>(())
    /// ```
    logsumexp() -> T = rush_logsumexp;
}

impl<T: Compute> Tensor<T> {
    /// The running sums along an axis, each including its own element.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [1i32, 2, 3])?.cumsum(0)?.to_vec()?, [1, 3, 6]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn cumsum(&self, axis: i32) -> Result<Tensor<T::Sum>> {
        make!(self.context(), rush_cumsum(self.raw(), axis))
    }
}
