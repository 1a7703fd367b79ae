//! Small, fast tensors and linear algebra on CPU and CUDA.
//!
//! The crate needs only a C compiler to build. OpenBLAS and the CUDA libraries are opened at run
//! time, so one executable uses a GPU where there is one, and runs where there is none.
//!
//! ```
//! use rushlight::{Context, Svd, Tensor};
//!
//! let ctx = Context::new("auto")?;
//! let a = Tensor::new(&ctx, [[3.0f64, 0.0], [4.0, 5.0]])?;
//! let Svd { u, s, vh } = a.svd()?;
//! let rebuilt = (&u * &s)?.matmul(&vh)?;
//! assert!((rebuilt - &a)?.abs()?.max(..)?.item()? < 1e-12);
//! println!("{s}");
//! # Ok::<(), rushlight::Error>(())
//! ```
//!
//! # Where things are
//!
//! | To | See |
//! |---|---|
//! | Choose a device, and control memory | [`Context`], [`ContextOptions`] |
//! | Make, view and compute | [`Tensor`], with [`Operand`], [`Index`] and [`Axes`] |
//! | Use your own memory without a copy | [`Tensor::from_vec`], [`TensorView`], [`TensorMut`] |
//! | Factor a batch in which some matrices may fail | [`Tensor::per_matrix`] |
//! | Write generic code | [`Element`] and its subtraits, such as [`Linalg`] |
//! | Differentiate | [`Tape`], [`CustomOperation`] |
//! | Train a network, or run PyTorch's weights | [`nn`] |
//! | Write a kernel | [`Formula`] for both devices, [`CudaModule`] for raw CUDA |
//! | Load operations, or share with another library | [`Plugin`], [`Tensor::from_dlpack`] |
//!
//! # Rules that hold everywhere
//!
//! - Broadcasting, reductions and NaN follow NumPy. A negative axis counts from the last.
//! - Arguments come in the order of the C function. `name_with` is `name` with options.
//! - Whatever can fail returns a [`Result`], operators included: `(&a * &b + &c)?`.
//! - A tensor is a value. Clones and views share its memory, but a write to one never shows in
//!   another: see [`Tensor`].
//! - An operation runs on the context of its first tensor. Nothing moves between devices unless you
//!   call [`Tensor::to`].
//! - Work on a GPU is queued. A fault in the data, such as an index out of range, may be reported
//!   only by the next call that waits.
//!
//! # Features
//!
//! | Feature | Effect |
//! |---|---|
//! | `cuda` (default) | Includes the CUDA back end, which needs no toolkit to build |
//! | `half` (default) | The `half` crate's `f16` and `bf16` as element types |
//! | `ndarray`, `nalgebra`, `faer` | Conversions, such as `from_ndarray` and `as_faer` |
//! | `system` | Links an installed library, and compiles no C |

#[macro_use]
mod macros;

mod allocator;
mod axes;
mod borrowed;
mod context;
mod context_options;
mod creation;
mod cuda;
mod custom;
mod dict;
mod dims;
mod dlpack;
mod element;
mod elementwise;
mod error;
mod factorizations;
mod fft;
mod files;
mod format;
mod formula;
mod gather;
mod host;
mod index;
mod input;
mod interop;
mod layers;
mod least_squares;
mod lock;
mod losses;
mod matmul;
pub mod nn;
mod norms;
mod operators;
mod outputs;
mod per_matrix;
mod plugin;
mod random;
mod raw;
mod reduce;
mod shape;
mod solve;
mod sort;
mod svd;
mod svd_accumulator;
mod system;
mod tape;
mod tensor;
mod views;
mod windows;
mod writes;

pub use axes::{Axes, KeepDims, ReduceAxes};
pub use borrowed::{TensorMut, TensorView};
pub use context::{Context, MemoryStats};
pub use context_options::ContextOptions;
pub use cuda::{CudaModule, KernelArgument, LaunchConfig};
pub use custom::{Backward, CustomOperation};
pub use dict::{Dict, DictCopyOptions};
pub use dims::{Dims, INFER, MAX_RANK};
pub use dlpack::{Dlpack, DlpackOptions};
pub use element::{
    Compute, DType, Element, Float, IndexElement, Integer, Linalg, MixesWith, Number, Ordered,
    RealFloat, RealNumber,
};
pub use error::{Error, ErrorKind, Result};
pub use factorizations::{Eigh, Lu, Qr, QrOptions, Triangle};
pub use fft::{FftAxes, FftAxis, FftNorm};
pub use files::{FileFormat, LoadOptions, SaveOptions};
pub use formula::{Formula, FormulaCall};
pub use host::Nested;
pub use index::{Index, Indices, step};
pub use least_squares::{LeastSquares, LeastSquaresOptions, PseudoInverse};
pub use losses::{ClassLossOptions, ClassTarget, LossReduction};
pub use matmul::Conjugate;
pub use norms::Norm;
pub use operators::Operand;
pub use outputs::Outputs;
pub use per_matrix::{PerMatrix, Statuses};
pub use plugin::{Plugin, PluginCall, PluginOperation};
pub use random::Generator;
pub use shape::Pad;
pub use solve::{Diagonal, SignedLog, SolveOptions};
pub use sort::{Order, TopK};
pub use svd::{
    Svd, SvdAlgorithm, SvdOptions, SvdTopKOptions, SvdTruncatedOptions, TopKSvd, TruncatedSvd,
};
pub use svd_accumulator::SvdAccumulator;
pub use system::{blas_name, system_report, version};
pub use tape::{GradientOptions, Tape, Unconnected};
pub use tensor::Tensor;
pub use windows::{AvgPool2dOptions, Conv2dOptions, MaxPool2dOptions, Size2d};

#[cfg(feature = "half")]
#[doc(no_inline)]
pub use half::{bf16, f16};
#[doc(no_inline)]
pub use num_complex::{Complex, Complex32, Complex64};

/// The C API, for [`Context::with_raw`].
#[doc(no_inline)]
pub use rushlight_sys as sys;

/// Keeps a trait from being implemented outside this crate, so that unsafe code can rely on it, and
/// later versions can add to it.
mod sealed {
    pub trait Sealed {}
}
