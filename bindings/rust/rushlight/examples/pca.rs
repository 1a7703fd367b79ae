//! Finds the few directions that noisy data was drawn from, by a top-k SVD.
//! Usage: `pca [cpu|cuda|auto] [samples] [features]`

use std::error::Error;

use rushlight::{Context, Generator, Result, Tensor, TopKSvd};

/// The standard deviation along each hidden direction, and of the noise in each feature.
const SPREADS: [f32; 3] = [9.0, 5.0, 3.0];
const NOISE: f64 = 0.1;

/// The `k` leading components of the rows of `data`, and the share of the variance in each.
fn principal_components(data: &Tensor<f32>, k: usize) -> Result<(Tensor<f32>, Vec<f32>)> {
    let centred = (data - data.mean(0)?)?;
    let TopKSvd { s, vh, .. } = centred.svd_top_k(k)?;
    let shares = (s / centred.vector_norm(.., 2.0)?)?.pow(2.0)?;
    Ok((vh, shares.to_vec()?))
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let ctx = Context::new(arguments.next().as_deref().unwrap_or("auto"))?;
    let samples = arguments.next().map_or(Ok(20_000), |text| text.parse())?;
    let features = arguments.next().map_or(Ok(500), |text| text.parse())?;
    let k = SPREADS.len();

    let mut generator = Generator::new(1);
    let mut normal = |shape: [usize; 2], spread| {
        Tensor::<f32>::random_normal(&ctx, &mut generator, shape, 0.0, spread)
    };
    let directions = normal([features, k], 1.0)?.qr()?.q;
    let scores = (normal([samples, k], 1.0)? * Tensor::new(&ctx, SPREADS)?)?;
    let data = (scores.matmul(&directions.mt()?)? + normal([samples, features], NOISE)?)?;

    let (components, shares) = principal_components(&data, k)?;
    let cosines = components.matmul(&directions)?.diagonal(0)?.abs()?.to_vec()?;
    for (share, cosine) in shares.into_iter().zip(cosines) {
        println!(
            "{:4.1}% of the variance; cosine to the true direction {cosine:.4}",
            share * 100.0
        );
        assert!(cosine > 0.95);
    }
    Ok(())
}
