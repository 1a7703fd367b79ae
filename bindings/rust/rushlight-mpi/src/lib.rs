//! Rushlight's tensors, QR and SVD across the ranks of a communicator of the [`mpi`] crate.
//!
//! Every method of [`Group`] is collective: all ranks call it, in the same order. If it fails on
//! one rank, or the ranks' arguments do not match, it fails on all, with a message that names the
//! rank and the cause. `examples/distributed.rs` shows each.

#![warn(missing_docs, missing_debug_implementations, clippy::undocumented_unsafe_blocks)]

mod sys;

use std::ptr::null_mut;

pub use mpi;
use mpi::topology::Communicator;
use rushlight::{Context, Element, Float, Linalg, Number, Qr, Result, Svd, Tensor};

/// Opens a [`Group`] with other settings than the defaults.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct GroupOptions(sys::Options);

impl Default for GroupOptions {
    fn default() -> Self {
        let size = size_of::<sys::Options>();
        Self(sys::Options { size, message_bytes: 0, cuda_aware: 0, allow_non_finite: 0 })
    }
}

impl GroupOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The longest message, the same on every rank. The default is 2³⁰.
    pub fn message_bytes(mut self, bytes: usize) -> Self {
        self.0.message_bytes = bytes;
        self
    }

    /// Whether this rank may give NaN and infinity to an all-reduce or an average.
    pub fn allow_non_finite(mut self, allow: bool) -> Self {
        self.0.allow_non_finite = allow.into();
        self
    }

    /// Hands GPU memory to MPI, where by default it goes through host memory.
    ///
    /// # Safety
    ///
    /// The MPI is CUDA-aware. Any other would use GPU addresses on the host.
    pub unsafe fn cuda_aware(mut self) -> Self {
        self.0.cuda_aware = 1;
        self
    }

    /// As [`Group::new`].
    pub fn open(self, ctx: &Context, communicator: &impl Communicator) -> Result<Group> {
        let (communicator, mut group) = (communicator.as_raw(), null_mut());
        // SAFETY: each argument is live.
        ctx.with_raw(|c| unsafe { sys::rush_mpi_group_new(c, communicator, &self.0, &mut group) })?;
        Ok(Group { raw: group, context: ctx.clone() })
    }
}

/// How [`Group::all_reduce`] combines elements. Complex numbers have only a sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reduction {
    /// The sum.
    Sum = 0,
    /// The smallest.
    Min = 1,
    /// The largest.
    Max = 2,
}

/// The ranks of a communicator. It works on a duplicate, so the caller's messages are not
/// disturbed. Like a communicator, it stays on its thread, and all ranks drop it together.
#[derive(Debug)]
pub struct Group {
    raw: sys::Group,
    context: Context,
}

impl Drop for Group {
    fn drop(&mut self) {
        // SAFETY: this is the only owner.
        unsafe { sys::rush_mpi_group_release(self.raw) }
    }
}

/// Calls a C function on the group, and gives the named results as a tuple of tensors. Inputs must
/// be live, and each result must be given the element type that the header promises.
macro_rules! collective {
    ($group:expr, |$($result:ident),+| $function:ident($($argument:expr),*)) => {{
        $(let mut $result = null_mut();)+
        // SAFETY: see above. After success, each result is a new reference that is ours.
        unsafe {
            $group.context
                .with_raw(|ctx| sys::$function(ctx, $group.raw, $($argument,)* $(&mut $result),+))
                .map(|()| ($(Tensor::from_raw(&$group.context, $result)),+))
        }
    }};
}

impl Group {
    /// A group whose calls run on `ctx`.
    pub fn new(ctx: &Context, communicator: &impl Communicator) -> Result<Self> {
        GroupOptions::new().open(ctx, communicator)
    }

    /// A copy of the `t` of rank `root`. Of the other ranks' `t` only the shape is read.
    pub fn broadcast<T: Element>(&self, t: &Tensor<T>, root: mpi::Rank) -> Result<Tensor<T>> {
        collective!(self, |out| rush_mpi_broadcast(t.as_raw(), root))
    }

    /// Combines the ranks' tensors, element by element.
    pub fn all_reduce<T: Number>(&self, t: &Tensor<T>, reduction: Reduction) -> Result<Tensor<T>> {
        collective!(self, |out| rush_mpi_all_reduce(t.as_raw(), reduction as i32))
    }

    /// The weighted mean of each gradient over the ranks, in one all-reduce. If each rank's loss is
    /// a mean over its samples, give their number as `weight`. With 0, only the shapes are read.
    pub fn average_gradients<'a, T: Float>(
        &self,
        gradients: impl IntoIterator<Item = &'a Tensor<T>>,
        weight: f64,
    ) -> Result<Vec<Tensor<T>>> {
        let inputs: Vec<_> = gradients.into_iter().map(Tensor::as_raw).collect();
        let mut averages = vec![null_mut(); inputs.len()];
        // Too many become a count that all ranks hear is wrong.
        let count = inputs.len().try_into().unwrap_or(-1);
        // SAFETY: both arrays have `count` entries, and each result has its gradient's type.
        unsafe {
            self.context.with_raw(|ctx| {
                let (given, out) = (inputs.as_ptr(), averages.as_mut_ptr());
                sys::rush_mpi_average_gradients(ctx, self.raw, count, given, weight, out)
            })?;
            Ok(averages.into_iter().map(|raw| Tensor::from_raw(&self.context, raw)).collect())
        }
    }

    /// The QR of the matrix made of every rank's rows: this rank's rows of `q`, and all of `r`.
    pub fn qr<T: Linalg>(&self, rows: &Tensor<T>) -> Result<Qr<T>> {
        collective!(self, |q, r| rush_mpi_qr(rows.as_raw())).map(|(q, r)| Qr { q, r })
    }

    /// The thin SVD of that matrix: this rank's rows of `u`, and all of `s` and `vh`.
    pub fn svd<T: Linalg>(&self, rows: &Tensor<T>) -> Result<Svd<T>> {
        collective!(self, |u, s, vh| rush_mpi_svd(rows.as_raw())).map(|(u, s, vh)| Svd { u, s, vh })
    }

    /// The same for only the `k` largest values.
    pub fn svd_top_k<T: Linalg>(&self, rows: &Tensor<T>, k: usize) -> Result<Svd<T>> {
        let k = k.try_into().unwrap_or(i64::MAX);
        collective!(self, |u, s, vh| rush_mpi_svd_top_k(rows.as_raw(), k)).map(|(u, s, vh)| Svd {
            u,
            s,
            vh,
        })
    }

    /// The `s` and `vh` of [`svd`](Self::svd), without the work and memory of `u`.
    pub fn svd_without_u<T: Linalg>(
        &self,
        rows: &Tensor<T>,
    ) -> Result<(Tensor<T::Part>, Tensor<T>)> {
        collective!(self, |s, vh| rush_mpi_svd(rows.as_raw(), null_mut()))
    }
}
