//! Trains a convolutional network on MNIST or Fashion-MNIST.

mod dataset;
mod network;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use rushlight::nn::{Init, Module, Optimizer, Sgd};
use rushlight::{Context, Dict, FileFormat, SaveOptions, Tape, Tensor};

use dataset::Dataset;
use network::{LARGE_CHANNELS, Net};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
usage: mnist --data DIR [--net large|small] [--epochs N] [--device cpu|cuda|auto]
             [--save FILE] [--load FILE] [--seed N] [--steps N]
             [--no-dropout] [--no-shuffle] [--print-losses]
DIR holds the four IDX files of MNIST or Fashion-MNIST, gzipped or not. FILE is .safetensors,
.npz, or PyTorch's .pt. --load starts from its weights, and --steps stops after N batches.
The defaults are the large network, one epoch and seed 1. The last line of output is JSON.";

const BATCH: usize = 64;
/// Showing the loss makes a GPU finish its queue, so it is not done at every step.
const STEPS_PER_REDRAW: usize = 20;

struct Settings {
    data: PathBuf,
    net: Option<String>,
    device: String,
    save: Option<PathBuf>,
    load: Option<PathBuf>,
    epochs: usize,
    steps: usize,
    seed: u64,
    no_dropout: bool,
    no_shuffle: bool,
    print_losses: bool,
}

fn read_arguments(mut words: pico_args::Arguments) -> Result<Settings> {
    let mut count = |name, default| match words.opt_value_from_str(name) {
        Ok(count) => Ok(count.map_or(default, NonZeroUsize::get)),
        Err(error) => Err(format!("{name}: {error}")),
    };
    let chosen = Settings {
        epochs: count("--epochs", 1)?,
        steps: count("--steps", usize::MAX)?,
        data: words.value_from_str("--data")?,
        net: words.opt_value_from_str("--net")?,
        device: words.opt_value_from_str("--device")?.unwrap_or_else(|| "auto".into()),
        save: words.opt_value_from_str("--save")?,
        load: words.opt_value_from_str("--load")?,
        seed: words.opt_value_from_str("--seed")?.unwrap_or(1),
        no_dropout: words.contains("--no-dropout"),
        no_shuffle: words.contains("--no-shuffle"),
        print_losses: words.contains("--print-losses"),
    };
    if let Some(word) = words.finish().first() {
        return Err(format!("{word:?} is unknown").into());
    }
    if !matches!(chosen.net.as_deref(), None | Some("large" | "small")) {
        return Err("--net must be large or small".into());
    }
    // Before training, so that a mistyped path does not cost the run.
    let folder = chosen.save.as_deref().and_then(Path::parent);
    if let Some(folder) = folder.filter(|folder| !Path::new(".").join(folder).is_dir()) {
        return Err(format!("cannot save in {}, which is not a folder", folder.display()).into());
    }
    Ok(chosen)
}

fn accuracy(net: &mut Net, train: &Dataset, test: &Dataset) -> Result<f64> {
    net.eval();
    let mut correct = 0;
    for first in (0..test.labels.len()).step_by(BATCH) {
        let scores = net.forward(&train.normalize(&test.images.slice(first..first + BATCH)?)?)?;
        let right = scores.argmax(1)?.equal(test.labels.slice(first..first + BATCH))?;
        correct += right.sum(..)?.item()?;
    }
    Ok(correct as f64 / test.labels.len() as f64)
}

fn save(net: &Net, train: &Dataset, path: &Path) -> Result<()> {
    let mut weights = net.state_dict()?;
    weights.set_metadata("mean", &train.mean.to_string())?;
    weights.set_metadata("deviation", &train.deviation.to_string())?;
    let named = path.extension().is_some_and(|end| end == "pt" || end == "pth" || end == "npz");
    let format = if named { FileFormat::Auto } else { FileFormat::Safetensors };
    Ok(weights.save_with(path, SaveOptions::new().format(format))?)
}

fn run(chosen: &Settings) -> Result<()> {
    let ctx = Context::new(&chosen.device)?;
    let weights = chosen.load.as_ref().map(|path| Dict::load(&ctx, path)).transpose()?;
    let first_bias = weights.as_ref().and_then(|weights| weights.get::<f32>("conv1.bias").ok());
    let large = match &chosen.net {
        Some(name) => name == "large",
        None => first_bias.is_none_or(|bias| bias.len() == LARGE_CHANNELS),
    };
    let mut init = Init::new(&ctx, chosen.seed);
    let mut net = Net::new(&mut init, large, if chosen.no_dropout { 0.0 } else { 0.5 })?;
    if let Some(weights) = weights {
        net.load_state_dict(&weights)?;
    }
    let train = Dataset::read(&ctx, &chosen.data, "train")?;
    let test = Dataset::read(&ctx, &chosen.data, "t10k")?;
    let (count, tested) = (train.labels.len(), test.labels.len());
    println!(
        "Images: {count} to train on and {tested} to test on, with mean {:.4} and deviation {:.4}",
        train.mean, train.deviation
    );

    let mut optimizer = Sgd::new(0.01).momentum(0.5);
    let style = ProgressStyle::with_template("Epoch {prefix} [{bar:30}] {pos:>4}/{len}  {msg}")?;
    let (mut epoch, mut steps, mut test_accuracy) = (0, 0, 0.0);
    let (mut time, mut first_time) = (Duration::ZERO, Duration::ZERO);
    while epoch < chosen.epochs && steps < chosen.steps {
        epoch += 1;
        let order = if chosen.no_shuffle {
            Tensor::arange(&ctx, 0, count as i64, 1)?
        } else {
            Tensor::random_permutation(&ctx, &mut init.generator, count)?
        };
        let batches = count.div_ceil(BATCH).min(chosen.steps - steps);
        let bar = ProgressBar::new(batches as u64).with_prefix(epoch.to_string());
        bar.set_style(style.clone().progress_chars("#."));
        net.train();
        let start = Instant::now();
        for done in 1..=batches {
            let picked = order.slice((done - 1) * BATCH..done * BATCH)?;
            let images = train.normalize(&train.images.index_select(&picked, 0)?)?;
            let labels = train.labels.index_select(&picked, 0)?;

            let mut tape = Tape::new(&ctx)?;
            tape.watch(&mut net)?;
            let loss = net.forward(&images)?.nll_loss(&labels)?;
            let gradients = tape.backward(&loss, &net)?;
            optimizer.step(&mut net, &gradients)?;

            steps += 1;
            if chosen.print_losses {
                println!("step {steps} loss {:.7}", loss.item()?);
            } else if bar.is_hidden() && 10 * done / batches != 10 * (done - 1) / batches {
                eprintln!("Epoch {epoch} {done:4}/{batches}  loss {:7.4}", loss.item()?);
            } else if done % STEPS_PER_REDRAW == 0 || done == batches {
                bar.set_message(format!("loss {:7.4}", loss.item()?));
                bar.set_position(done as u64);
            }
            if steps == 1 {
                ctx.synchronize()?;
                first_time = start.elapsed();
            }
        }
        ctx.synchronize()?;
        time += start.elapsed();
        bar.finish();
        test_accuracy = accuracy(&mut net, &train, &test)?;
        println!("Epoch {epoch}: test accuracy {:.2}%", 100.0 * test_accuracy);
    }
    if let Some(path) = &chosen.save {
        save(&net, &train, path)?;
    }
    // The first step compiles a GPU's kernels.
    let step = if steps > 1 { (time - first_time).div_f64((steps - 1) as f64) } else { time };
    println!(
        "{{\"net\": \"{}\", \"device\": \"{}\", \"epochs\": {epoch}, \"steps\": {steps}, \
         \"test_accuracy\": {test_accuracy:.4}, \"ms_per_step\": {:.3}}}",
        if large { "large" } else { "small" },
        ctx.device(),
        1000.0 * step.as_secs_f64()
    );
    Ok(())
}

fn main() -> ExitCode {
    let mut words = pico_args::Arguments::from_env();
    if words.contains("--help") {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    let chosen = read_arguments(words).map_err(|error| format!("{error}\n{USAGE}").into());
    if let Err(error) = chosen.and_then(|chosen| run(&chosen)) {
        eprintln!("{error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
