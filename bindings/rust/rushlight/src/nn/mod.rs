//! Layers that own named parameters, and optimizers, with PyTorch's meaning.
//!
//! A model is a struct of layers. [`module!`](crate::module) makes its fields known under the names
//! that PyTorch gives them, so each loads the other's weights.
//!
//! ```
//! use rushlight::nn::{Adam, Init, Linear, Module, Optimizer};
//! use rushlight::{Context, Result, Tape, Tensor, module};
//!
//! struct Net {
//!     fc1: Linear,
//!     fc2: Linear,
//! }
//! module!(Net { fc1, fc2 });
//!
//! impl Net {
//!     fn forward(&self, x: &Tensor<f32>) -> Result<Tensor<f32>> {
//!         self.fc2.forward(&self.fc1.forward(x)?.relu()?)
//!     }
//! }
//!
//! let ctx = Context::cpu()?;
//! let init = &mut Init::new(&ctx, 1);
//! let mut net = Net { fc1: Linear::new(init, 2, 16)?, fc2: Linear::new(init, 16, 2)? };
//! let x = Tensor::new(&ctx, [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])?;
//! let xor = Tensor::new(&ctx, [0i64, 1, 1, 0])?;
//! let mut optimizer = Adam::new(0.05);
//! for _ in 0..100 {
//!     let mut tape = Tape::new(&ctx)?;
//!     tape.watch(&mut net)?;
//!     let loss = net.forward(&x)?.cross_entropy(&xor)?;
//!     let gradients = tape.backward(&loss, &net)?;
//!     optimizer.step(&mut net, &gradients)?;
//! }
//! assert_eq!(net.forward(&x)?.argmax(1)?.to_vec()?, xor.to_vec()?);
//! assert_eq!(net.state_dict()?.names().next(), Some("fc1.weight"));
//! # Ok::<(), rushlight::Error>(())
//! ```
//!
//! What has no state, such as [`relu`](crate::Tensor::relu) or a pool, is a method of the tensor.
//! Models are values, as tensors are: a clone costs no copy and trains on its own. To tie weights,
//! use one field twice.

mod any_tensor;
mod containers;
mod layers;
mod module;
mod optimizers;

pub use any_tensor::AnyTensor;
pub use containers::{Buffer, Frozen, Mode};
pub use layers::{BatchNorm, Conv2d, Dropout, Embedding, Init, LayerNorm, Linear};
pub(crate) use module::{BARE_NAME, parameters_of, parameters_of_mut};
pub use module::{Module, Visitor, VisitorMut};
pub use optimizers::{Adam, AdamW, Optimizer, Sgd};
