//! Square linear systems, inverses and determinants.

use crate::per_matrix::Info;
use crate::{Linalg, Result, Tensor, Triangle};

options!(
    /// Options of [`Tensor::solve_with`] and the other solves.
    pub struct SolveOptions(sys::rush_solve_options);
);

impl SolveOptions {
    /// Whether to solve `aᴴ · x = b`.
    pub fn adjoint(mut self, adjoint: bool) -> Self {
        self.0.adjoint = adjoint.into();
        self
    }

    /// Whether `b` and `x` are batches of vectors, `[..., n]`, whatever their rank.
    pub fn vectors(mut self, vectors: bool) -> Self {
        self.0.vectors = vectors.into();
        self
    }
}

/// The diagonal of the matrix in [`Tensor::triangular_solve`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Diagonal {
    /// It is read.
    Stored,
    /// It is taken as ones.
    Unit,
}

/// A determinant as `sign * exp(log_abs)`.
#[derive(Clone, Debug)]
pub struct SignedLog<T: Linalg> {
    /// Of magnitude 1, or 0 for a singular matrix.
    pub sign: Tensor<T>,
    /// The natural logarithm of the magnitude.
    pub log_abs: Tensor<T::Part>,
}

matrix_methods!(
    /// Solves `self · x = b`, by LU with partial pivoting. `b` is `[..., n, k]` or one vector, and
    /// the batch axes broadcast. Only an exactly singular matrix is an error.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::new(&ctx, [[2.0, 1.0], [0.0, 4.0]])?;
    /// assert_eq!(a.solve(&Tensor::new(&ctx, [4.0, 8.0])?)?.to_vec()?, [1.0, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn solve(a: &Tensor<T>, info: Info, b: &Tensor<T>) -> Result<Tensor<T>> {
        solve_with(a, info, b, SolveOptions::new())
    }

    /// As [`solve`](Self::solve), with options.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let (a, b) = (Tensor::new(&ctx, [[2.0, 1.0], [0.0, 4.0]])?, Tensor::new(&ctx, [2.0, 9.0])?);
    /// assert_eq!(a.solve_with(&b, SolveOptions::new().adjoint(true))?.to_vec()?, [1.0, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn solve_with(
        a: &Tensor<T>,
        info: Info,
        b: &Tensor<T>,
        options: SolveOptions,
    ) -> Result<Tensor<T>> {
        make!(a.context(), |x| rush_solve(a.raw(), b.raw(), &options.0, x, info))
    }

    /// As [`solve`](Self::solve), where this tensor and `pivots` are the fields of an
    /// [`Lu`](crate::Lu).
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let Lu { lu, pivots } = Tensor::new(&ctx, [[0.0, 2.0], [4.0, 0.0]])?.lu()?;
    /// let b = Tensor::new(&ctx, [4.0, 4.0])?;
    /// assert_eq!(lu.lu_solve(&pivots, &b)?.to_vec()?, [1.0, 2.0]);
    /// let x = lu.lu_solve_with(&pivots, &b, SolveOptions::new().adjoint(true))?;
    /// assert_eq!(x.to_vec()?, [2.0, 1.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn lu_solve(
        lu: &Tensor<T>,
        info: Info,
        pivots: &Tensor<i32>,
        b: &Tensor<T>,
    ) -> Result<Tensor<T>> {
        lu_solve_with(lu, info, pivots, b, SolveOptions::new())
    }

    /// As [`lu_solve`](Self::lu_solve), with options.
    fn lu_solve_with(
        lu: &Tensor<T>,
        info: Info,
        pivots: &Tensor<i32>,
        b: &Tensor<T>,
        options: SolveOptions,
    ) -> Result<Tensor<T>> {
        make!(lu.context(), |x| rush_lu_solve(lu.raw(), pivots.raw(), b.raw(), &options.0, x, info))
    }

    /// As [`solve`](Self::solve), where this tensor is the result of [`cholesky`](Self::cholesky)
    /// with the same `triangle`.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let factor = Tensor::new(&ctx, [[4.0, 2.0], [2.0, 5.0]])?.cholesky(Triangle::Upper)?;
    /// let b = Tensor::new(&ctx, [8.0, 12.0])?;
    /// let x = factor.cholesky_solve(&b, Triangle::Upper)?;
    /// assert_eq!(x.to_vec()?, [1.0, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn cholesky_solve(
        factor: &Tensor<T>,
        info: Info,
        b: &Tensor<T>,
        triangle: Triangle,
    ) -> Result<Tensor<T>> {
        cholesky_solve_with(factor, info, b, triangle, SolveOptions::new())
    }

    /// As [`cholesky_solve`](Self::cholesky_solve), with options.
    fn cholesky_solve_with(
        factor: &Tensor<T>,
        info: Info,
        b: &Tensor<T>,
        triangle: Triangle,
        options: SolveOptions,
    ) -> Result<Tensor<T>> {
        let upper = triangle.is_upper();
        make!(factor.context(), |x| rush_cholesky_solve(
            factor.raw(),
            b.raw(),
            upper,
            &options.0,
            x,
            info
        ))
    }

    /// As [`solve`](Self::solve), with one triangle of this tensor as the matrix.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let (a, b) = (Tensor::new(&ctx, [[2.0, 9.0], [1.0, 4.0]])?, Tensor::new(&ctx, [2.0, 9.0])?);
    /// let x = a.triangular_solve(&b, Triangle::Lower, Diagonal::Unit)?;
    /// assert_eq!(x.to_vec()?, [2.0, 7.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn triangular_solve(
        a: &Tensor<T>,
        info: Info,
        b: &Tensor<T>,
        triangle: Triangle,
        diagonal: Diagonal,
    ) -> Result<Tensor<T>> {
        triangular_solve_with(a, info, b, triangle, diagonal, SolveOptions::new())
    }

    /// As [`triangular_solve`](Self::triangular_solve), with options.
    fn triangular_solve_with(
        a: &Tensor<T>,
        info: Info,
        b: &Tensor<T>,
        triangle: Triangle,
        diagonal: Diagonal,
        options: SolveOptions,
    ) -> Result<Tensor<T>> {
        let (upper, unit) = (triangle.is_upper(), (diagonal == Diagonal::Unit).into());
        make!(a.context(), |x| rush_triangular_solve(
            a.raw(),
            b.raw(),
            upper,
            unit,
            &options.0,
            x,
            info
        ))
    }

    /// The inverse of each matrix.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::new(&ctx, [[1.0, 2.0], [0.0, 1.0]])?;
    /// assert_eq!(a.inverse()?.to_vec()?, [1.0, -2.0, 0.0, 1.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn inverse(a: &Tensor<T>, info: Info) -> Result<Tensor<T>> {
        make!(a.context(), |inverse| rush_inverse(a.raw(), inverse, info))
    }

    /// The determinant of each matrix; 0 for a singular one.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [[0.0, 2.0], [3.0, 0.0]])?.det()?.item()?, -6.0);
    /// # Ok::<(), Error>(())
    /// ```
    fn det(a: &Tensor<T>, info: Info) -> Result<Tensor<T>> {
        make!(a.context(), |det| rush_det(a.raw(), det, info))
    }

    /// The determinant of each matrix as a sign and a logarithm, which do not overflow.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::new(&ctx, [[-1e300f64, 0.0], [0.0, 1e300]])?;
    /// let SignedLog { sign, log_abs } = a.slogdet()?;
    /// assert_eq!((sign.item()?, log_abs.item()?.round()), (-1.0, 1382.0));
    /// # Ok::<(), Error>(())
    /// ```
    fn slogdet(a: &Tensor<T>, info: Info) -> Result<SignedLog<T>> {
        let (sign, log_abs) =
            make!(a.context(), |sign, log| rush_slogdet(a.raw(), sign, log, info))?;
        Ok(SignedLog { sign, log_abs })
    }
);
