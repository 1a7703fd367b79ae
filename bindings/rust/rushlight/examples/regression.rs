//! Predicts the last column of a table from the others, by ridge regression and by a small network.
//! Usage: `regression [cpu|cuda|auto] [TABLE.npy] [NET.safetensors]`
//!
//! If the table does not exist, a made-up one takes its place.

use rushlight::nn::{Adam, Init, Linear, Module, Optimizer};
use rushlight::{
    Context, ErrorKind, Formula, Generator, LeastSquaresOptions, Result, Tape, Tensor, module,
};

struct Net {
    hidden: Linear,
    output: Linear,
}
module!(Net { hidden, output });

impl Net {
    fn forward(&self, x: &Tensor<f32>) -> Result<Tensor<f32>> {
        self.output.forward(&self.hidden.forward(x)?.relu()?)
    }
}

fn train(x: &Tensor<f32>, y: &Tensor<f32>) -> Result<Net> {
    let (ctx, [_, features]) = (x.context(), x.dims()?);
    let init = &mut Init::new(ctx, 1);
    let mut net =
        Net { hidden: Linear::new(init, features, 16)?, output: Linear::new(init, 16, 1)? };
    let mut optimizer = Adam::new(0.05);
    for _ in 0..40 {
        let mut tape = Tape::new(ctx)?;
        tape.watch(&mut net)?;
        let loss = net.forward(x)?.mse_loss(y)?;
        let gradients = tape.backward(&loss, &net)?; // Closes the tape, and gives a Dict.
        optimizer.step(&mut net, &gradients)?;
    }
    Ok(net)
}

/// The last column is not linear in the others.
fn made_up_table(ctx: &Context) -> Result<Tensor<f32>> {
    let x = Tensor::<f32>::random_normal(ctx, &mut Generator::new(1), [64, 2], 0.0, 1.0)?;
    let (a, b) = (x.slice((.., ..1))?, x.slice((.., 1..))?);
    let truth = Formula::new(ctx, "y = k * a + abs(b)", "a, b", "k", "y")?;
    let y = truth.call().input(&a).input(&b).parameter(0.5).run()?;
    Tensor::concatenate([&x, &y], 1)
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let ctx = Context::new(arguments.next().as_deref().unwrap_or("auto"))?;
    let table = match Tensor::load(&ctx, arguments.next().as_deref().unwrap_or("table.npy")) {
        Err(error) if error.kind() == ErrorKind::NoFile => made_up_table(&ctx)?,
        loaded => loaded?,
    };
    let table = ((&table - table.mean(0)?)? / table.std(0, 0.0)?)?;
    let (x, y) = (table.slice((.., ..-1))?, table.slice((.., -1..))?);

    let ridge = x.lstsq_with(&y, LeastSquaresOptions::new().damping(0.1))?.x;
    println!("Ridge error: {:.4}", x.matmul(&ridge)?.mse_loss(&y)?.item()?);
    let net = train(&x, &y)?;
    println!("Network error: {:.4}", net.forward(&x)?.mse_loss(&y)?.item()?);
    arguments.next().map_or(Ok(()), |path| net.save(path))
}
