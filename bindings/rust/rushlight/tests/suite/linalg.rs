use rushlight::*;

use crate::common::{assert_close, context, fails};

/// Generic, to show that the traits say enough.
fn rebuilding_error<T: Linalg>(a: &Tensor<T>) -> Result<f64> {
    let Svd { u, s, vh } = a.svd()?;
    let error = ((&u * &s)?.matmul(&vh)? - a)?.abs()?.max(..)?;
    error.cast()?.item()
}

#[test]
fn the_svd_of_a_matrix_without_symmetry_rebuilds_it() -> Result<()> {
    let ctx = context();
    let a = Tensor::new(&ctx, [[1.0, 2.0, 0.0], [-4.0, 3.0, 7.0], [5.0, 1.0, -2.0]])?;
    assert!(rebuilding_error(&a)? < 1e-13);
    let wide = a.complex(&a.flip(..)?)?.slice(..2)?;
    assert!(rebuilding_error(&wide.cast::<Complex32>()?)? < 1e-4);
    Ok(())
}

#[test]
fn each_matrix_fails_alone_for_its_own_reason() -> Result<()> {
    let ctx = context();
    let batch = Tensor::new(&ctx, [[[[0.0]], [[4.0]]], [[[f64::INFINITY]], [[0.5]]]])?;
    fails(batch.slice(0)?.inverse(), ErrorKind::Singular, "rush_inverse");

    let (inverse, statuses) = batch.per_matrix().inverse()?;
    assert_eq!(statuses.failures()?, [(0, ErrorKind::Singular), (2, ErrorKind::NotFinite)]);
    assert_eq!(statuses.succeeded()?.shape(), [2, 2]);
    assert_eq!(inverse.is_nan()?.to_vec()?, [true, false, true, false]);
    assert_close(&inverse.slice((.., 1))?.to_vec()?, &[0.25, 2.0], 1e-15);

    drop((inverse, statuses));
    fails(batch.reshape([1, 4])?.per_matrix().inverse(), ErrorKind::Shape, "[1, 4]");
    assert_eq!(ctx.memory_stats()?.live_tensors, 1);
    Ok(())
}

#[test]
fn each_cutoff_of_a_truncation_is_its_own() -> Result<()> {
    let ctx = context();
    let a = (Tensor::<f64>::identity(&ctx, 4)? * Tensor::new(&ctx, [8.0, 4.0, 2.0, 0.25])?)?;
    let rank = |options| a.svd_truncated_with(usize::MAX, options)?.rank.item();
    let options = SvdTruncatedOptions::new();
    assert_eq!(rank(options)?, 4);
    assert_eq!(rank(options.absolute_cutoff(0.3))?, 3);
    assert_eq!(rank(options.relative_cutoff(0.3))?, 2);
    assert_eq!(rank(options.weight_cutoff(0.3))?, 1);
    Ok(())
}

#[test]
fn a_top_k_svd_that_misses_its_tolerance_says_so() -> Result<()> {
    let a = Tensor::<f64>::random_normal(
        &Context::cpu()?,
        &mut Generator::new(1),
        [400, 400],
        0.0,
        1.0,
    )?;
    let options = SvdTopKOptions::new().tolerance(1e-12).max_iterations(1);
    let (top, statuses) = a.per_matrix().svd_top_k_with(2, options)?;
    assert_eq!(statuses.failures()?, [(0, ErrorKind::NoConvergence)]);
    assert!(top.residual.item()? > 1e-12);
    Ok(())
}

#[test]
fn an_algorithm_of_the_other_device_is_refused() -> Result<()> {
    let ctx = context();
    let other = if ctx.is_cpu() { SvdAlgorithm::Polar } else { SvdAlgorithm::DivideAndConquer };
    let a = Tensor::new(&ctx, [[1.0, 2.0], [3.0, 4.0]])?;
    fails(a.svd_with(SvdOptions::new().algorithm(other)), ErrorKind::Unsupported, "rush_svd");
    Ok(())
}

#[test]
fn gemm_writes_into_a_part_of_a_tensor() -> Result<()> {
    let ctx = context();
    let a = Tensor::new(&ctx, [[1.0, 2.0]])?;
    let mut c = Tensor::full(&ctx, [2, 3], 10.0)?;
    c.view_mut()?.slice((.., 1..))?.gemm(&a.mt()?, &a, 1.0, 2.0)?;
    assert_eq!(c.to_vec()?, [10.0, 21.0, 22.0, 10.0, 22.0, 24.0]);
    Ok(())
}
