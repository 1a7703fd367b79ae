//! Sharing tensors with other libraries through DLPack.

use std::ffi::c_void;
use std::ptr;

use crate::outputs::Results;
use crate::{Context, Element, Result, Tensor};

options!(
    /// How [`Tensor::from_dlpack_with`] and [`Tensor::to_dlpack_with`] hand a tensor over.
    pub struct DlpackOptions(sys::rush_dlpack_options);
);

impl DlpackOptions {
    /// The other library's `cudaStream_t`. The receiver's stream then waits for the giver's.
    /// Without it, an export waits for the context, and an import takes the data to be ready.
    pub fn stream(mut self, stream: *mut c_void) -> Self {
        self.0.stream = stream;
        self.0.use_stream = 1;
        self
    }

    /// Whether the receiver must not write. A write to such an import copies it first.
    pub fn read_only(mut self, read_only: bool) -> Self {
        self.0.read_only = read_only.into();
        self
    }
}

/// A pointer to one of DLPack's two structs, whose owner must call its deleter once. Cast it from
/// or to the type of any other crate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dlpack {
    /// To a `DLManagedTensorVersioned`.
    Versioned(*mut c_void),
    /// To a `DLManagedTensor`, from before DLPack 1.0.
    Legacy(*mut c_void),
}

/// DLPack.
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// let a = Tensor::new(&ctx, [1.0f32, 2.0])?;
/// // SAFETY: neither side writes, and the struct is taken over once.
/// let b = unsafe {
///     let managed = Dlpack::Versioned(a.to_dlpack()?);
///     Tensor::<f32>::from_dlpack(&ctx, managed)?
/// };
/// assert_eq!(a.as_ptr(), b.as_ptr());
/// # Ok::<(), Error>(())
/// ```
impl<T: Element> Tensor<T> {
    /// A tensor of another library's memory, with no copy. It takes `managed` over: after any
    /// error, such as a type that is not `T`, the deleter has run.
    ///
    /// # Safety
    ///
    /// The caller owns `managed`, which describes valid elements, and whose deleter may run on any
    /// thread. Nothing else writes to the memory while the tensor or a view of it lives, nor reads
    /// it while the tensor is written.
    pub unsafe fn from_dlpack(ctx: &Context, managed: Dlpack) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::from_dlpack_with(ctx, managed, DlpackOptions::new()) }
    }

    /// [`from_dlpack`](Self::from_dlpack) with options.
    ///
    /// # Safety
    ///
    /// The same, and a stream in `options` is live.
    pub unsafe fn from_dlpack_with(
        ctx: &Context,
        managed: Dlpack,
        options: DlpackOptions,
    ) -> Result<Self> {
        let mut results = Results::new(ctx, 1);
        let out = results.handles.as_mut_ptr();
        match managed {
            Dlpack::Versioned(raw) => call!(ctx, rush_from_dlpack(raw.cast(), &options.0, out)),
            Dlpack::Legacy(raw) => call!(ctx, rush_from_dlpack_legacy(raw.cast(), &options.0, out)),
        }?;
        results.get(0)
    }

    /// A `DLManagedTensorVersioned` that shares the memory, and keeps it until its deleter is called.
    ///
    /// # Safety
    ///
    /// The receiver does not write while any tensor that shares the memory is in use, and leaves
    /// valid elements. If this tensor is inside a [`TensorView`](crate::TensorView) or a
    /// [`TensorMut`](crate::TensorMut), it finishes within that borrow.
    pub unsafe fn to_dlpack(&self) -> Result<*mut c_void> {
        // SAFETY: the caller's promise.
        unsafe { self.to_dlpack_with(DlpackOptions::new()) }
    }

    /// [`to_dlpack`](Self::to_dlpack) with options.
    ///
    /// # Safety
    ///
    /// The same, and a stream in `options` is live.
    pub unsafe fn to_dlpack_with(&self, options: DlpackOptions) -> Result<*mut c_void> {
        let mut raw = ptr::null_mut();
        call!(self.context(), rush_to_dlpack(self.handle(), &options.0, &mut raw))?;
        Ok(raw.cast())
    }

    /// The same as a `DLManagedTensor`, which cannot be read-only.
    ///
    /// # Safety
    ///
    /// As for [`to_dlpack`](Self::to_dlpack).
    pub unsafe fn to_dlpack_legacy(&self) -> Result<*mut c_void> {
        // SAFETY: the caller's promise.
        unsafe { self.to_dlpack_legacy_with(DlpackOptions::new()) }
    }

    /// [`to_dlpack_legacy`](Self::to_dlpack_legacy) with options.
    ///
    /// # Safety
    ///
    /// The same, and a stream in `options` is live.
    pub unsafe fn to_dlpack_legacy_with(&self, options: DlpackOptions) -> Result<*mut c_void> {
        let mut raw = ptr::null_mut();
        call!(self.context(), rush_to_dlpack_legacy(self.handle(), &options.0, &mut raw))?;
        Ok(raw.cast())
    }
}
