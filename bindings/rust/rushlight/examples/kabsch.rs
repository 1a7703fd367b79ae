//! Aligns many pairs of point sets at once (Kabsch, Acta Cryst. A32, 1976, and A34, 1978).
//! Usage: `kabsch [cpu|cuda|auto] [pairs]`

use std::error::Error;

use rushlight::{Context, ErrorKind, Generator, INFER, KeepDims, Result, Statuses, Svd, Tensor};

const POINTS: usize = 16;

// The first pairs are the awkward ones.
const WITH_NAN: usize = 0;
const MIRRORED: usize = 1;
const PLANAR: usize = 2;
const COLLINEAR: usize = 3;
const ALL_ZERO: usize = 4;

/// The rotations `r` that bring `p · r` closest to `q`, for centred sets, with a status for each.
fn best_rotations(p: &Tensor<f64>, q: &Tensor<f64>) -> Result<(Tensor<f64>, Statuses)> {
    let (Svd { mut u, vh, .. }, statuses) = p.mt()?.matmul(q)?.per_matrix().svd()?;

    // Where `u · vh` is a reflection, reversing the weakest direction makes it the best rotation.
    let (signs, _) = u.matmul(&vh)?.per_matrix().det()?;
    let weakest = (u.slice_axis(-1, 2)? * signs.unsqueeze(-1)?)?;
    u.view_mut()?.slice_axis(-1, 2)?.assign(&weakest)?;
    Ok((u.matmul(&vh)?, statuses))
}

/// Multiplies the coordinates from `first` on, in one set of points.
fn scale_set(sets: &mut Tensor<f64>, set: usize, first: usize, factor: f64) -> Result<()> {
    let mut part = sets.view_mut()?.slice((set, .., first..))?;
    part.assign(&(&part * factor)?)
}

/// Each set of `q` is that of `p`, rotated and shifted at random.
fn make_pairs(ctx: &Context, pairs: usize) -> Result<(Tensor<f64>, Tensor<f64>)> {
    let mut generator = Generator::new(1);
    let mut normal =
        |rows| Tensor::<f64>::random_normal(ctx, &mut generator, [pairs, rows, 3], 0.0, 1.0);

    let mut p = normal(POINTS)?;
    scale_set(&mut p, PLANAR, 2, 0.0)?;
    scale_set(&mut p, COLLINEAR, 1, 0.0)?;
    scale_set(&mut p, ALL_ZERO, 0, 0.0)?;

    let orthogonal = normal(3)?.qr()?.q;
    let rotations = (&orthogonal * orthogonal.det()?.reshape([INFER, 1, 1])?)?;
    let mut q = (p.matmul(&rotations)? + normal(1)?)?;
    scale_set(&mut q, ALL_ZERO, 0, 0.0)?;
    scale_set(&mut q, MIRRORED, 2, -1.0)?;
    scale_set(&mut q, WITH_NAN, 2, f64::NAN)?;
    Ok((p, q))
}

fn expect_zero(claim: &str, difference: Result<Tensor<f64>>) -> Result<()> {
    let error = difference?.vector_norm(.., f64::INFINITY)?.item()?;
    println!("{claim}, within {error:.1e}");
    assert!(error < 1e-12, "it is not true that {claim}");
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let ctx = Context::new(arguments.next().as_deref().unwrap_or("auto"))?;
    let pairs = arguments.next().map_or(Ok(100_000), |text| text.parse())?;

    let (p, q) = make_pairs(&ctx, pairs)?;
    let p = (&p - p.mean(KeepDims(1))?)?;
    let q = (&q - q.mean(KeepDims(1))?)?;
    let (r, statuses) = best_rotations(&p, &q)?;

    let failures = statuses.failures()?;
    println!("Of {pairs} pairs, these failed: {failures:?}");
    assert_eq!(failures, [(WITH_NAN, ErrorKind::NotFinite)]);

    let good = r.slice(MIRRORED..)?;
    expect_zero("det R = 1", good.det()? - 1.0)?;
    expect_zero("R'R = I", good.mt()?.matmul(&good)? - Tensor::identity(&ctx, 3)?)?;
    expect_zero("p R = q unless mirrored", (p.matmul(&r)? - q)?.slice(PLANAR..))?;
    Ok(())
}
