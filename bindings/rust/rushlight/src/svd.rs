//! The singular value decomposition: whole, leading and truncated.

use std::ptr::null_mut;

use crate::dims::{c_count, c_size};
use crate::per_matrix::Info;
use crate::{Linalg, Result, Tensor, sys};

/// `a = u · diag(s) · vh` for each matrix of `[..., m, n]`, with `k = min(m, n)`.
///
/// The signs follow one rule, so devices and algorithms agree, except in the vectors of clustered
/// and zero singular values.
#[derive(Clone, Debug)]
pub struct Svd<T: Linalg> {
    /// `[..., m, k]`, with orthonormal columns.
    pub u: Tensor<T>,
    /// `[..., k]`, descending.
    pub s: Tensor<T::Part>,
    /// `[..., k, n]`, with orthonormal rows: the conjugate transpose of V.
    pub vh: Tensor<T>,
}

/// How the SVD is computed. All meet the same error bound. One that the device or the shape does
/// not allow is an error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(i32)]
pub enum SvdAlgorithm {
    /// The fastest for the device, type and shape.
    #[default]
    Auto = sys::RUSH_SVD_AUTO,
    /// One-sided Jacobi rotations, for many small matrices.
    Jacobi = sys::RUSH_SVD_JACOBI,
    /// Bidiagonalization and QR iteration.
    QrIteration = sys::RUSH_SVD_QR_ITERATION,
    /// Bidiagonalization and divide and conquer, on the CPU with OpenBLAS.
    DivideAndConquer = sys::RUSH_SVD_DIVIDE_AND_CONQUER,
    /// A polar decomposition and a Hermitian eigenproblem, on a GPU.
    Polar = sys::RUSH_SVD_POLAR,
}

options!(
    /// Options of [`Tensor::svd_with`].
    pub struct SvdOptions(sys::rush_svd_options);
);

impl SvdOptions {
    /// Whether `u` and `vh` are square.
    pub fn full_matrices(mut self, full: bool) -> Self {
        self.0.full_matrices = full.into();
        self
    }

    /// The algorithm to try first.
    pub fn algorithm(mut self, algorithm: SvdAlgorithm) -> Self {
        self.0.algorithm = algorithm as i32;
        self
    }
}

/// The `k` largest singular values of each matrix, and their vectors.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TopKSvd<T: Linalg> {
    /// `[..., m, k]`, with orthonormal columns.
    pub u: Tensor<T>,
    /// `[..., k]`, descending.
    pub s: Tensor<T::Part>,
    /// `[..., k, n]`, with orthonormal rows.
    pub vh: Tensor<T>,
    /// For each matrix, a bound on the relative error of its values; 0 after a full SVD.
    pub residual: Tensor<T::Part>,
}

options!(
    /// Options of [`Tensor::svd_top_k_with`].
    pub struct SvdTopKOptions(sys::rush_svd_top_k_options);
);

impl SvdTopKOptions {
    /// The residual to reach, above 0 and below 1. The default is 0.001.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.0.tolerance = tolerance;
        self
    }

    /// The seed of the random start.
    pub fn seed(mut self, seed: u64) -> Self {
        self.0.seed = seed;
        self
    }

    /// The most iterations, each of which reads the matrix twice. 0 is the default, 100.
    pub fn max_iterations(mut self, iterations: usize) -> Self {
        self.0.max_iterations = c_count(iterations);
        self
    }
}

/// The best approximation of each matrix at a lower rank, with `k = min(max_rank, m, n)`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TruncatedSvd<T: Linalg> {
    /// `[..., m, k]`, zero past the rank.
    pub u: Tensor<T>,
    /// `[..., k]`, zero past the rank.
    pub s: Tensor<T::Part>,
    /// `[..., k, n]`, zero past the rank.
    pub vh: Tensor<T>,
    /// For each matrix, the number of values kept.
    pub rank: Tensor<i64>,
    /// For each matrix, the sum of the squares of the other values: the squared error.
    pub discarded_weight: Tensor<T::Part>,
    /// As [`TopKSvd::residual`].
    pub residual: Tensor<T::Part>,
}

options!(
    /// Options of [`Tensor::svd_truncated_with`]. A value is dropped if any cut-off says so.
    pub struct SvdTruncatedOptions(sys::rush_svd_truncated_options);
);

impl SvdTruncatedOptions {
    /// Drops the values that are at most this times the largest.
    pub fn relative_cutoff(mut self, cutoff: f64) -> Self {
        self.0.relative_cutoff = cutoff;
        self
    }

    /// Drops the values that are at most this.
    pub fn absolute_cutoff(mut self, cutoff: f64) -> Self {
        self.0.absolute_cutoff = cutoff;
        self
    }

    /// Drops the smallest values while the discarded weight is at most this share of the total.
    pub fn weight_cutoff(mut self, cutoff: f64) -> Self {
        self.0.weight_cutoff = cutoff;
        self
    }

    /// Finds the values as [`Tensor::svd_top_k`] does, to this tolerance, and not by a full SVD.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.0.tolerance = tolerance;
        self
    }

    /// With a tolerance, as [`SvdTopKOptions::seed`].
    pub fn seed(mut self, seed: u64) -> Self {
        self.0.seed = seed;
        self
    }

    /// With a tolerance, as [`SvdTopKOptions::max_iterations`].
    pub fn max_iterations(mut self, iterations: usize) -> Self {
        self.0.max_iterations = c_count(iterations);
        self
    }
}

matrix_methods!(
    /// The thin singular value decomposition of each matrix. A NaN or an infinity is an error.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let Svd { u, s, vh } = Tensor::new(&ctx, [[0.0f64, 2.0], [3.0, 0.0], [0.0, 0.0]])?.svd()?;
    /// assert_eq!(s.to_vec()?, [3.0, 2.0]);
    /// assert_eq!((u.dims()?, vh.dims()?), ([3, 2], [2, 2]));
    /// # Ok::<(), Error>(())
    /// ```
    fn svd(a: &Tensor<T>, info: Info) -> Result<Svd<T>> {
        svd_with(a, info, SvdOptions::new())
    }

    /// As [`svd`](Self::svd), with options.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::<f64>::ones(&ctx, [3, 2])?;
    /// assert_eq!(a.svd_with(SvdOptions::new().full_matrices(true))?.u.shape(), [3, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    fn svd_with(a: &Tensor<T>, info: Info, options: SvdOptions) -> Result<Svd<T>> {
        let (u, s, vh) =
            make!(a.context(), |u, s, vh| rush_svd(a.raw(), &options.0, u, s, vh, info))?;
        Ok(Svd { u, s, vh })
    }

    /// The singular values alone, which costs less than [`svd`](Self::svd).
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::new(&ctx, [[0.0f64, 2.0], [-3.0, 0.0]])?;
    /// assert_eq!(a.singular_values()?.to_vec()?, [3.0, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    fn singular_values(a: &Tensor<T>, info: Info) -> Result<Tensor<T::Part>> {
        let options = SvdOptions::new();
        make!(a.context(), |s| rush_svd(a.raw(), &options.0, null_mut(), s, null_mut(), info))
    }

    /// The `k` largest singular values and their vectors, by a randomized block Krylov method.
    /// Missing the tolerance is [`NoConvergence`](crate::ErrorKind::NoConvergence).
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let TopKSvd { s, vh, .. } = Tensor::<f64>::ones(&ctx, [100, 400])?.svd_top_k(1)?;
    /// assert!((s.item()? - 200.0).abs() < 1e-9);
    /// assert_eq!(vh.shape(), [1, 400]);
    /// # Ok::<(), Error>(())
    /// ```
    fn svd_top_k(a: &Tensor<T>, info: Info, k: usize) -> Result<TopKSvd<T>> {
        svd_top_k_with(a, info, k, SvdTopKOptions::new())
    }

    /// As [`svd_top_k`](Self::svd_top_k), with options.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::<f64>::random_uniform(&ctx, &mut Generator::new(1), [200, 100], 0.0..1.0)?;
    /// let top = a.svd_top_k_with(2, SvdTopKOptions::new().tolerance(1e-8).seed(7))?;
    /// assert!(top.residual.item()? <= 1e-8);
    /// # Ok::<(), Error>(())
    /// ```
    fn svd_top_k_with(
        a: &Tensor<T>,
        info: Info,
        k: usize,
        options: SvdTopKOptions,
    ) -> Result<TopKSvd<T>> {
        let (u, s, vh, residual) = make!(a.context(), |u, s, vh, residual| rush_svd_top_k(
            a.raw(),
            c_size(k),
            &options.0,
            u,
            s,
            vh,
            residual,
            info
        ))?;
        Ok(TopKSvd { u, s, vh, residual })
    }

    /// The best approximation by at most `max_rank` singular values. `usize::MAX` sets no limit.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let kept = Tensor::new(&ctx, [[3.0f64, 0.0], [0.0, 2.0]])?.svd_truncated(1)?;
    /// assert_eq!((kept.s.item()?, kept.discarded_weight.item()?), (3.0, 4.0));
    /// # Ok::<(), Error>(())
    /// ```
    fn svd_truncated(a: &Tensor<T>, info: Info, max_rank: usize) -> Result<TruncatedSvd<T>> {
        svd_truncated_with(a, info, max_rank, SvdTruncatedOptions::new())
    }

    /// As [`svd_truncated`](Self::svd_truncated), with cut-offs.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::new(&ctx, [[3.0f64, 0.0], [0.0, 0.01]])?;
    /// let kept = a.svd_truncated_with(usize::MAX, SvdTruncatedOptions::new().relative_cutoff(0.1))?;
    /// assert_eq!((kept.rank.item()?, kept.s.to_vec()?), (1, vec![3.0, 0.0]));
    /// # Ok::<(), Error>(())
    /// ```
    fn svd_truncated_with(
        a: &Tensor<T>,
        info: Info,
        max_rank: usize,
        options: SvdTruncatedOptions,
    ) -> Result<TruncatedSvd<T>> {
        let (u, s, vh, rank, discarded_weight, residual) =
            make!(a.context(), |u, s, vh, rank, weight, residual| rush_svd_truncated(
                a.raw(),
                c_size(max_rank),
                &options.0,
                u,
                s,
                vh,
                rank,
                weight,
                residual,
                info
            ))?;
        Ok(TruncatedSvd { u, s, vh, rank, discarded_weight, residual })
    }
);
