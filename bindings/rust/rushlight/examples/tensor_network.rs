//! A sweep of time-evolving block decimation (Vidal, Phys. Rev. Lett. 91, 2003) along a random
//! matrix product state: each pair of sites is joined, entangled by a gate, and split by a
//! truncated SVD. Usage: `tensor_network [cpu|cuda|auto] [steps] [bond dimension]`

use std::error::Error;

use rushlight::{Complex64, Context, Generator, Norm, Result, SvdTruncatedOptions, Tensor};

/// `[bond, 2, bond]`.
type Site = Tensor<Complex64>;

/// Steps in which the context's cache may still grow.
const WARM_UP: usize = 3;

/// Two sites after a gate: a matrix `[2 bond, 2 bond]` of norm 1.
fn entangle(left: &Site, right: &Site, gate: &Tensor<Complex64>) -> Result<Tensor<Complex64>> {
    let bond = left.shape()[0];
    let pair = left.tensordot(right, [2], [0])?.reshape([bond, 4, bond])?;
    let pair = gate.matmul(&pair)?.reshape([2 * bond, 2 * bond])?;
    &pair / pair.matrix_norm(Norm::Frobenius)?
}

/// The pair as new sites, and the discarded weight.
fn split(pair: &Tensor<Complex64>, bond: usize) -> Result<(Site, Site, f64)> {
    // Whatever the cut-off drops is padded with zeros, so the shapes never change.
    let kept = pair.svd_truncated_with(bond, SvdTruncatedOptions::new().weight_cutoff(1e-10))?;
    let left = kept.u.reshape([bond, 2, bond])?;
    let right = (kept.vh * kept.s.unsqueeze(1)?)?.reshape([bond, 2, bond])?;
    Ok((left, right, kept.discarded_weight.item()?))
}

fn bytes_held(ctx: &Context) -> Result<usize> {
    ctx.memory_stats().map(|stats| stats.live_bytes + stats.cached_bytes)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let ctx = Context::new(arguments.next().as_deref().unwrap_or("auto"))?;
    let steps = arguments.next().map_or(Ok(10_000), |text| text.parse())?;
    let bond = arguments.next().map_or(Ok(8), |text| text.parse())?;
    if steps <= WARM_UP {
        return Err(format!("more than {WARM_UP} steps are needed").into());
    }

    let mut generator = Generator::new(1);
    let mut normal = |shape: &[usize]| Tensor::random_normal(&ctx, &mut generator, shape, 0.0, 1.0);
    let mut carried: Site = normal(&[bond, 2, bond])?;
    let (mut total_weight, mut warm_bytes) = (0.0, 0);
    for step in 1..=steps {
        let pair = entangle(&carried, &normal(&[bond, 2, bond])?, &normal(&[4, 4])?.qr()?.q)?;
        let (left, right, weight) = split(&pair, bond)?;

        let rebuilt = left.tensordot(&right, [2], [0])?.reshape(pair.shape())?;
        let error = (rebuilt - pair)?.matrix_norm(Norm::Frobenius)?.item()?.powi(2);
        assert!((error - weight).abs() < 1e-13, "step {step}: error {error}, but weight {weight}");

        total_weight += weight;
        carried = right;
        if step == WARM_UP {
            warm_bytes = bytes_held(&ctx)?;
        }
    }

    let (mean, last_bytes) = (total_weight / steps as f64, bytes_held(&ctx)?);
    println!("In each of {steps} steps the squared error is the discarded weight: mean {mean:.4}");
    println!("Memory held: {warm_bytes} bytes after step {WARM_UP}, and {last_bytes} at the end");
    assert!(last_bytes <= warm_bytes, "memory grew");
    Ok(())
}
