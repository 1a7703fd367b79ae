//! Opening a context.

use std::alloc::GlobalAlloc;
use std::ffi::{CStr, c_void};
use std::ptr;

use crate::context::c_limit;
use crate::dims::c_count;
use crate::error::c_text;
use crate::{Context, Error, ErrorKind, Result, allocator, sys};

options!(
    /// Opens a [`Context`] with other settings than the defaults.
    ///
    /// ```
    /// # use rushlight::*;
    /// let ctx = ContextOptions::new().threads(2).memory_limit(1 << 30).open("cpu")?;
    /// # Ok::<(), Error>(())
    /// ```
    pub struct ContextOptions {
        raw: sys::rush_context_options,
    }
);

// SAFETY: its pointers are to a `Sync` allocator and to a CUDA stream, which any thread may use.
unsafe impl Send for ContextOptions {}
// SAFETY: as above.
unsafe impl Sync for ContextOptions {}

impl ContextOptions {
    /// The most bytes, live and cached together, to hold on the device. By default, no limit.
    pub fn memory_limit(mut self, bytes: usize) -> Self {
        self.raw.memory_limit = c_limit(bytes);
        self
    }

    /// The most threads for Rushlight's own CPU kernels, the caller's included. The default, 0, is
    /// the value of `RUSHLIGHT_THREADS`, or else every processor.
    pub fn threads(mut self, threads: usize) -> Self {
        self.raw.threads = c_count(threads);
        self
    }

    /// Whether a GPU may round the inputs of `f32` and `Complex32` matrix products to TF32.
    pub fn allow_tf32(mut self, allow: bool) -> Self {
        self.raw.allow_tf32 = allow.into();
        self
    }

    /// Whether freed memory is kept for reuse. Without, memory checkers can see errors.
    pub fn cache_memory(mut self, cache: bool) -> Self {
        self.raw.disable_cache = (!cache).into();
        self
    }

    /// The source of all host memory of the context and its tensors. It must not use the context.
    ///
    /// ```
    /// # use rushlight::*;
    /// let ctx = ContextOptions::new().allocator(&std::alloc::System).open("cpu")?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn allocator<A: GlobalAlloc + Sync>(mut self, allocator: &'static A) -> Self {
        self.raw.allocate = Some(allocator::allocate::<A>);
        self.raw.deallocate = Some(allocator::deallocate::<A>);
        self.raw.allocator_user = ptr::from_ref(allocator).cast_mut().cast();
        self
    }

    /// Queues work on the caller's `cudaStream_t`. The device must then be named, as in `"cuda:0"`.
    ///
    /// # Safety
    ///
    /// `stream` is null, for the default stream, or a stream that outlives every context opened
    /// with these options, and all their tensors.
    pub unsafe fn cuda_stream(mut self, stream: *mut c_void) -> Self {
        self.raw.stream = stream;
        self.raw.adopt_stream = 1;
        self
    }

    /// Opens a device, named as in [`Context::new`].
    pub fn open(mut self, device: &str) -> Result<Context> {
        let device = c_text(device, "device")?;
        let mut reason = [0u8; 4096];
        self.raw.error = reason.as_mut_ptr().cast();
        self.raw.error_capacity = reason.len();
        let mut raw = ptr::null_mut();
        // SAFETY: each pointer is to a live value, or was vouched for by its setter.
        let status = unsafe { sys::rush_context_new(device.as_ptr(), &self.raw, &mut raw) };
        if status != sys::RUSH_OK {
            let reason = CStr::from_bytes_until_nul(&reason).unwrap_or_default();
            let kind = ErrorKind::from_status(status);
            return Err(Error::new(kind, reason.to_string_lossy()));
        }
        // SAFETY: the context is new.
        Ok(unsafe { Context::from_handle(raw) })
    }
}
