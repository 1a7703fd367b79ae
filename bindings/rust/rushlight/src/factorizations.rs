//! QR, Cholesky, LU and the Hermitian eigenproblem.

use std::ptr::null_mut;

use crate::per_matrix::Info;
use crate::{Linalg, Result, Tensor};

/// The half of a matrix that is read. The other half is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Triangle {
    /// The diagonal and below.
    Lower,
    /// The diagonal and above.
    Upper,
}

impl Triangle {
    pub(crate) fn is_upper(self) -> i32 {
        (self == Self::Upper).into()
    }
}

/// `a = q · r` for each matrix of `[..., m, n]`, with `k = min(m, n)`.
#[derive(Clone, Debug)]
pub struct Qr<T: Linalg> {
    /// `[..., m, k]`, with orthonormal columns.
    pub q: Tensor<T>,
    /// `[..., k, n]`, zero below a real, non-negative diagonal.
    pub r: Tensor<T>,
}

options!(
    /// Options of [`Tensor::qr_with`].
    pub struct QrOptions(sys::rush_qr_options);
);

impl QrOptions {
    /// Whether `q` is square.
    pub fn full_matrices(mut self, full: bool) -> Self {
        self.0.full_matrices = full.into();
        self
    }
}

/// `P · a = L · U` for each matrix, with partial pivoting.
#[derive(Clone, Debug)]
pub struct Lu<T: Linalg> {
    /// U on and above the diagonal, and below it L, whose diagonal of ones is not stored.
    pub lu: Tensor<T>,
    /// P exchanges row `i` with row `pivots[i]`, for each `i` in turn.
    pub pivots: Tensor<i32>,
}

impl<T: Linalg> Lu<T> {
    /// Solves `a · x = b` for the matrix that was factored. See [`Tensor::lu_solve`] for options.
    pub fn solve(&self, b: &Tensor<T>) -> Result<Tensor<T>> {
        self.lu.lu_solve(&self.pivots, b)
    }
}

/// `a = vectors · diag(values) · vectorsᴴ` for each Hermitian matrix.
#[derive(Clone, Debug)]
pub struct Eigh<T: Linalg> {
    /// `[..., n]`, ascending.
    pub values: Tensor<T::Part>,
    /// `[..., n, n]`, with orthonormal columns.
    pub vectors: Tensor<T>,
}

matrix_methods!(
    /// The thin QR factorization of each matrix.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let Qr { q, r } = Tensor::new(&ctx, [[3.0f64], [4.0]])?.qr()?;
    /// assert_eq!(q.shape(), [2, 1]);
    /// assert!((r.item()? - 5.0).abs() < 1e-14);
    /// # Ok::<(), Error>(())
    /// ```
    fn qr(a: &Tensor<T>, info: Info) -> Result<Qr<T>> {
        qr_with(a, info, QrOptions::new())
    }

    /// As [`qr`](Self::qr), with options.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::<f64>::ones(&ctx, [3, 2])?;
    /// assert_eq!(a.qr_with(QrOptions::new().full_matrices(true))?.q.shape(), [3, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    fn qr_with(a: &Tensor<T>, info: Info, options: QrOptions) -> Result<Qr<T>> {
        let (q, r) = make!(a.context(), |q, r| rush_qr(a.raw(), &options.0, q, r, info))?;
        Ok(Qr { q, r })
    }

    /// The triangular factor of each Hermitian positive definite matrix: `L · Lᴴ`, or `Uᴴ · U`.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::new(&ctx, [[4.0, 2.0], [2.0, 5.0]])?;
    /// assert_eq!(a.cholesky(Triangle::Lower)?.to_vec()?, [2.0, 0.0, 1.0, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn cholesky(a: &Tensor<T>, info: Info, triangle: Triangle) -> Result<Tensor<T>> {
        make!(a.context(), |factor| rush_cholesky(a.raw(), triangle.is_upper(), factor, info))
    }

    /// The LU factorization of each matrix. A pivot of exactly zero is an error.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let factored = Tensor::new(&ctx, [[0.0, 2.0], [4.0, 0.0]])?.lu()?;
    /// assert_eq!(factored.solve(&Tensor::new(&ctx, [2.0, 8.0])?)?.to_vec()?, [2.0, 1.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn lu(a: &Tensor<T>, info: Info) -> Result<Lu<T>> {
        let (lu, pivots) = make!(a.context(), |lu, pivots| rush_lu(a.raw(), lu, pivots, info))?;
        Ok(Lu { lu, pivots })
    }

    /// The eigenvalues and eigenvectors of each Hermitian matrix.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::new(&ctx, [[2.0f64, 0.0], [0.0, -1.0]])?;
    /// let Eigh { values, vectors } = a.eigh(Triangle::Lower)?;
    /// assert_eq!(values.to_vec()?, [-1.0, 2.0]);
    /// assert_eq!(vectors.to_vec()?, [0.0, 1.0, 1.0, 0.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn eigh(a: &Tensor<T>, info: Info, triangle: Triangle) -> Result<Eigh<T>> {
        let upper = triangle.is_upper();
        let (values, vectors) =
            make!(a.context(), |values, vectors| rush_eigh(a.raw(), upper, values, vectors, info))?;
        Ok(Eigh { values, vectors })
    }

    /// The eigenvalues alone, which costs less than [`eigh`](Self::eigh).
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::new(&ctx, [[2.0f64, 0.0], [99.0, -1.0]])?;
    /// assert_eq!(a.eigvalsh(Triangle::Upper)?.to_vec()?, [-1.0, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn eigvalsh(a: &Tensor<T>, info: Info, triangle: Triangle) -> Result<Tensor<T::Part>> {
        let upper = triangle.is_upper();
        make!(a.context(), |values| rush_eigh(a.raw(), upper, values, null_mut(), info))
    }
);
