//! Classifies images with ResNet-18 (He et al., 2016), from weights that PyTorch trained.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use image::imageops::{self, FilterType};
use image::{DynamicImage, ImageDecoder, ImageReader};
use rushlight::nn::{BatchNorm, Conv2d, Init, Linear, Module};
use rushlight::{Context, Conv2dOptions, MaxPool2dOptions, Order, Result, Tensor, module};

const USAGE: &str = "\
usage: resnet18 [--device cpu|cuda|auto] [--labels FILE] [--logits FILE.npy] WEIGHTS INPUT
WEIGHTS is model.safetensors or pytorch_model.bin of timm/resnet18.a1_in1k on Hugging Face.
INPUT is a JPEG or PNG image, or a normalized f32 batch of [N, 3, height, width] in an .npy file.
--labels names the 1000 classes, one a line. --logits saves all scores.";

fn conv(init: &mut Init, from: usize, to: usize, kernel: usize, stride: usize) -> Result<Conv2d> {
    let options = Conv2dOptions::new().stride(stride).padding(kernel / 2);
    Ok(Conv2d::new_with(init, from, to, kernel, options)?.without_bias())
}

struct Block {
    conv1: Conv2d,
    bn1: BatchNorm,
    conv2: Conv2d,
    bn2: BatchNorm,
    downsample: Option<(Conv2d, BatchNorm)>,
}
module!(Block { conv1, bn1, conv2, bn2, downsample });

impl Block {
    /// One that adds channels halves the height and the width.
    fn new(init: &mut Init, from: usize, to: usize) -> Result<Self> {
        let halves = from != to;
        Ok(Self {
            conv1: conv(init, from, to, 3, if halves { 2 } else { 1 })?,
            bn1: BatchNorm::new(init, to)?,
            conv2: conv(init, to, to, 3, 1)?,
            bn2: BatchNorm::new(init, to)?,
            downsample: if halves {
                Some((conv(init, from, to, 1, 2)?, BatchNorm::new(init, to)?))
            } else {
                None
            },
        })
    }

    fn forward(&mut self, x: &Tensor<f32>) -> Result<Tensor<f32>> {
        let y = self.bn1.forward(&self.conv1.forward(x)?)?.relu()?;
        let y = self.bn2.forward(&self.conv2.forward(&y)?)?;
        let shortcut = match &mut self.downsample {
            Some((conv, norm)) => norm.forward(&conv.forward(x)?)?,
            None => x.clone(),
        };
        (y + shortcut)?.relu()
    }
}

struct ResNet18 {
    conv1: Conv2d,
    bn1: BatchNorm,
    layer1: [Block; 2],
    layer2: [Block; 2],
    layer3: [Block; 2],
    layer4: [Block; 2],
    fc: Linear,
}
module!(ResNet18 { conv1, bn1, layer1, layer2, layer3, layer4, fc });

impl ResNet18 {
    fn new(init: &mut Init) -> Result<Self> {
        Ok(Self {
            conv1: conv(init, 3, 64, 7, 2)?,
            bn1: BatchNorm::new(init, 64)?,
            layer1: [Block::new(init, 64, 64)?, Block::new(init, 64, 64)?],
            layer2: [Block::new(init, 64, 128)?, Block::new(init, 128, 128)?],
            layer3: [Block::new(init, 128, 256)?, Block::new(init, 256, 256)?],
            layer4: [Block::new(init, 256, 512)?, Block::new(init, 512, 512)?],
            fc: Linear::new(init, 512, 1000)?,
        })
    }

    fn forward(&mut self, x: &Tensor<f32>) -> Result<Tensor<f32>> {
        let x = self.bn1.forward(&self.conv1.forward(x)?)?.relu()?;
        let mut x = x.max_pool2d_with(3, MaxPool2dOptions::new().stride(2).padding(1))?;
        let layers = [&mut self.layer1, &mut self.layer2, &mut self.layer3, &mut self.layer4];
        for block in layers.into_iter().flatten() {
            x = block.forward(&x)?;
        }
        self.fc.forward(&x.adaptive_avg_pool2d(1)?.flatten(1)?)
    }
}

/// The middle 95% of the image's largest square, at 224 x 224, as the model was evaluated.
fn read_image(ctx: &Context, path: &Path) -> Result<Tensor<f32>, Box<dyn Error>> {
    let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    let (width, height) = (image.width(), image.height());
    let side = (0.95 * f64::from(width.min(height))).ceil() as u32;
    let middle = image.crop_imm((width - side) / 2, (height - side) / 2, side, side).into_rgb8();
    let pixels = imageops::resize(&middle, 224, 224, FilterType::CatmullRom).into_raw();
    let pixels = (Tensor::from_vec(ctx, [1, 224, 224, 3], pixels)?.cast::<f32>()? / 255.0)?;
    let mean = Tensor::new(ctx, [0.485f32, 0.456, 0.406])?;
    let deviation = Tensor::new(ctx, [0.229f32, 0.224, 0.225])?;
    Ok(((pixels - mean) / deviation)?.permute([0, 3, 1, 2])?)
}

fn run() -> Result<(), Box<dyn Error>> {
    let mut words = pico_args::Arguments::from_env();
    let device: Option<String> = words.opt_value_from_str("--device")?;
    let labels: Option<PathBuf> = words.opt_value_from_str("--labels")?;
    let saved: Option<PathBuf> = words.opt_value_from_str("--logits")?;
    let [weights, input] =
        <[_; 2]>::try_from(words.finish()).map_err(|_| USAGE)?.map(PathBuf::from);
    let labels = labels.map(std::fs::read_to_string).transpose();
    let labels = labels.map_err(|error| format!("--labels: {error}"))?.unwrap_or_default();

    let ctx = Context::new(device.as_deref().unwrap_or("auto"))?;
    let mut model = ResNet18::new(&mut Init::new(&ctx, 0))?;
    model.load(weights)?;
    model.eval();
    let batch = if input.extension().is_some_and(|end| end == "npy") {
        Tensor::load(&ctx, &input)?
    } else {
        read_image(&ctx, &input).map_err(|error| format!("{}: {error}", input.display()))?
    };
    let [count, _, _, _] = batch.dims()?;
    let logits = model.forward(&batch)?;
    if let Some(path) = saved {
        logits.save(path)?;
    }
    for item in 0..count {
        let best = logits.slice(item)?.softmax(0)?.top_k(5, 0, Order::Descending)?;
        println!("Image {item}:");
        for (class, share) in best.indices.to_vec()?.into_iter().zip(best.values.to_vec()?) {
            let label = labels.lines().nth(class as usize).unwrap_or_default();
            println!("{:6.2}%  class {class} {label}", 100.0 * share);
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    if let Err(error) = run() {
        eprintln!("{error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
