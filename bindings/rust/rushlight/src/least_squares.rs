//! Least squares, the pseudo-inverse and the rank, all from the SVD.

use crate::per_matrix::Info;
use crate::{Linalg, Result, Tensor, sys};

options!(
    /// Which singular values count as zero, and how the others are damped.
    #[derive(Copy)]
    pub struct LeastSquaresOptions {
        relative_cutoff: Option<f64>,
        absolute_cutoff: f64,
        damping: f64,
    }
);

impl LeastSquaresOptions {
    /// Drops the values that are at most this times the largest. The default is `max(m, n)` times
    /// the type's epsilon.
    pub fn relative_cutoff(mut self, cutoff: f64) -> Self {
        self.relative_cutoff = Some(cutoff);
        self
    }

    /// Drops the values that are at most this.
    pub fn absolute_cutoff(mut self, cutoff: f64) -> Self {
        self.absolute_cutoff = cutoff;
        self
    }

    /// Tikhonov's regularisation: a value `s` is inverted as `s / (s² + damping²)`. It does not
    /// affect the rank.
    pub fn damping(mut self, damping: f64) -> Self {
        self.damping = damping;
        self
    }

    fn cutoffs(self) -> sys::rush_cutoff_options {
        sized!(rush_cutoff_options {
            relative_cutoff: self.relative_cutoff.unwrap_or(0.0),
            absolute_cutoff: self.absolute_cutoff,
            has_relative_cutoff: self.relative_cutoff.is_some().into(),
        })
    }
}

/// The result of [`Tensor::lstsq`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LeastSquares<T: Linalg> {
    /// The solution: `[..., n, k]`, or `[..., n]` for a vector.
    pub x: Tensor<T>,
    /// For each matrix, the number of singular values that pass the cut-offs.
    pub rank: Tensor<i64>,
}

/// The result of [`Tensor::pinv`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PseudoInverse<T: Linalg> {
    /// `[..., n, m]`.
    pub inverse: Tensor<T>,
    /// For each matrix, the number of singular values that pass the cut-offs.
    pub rank: Tensor<i64>,
}

matrix_methods!(
    /// The shortest `x` that minimises `|self · x - b|`, for matrices of any shape and rank. `b` is
    /// `[..., m, k]` or one vector, and the batch axes broadcast.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::new(&ctx, [[1.0f64, 2.0], [2.0, 4.0], [2.0, 4.0]])?;
    /// let LeastSquares { x, rank, .. } = a.lstsq(&Tensor::new(&ctx, [5.0, 10.0, 10.0])?)?;
    /// assert_eq!((x.cast::<f32>()?.to_vec()?, rank.item()?), (vec![1.0, 2.0], 1));
    /// # Ok::<(), Error>(())
    /// ```
    fn lstsq(a: &Tensor<T>, info: Info, b: &Tensor<T>) -> Result<LeastSquares<T>> {
        lstsq_with(a, info, b, LeastSquaresOptions::new())
    }

    /// As [`lstsq`](Self::lstsq), with cut-offs or damping.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let (a, b) = (Tensor::new(&ctx, [[1.0f64]])?, Tensor::new(&ctx, [4.0])?);
    /// let damped = a.lstsq_with(&b, LeastSquaresOptions::new().damping(1.0))?;
    /// assert!((damped.x.item()? - 2.0).abs() < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
    fn lstsq_with(
        a: &Tensor<T>,
        info: Info,
        b: &Tensor<T>,
        options: LeastSquaresOptions,
    ) -> Result<LeastSquares<T>> {
        let (damping, cutoffs) = (options.damping, options.cutoffs());
        let (x, rank) = make!(a.context(), |x, rank| rush_lstsq(
            a.raw(),
            b.raw(),
            damping,
            &cutoffs,
            x,
            rank,
            info
        ))?;
        Ok(LeastSquares { x, rank })
    }

    /// The Moore-Penrose pseudo-inverse of each matrix.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::new(&ctx, [[2.0, 0.0]])?;
    /// assert_eq!(a.pinv()?.inverse.to_vec()?, [0.5, 0.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn pinv(a: &Tensor<T>, info: Info) -> Result<PseudoInverse<T>> {
        pinv_with(a, info, LeastSquaresOptions::new())
    }

    /// As [`pinv`](Self::pinv), with cut-offs or damping.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::new(&ctx, [[2.0, 0.0], [0.0, 0.01]])?;
    /// let cut = a.pinv_with(LeastSquaresOptions::new().absolute_cutoff(0.1))?;
    /// assert_eq!(cut.inverse.to_vec()?, [0.5, 0.0, 0.0, 0.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn pinv_with(
        a: &Tensor<T>,
        info: Info,
        options: LeastSquaresOptions,
    ) -> Result<PseudoInverse<T>> {
        let (damping, cutoffs) = (options.damping, options.cutoffs());
        let (inverse, rank) = make!(a.context(), |inverse, rank| rush_pinv(
            a.raw(),
            damping,
            &cutoffs,
            inverse,
            rank,
            info
        ))?;
        Ok(PseudoInverse { inverse, rank })
    }

    /// The numerical rank of each matrix.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::<f32>::ones(&ctx, [3, 3])?.matrix_rank()?.item()?, 1);
    /// # Ok::<(), Error>(())
    /// ```
    fn matrix_rank(a: &Tensor<T>, info: Info) -> Result<Tensor<i64>> {
        matrix_rank_with(a, info, LeastSquaresOptions::new())
    }

    /// As [`matrix_rank`](Self::matrix_rank), with cut-offs.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::new(&ctx, [[1.0, 0.0], [0.0, 1e-30]])?;
    /// assert_eq!(a.matrix_rank_with(LeastSquaresOptions::new().relative_cutoff(0.0))?.item()?, 2);
    /// # Ok::<(), Error>(())
    /// ```
    fn matrix_rank_with(
        a: &Tensor<T>,
        info: Info,
        options: LeastSquaresOptions,
    ) -> Result<Tensor<i64>> {
        let cutoffs = options.cutoffs();
        make!(a.context(), |rank| rush_matrix_rank(a.raw(), &cutoffs, rank, info))
    }
);
