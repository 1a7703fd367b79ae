//! Steers an ultrasound array. A formula kernel builds the matrix G that takes the transducers'
//! drives to the pressures at some points, and its damped pseudo-inverse finds the drives for given
//! pressures (Ebbini and Cain, IEEE Trans. UFFC 36, 1989). Usage: `transducers [cpu|cuda|auto]`

use rushlight::{Complex64, Context, Formula, INFER, LeastSquaresOptions, Result, Tensor};

// A square array in the plane z = 0, at 40 kHz in air. Lengths are in metres.
const SIDE: usize = 16;
const HALF_WIDTH: f64 = 0.075;
const WAVENUMBER: f64 = 732.7;
const DAMPING: f64 = 2.0;

/// x, y, z, and the pressure wanted there. The last two points all but coincide, so without damping
/// the drives that tell them apart are enormous.
const TARGETS: [[f64; 4]; 6] = [
    [-0.04, 0.0, 0.15, 1.0],
    [0.04, 0.0, 0.15, 1.0],
    [0.0, 0.0, 0.15, 0.0],
    [0.0, 0.04, 0.2, 0.5],
    [0.0, -0.04, 0.1, 1.0],
    [1e-7, -0.04, 0.1, 0.0],
];

/// `[points, transducers]`: each transducer sends out a spherical wave.
fn propagation(ctx: &Context, targets: &Tensor<f64>) -> Result<Tensor<Complex64>> {
    let text = "r = sqrt((x - u) * (x - u) + (y - v) * (y - v) + z * z);
                g = complex(cos(k * r), sin(k * r)) / r";
    let wave = Formula::new(ctx, text, "x, y, z, u, v", "k", "g")?;

    let coordinate = |column: usize| targets.slice((.., column))?.reshape([INFER, 1, 1]);
    let (x, y, z) = (coordinate(0)?, coordinate(1)?, coordinate(2)?);
    let u = Tensor::linspace(ctx, -HALF_WIDTH, HALF_WIDTH, SIDE)?;
    let v = u.unsqueeze(1)?;
    let call = wave.call().input(&x).input(&y).input(&z).input(&u).input(&v).parameter(WAVENUMBER);
    call.run::<Tensor<Complex64>>()?.reshape([INFER, SIDE * SIDE])
}

fn length(t: &Tensor<Complex64>) -> Result<f64> {
    t.vector_norm(.., 2.0)?.item()
}

fn main() -> Result<()> {
    let device = std::env::args().nth(1);
    let ctx = Context::new(device.as_deref().unwrap_or("auto"))?;
    let targets = Tensor::new(&ctx, TARGETS)?;
    let wanted = targets.slice((.., 3))?.cast()?;

    let g = propagation(&ctx, &targets)?;
    let inverse = g.pinv_with(LeastSquaresOptions::new().damping(DAMPING))?.inverse;
    let drives = inverse.matmul(&wanted)?;
    let (damped, undamped) = (length(&drives)?, length(&g.lstsq(&wanted)?.x)?);
    println!("Norm of the drives: {damped:.6} damped, {undamped:.6} undamped");

    // The damped inverse P is defined by P (G G' + damping² I) = G'.
    let adjoint = g.adjoint()?;
    let left = inverse.matmul(&g.matmul(&adjoint)?)? + &inverse * DAMPING.powi(2);
    let error = length(&(left - adjoint)?)? / length(&g)?;
    println!("The damped inverse solves its normal equations within {error:.1e}");
    assert!(error < 1e-12);

    for (point, reached) in g.matmul(&drives)?.abs()?.to_vec()?.into_iter().enumerate() {
        let wanted = TARGETS[point][3];
        println!("Point {point}: wanted {wanted:.1}, reached {reached:.6}");
        // The two that conflict meet halfway.
        let expected = if point < TARGETS.len() - 2 { wanted } else { 0.5 };
        assert!((reached - expected).abs() < 0.01);
    }
    Ok(())
}
