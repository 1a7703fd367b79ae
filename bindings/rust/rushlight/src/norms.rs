//! Numbers that describe each matrix of a batch.

use crate::per_matrix::Info;
use crate::{Compute, Linalg, Result, Tensor, sys};

/// A matrix norm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(i32)]
pub enum Norm {
    /// The square root of the sum of the squared magnitudes.
    Frobenius = sys::RUSH_NORM_FROBENIUS,
    /// The largest sum of magnitudes in a column.
    One = sys::RUSH_NORM_ONE,
    /// The largest singular value.
    Two = sys::RUSH_NORM_TWO,
    /// The largest sum of magnitudes in a row.
    Infinity = sys::RUSH_NORM_INFINITY,
    /// The sum of the singular values.
    Nuclear = sys::RUSH_NORM_NUCLEAR,
}

matrix_methods!(
    /// The norm of each matrix. A NaN is an error here, though not in
    /// [`vector_norm`](Self::vector_norm).
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::new(&ctx, [[1.0f64, -2.0], [3.0, 4.0]])?;
    /// assert_eq!(a.matrix_norm(Norm::Infinity)?.item()?, 7.0);
    /// # Ok::<(), Error>(())
    /// ```
    fn matrix_norm(a: &Tensor<T>, info: Info, norm: Norm) -> Result<Tensor<T::Part>> {
        make!(a.context(), |out| rush_matrix_norm(a.raw(), norm as i32, out, info))
    }

    /// The condition number of each matrix: its norm times that of its inverse.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [[8.0f64, 0.0], [0.0, 2.0]])?.cond(Norm::Two)?.item()?, 4.0);
    /// # Ok::<(), Error>(())
    /// ```
    fn cond(a: &Tensor<T>, info: Info, norm: Norm) -> Result<Tensor<T::Part>> {
        make!(a.context(), |out| rush_cond(a.raw(), norm as i32, out, info))
    }
);

impl<T: Compute> Tensor<T> {
    /// The sum of the elements `[i, i + offset]` of each matrix.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [[1i32, 2], [3, 4]])?.trace(0)?.item()?, 5);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn trace(&self, offset: isize) -> Result<Tensor<T::Sum>> {
        make!(self.context(), rush_trace(self.raw(), offset as i64))
    }
}
