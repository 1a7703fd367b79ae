use std::ffi::CStr;
use std::fmt;
use std::sync::Arc;

use crate::error::borrow_text;
use crate::lock::{Guard, Lock};
use crate::tape::OpenTapes;
use crate::{ContextOptions, Error, ErrorKind, Result, sys};

/// A device, one stream of work on it, and a cache of its memory.
///
/// A clone is the same context, and each tensor keeps its context alive. Any thread may use it, but
/// calls take turns. To compute in parallel give each thread a context of its own:
/// [`Tensor::to`](crate::Tensor::to) shares a tensor between CPU contexts without a copy.
///
/// ```
/// # use rushlight::*;
/// let weights = Tensor::<f32>::ones(&Context::cpu()?, [64, 64])?;
/// let work = || {
///     let ctx = Context::cpu()?;
///     Tensor::ones(&ctx, [64])?.matmul(&weights)?.to_vec()
/// };
/// let (first, second) = std::thread::scope(|scope| {
///     let other = scope.spawn(work);
///     (work(), other.join().unwrap())
/// });
/// assert_eq!(first?, second?);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Context(Arc<Shared>);

struct Shared {
    raw: *mut sys::rush_context,
    lock: Lock,
    is_cpu: bool,
    tapes: OpenTapes,
}

// SAFETY: a C context has no thread-local state, and may be released on any thread.
unsafe impl Send for Shared {}
// SAFETY: but for its names, which never change, `raw` is used only with the lock held.
unsafe impl Sync for Shared {}

impl Drop for Shared {
    fn drop(&mut self) {
        // SAFETY: this is the only owner.
        unsafe { sys::rush_context_release(self.raw) }
    }
}

/// A context that this thread has to itself.
pub(crate) struct Locked<'a> {
    shared: &'a Shared,
    _guard: Guard<'a>,
}

impl Locked<'_> {
    #[inline]
    pub(crate) fn raw(&self) -> *mut sys::rush_context {
        self.shared.raw
    }

    #[inline]
    pub(crate) fn tapes(&self) -> &OpenTapes {
        &self.shared.tapes
    }

    /// Copies the message of a failure before another thread can replace it.
    #[inline]
    pub(crate) fn check(self, status: sys::rush_status) -> Result<()> {
        match status {
            sys::RUSH_OK => Ok(()),
            _ => Err(self.error(status)),
        }
    }

    #[cold]
    pub(crate) fn error(self, status: sys::rush_status) -> Error {
        // SAFETY: the text is valid until the next call, which needs the lock.
        let message = unsafe { CStr::from_ptr(sys::rush_context_error(self.raw())) };
        Error::new(ErrorKind::from_status(status), message.to_string_lossy())
    }
}

impl Context {
    /// Opens `"cpu"`, `"cuda"`, `"cuda:N"`, or `"auto"`: the first usable GPU, else the CPU.
    ///
    /// ```
    /// # use rushlight::*;
    /// let ctx = Context::new("auto")?;
    /// println!("running on {}", ctx.device());
    /// assert_eq!(Context::new("cuda:999").unwrap_err().kind(), ErrorKind::NoDevice);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn new(device: &str) -> Result<Self> {
        ContextOptions::new().open(device)
    }

    /// Opens the CPU.
    pub fn cpu() -> Result<Self> {
        Self::new("cpu")
    }

    /// `"cpu"` or `"cuda:N"`.
    pub fn device(&self) -> &str {
        // SAFETY: the name is fixed, and lasts as long as the context.
        unsafe { borrow_text(sys::rush_context_device(self.0.raw)) }
    }

    /// Whether the device is the CPU.
    #[inline]
    pub fn is_cpu(&self) -> bool {
        self.0.is_cpu
    }

    /// The SIMD level of the CPU kernels: `"plain"`, `"neon"`, `"avx2"` or `"avx512"`.
    pub fn simd(&self) -> &'static str {
        // SAFETY: the level is fixed, and its name is static.
        unsafe { borrow_text(sys::rush_context_simd(self.0.raw)) }
    }

    /// Waits for all queued work, and reports any fault that it met.
    pub fn synchronize(&self) -> Result<()> {
        call!(self, rush_synchronize())
    }

    /// What the context holds on its device.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let x = Tensor::<f32>::zeros(&ctx, [1024])?;
    /// assert_eq!(ctx.memory_stats()?.live_bytes, 4096);
    /// drop(x);
    /// assert_eq!(ctx.memory_stats()?.cached_bytes, 4096);
    /// ctx.trim_memory()?;
    /// assert_eq!(ctx.memory_stats()?.cached_bytes, 0);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn memory_stats(&self) -> Result<MemoryStats> {
        let mut stats = sys::rush_memory_stats::default();
        call!(self, rush_memory_query(&mut stats))?;
        Ok(MemoryStats {
            live_bytes: stats.live_bytes,
            cached_bytes: stats.cached_bytes,
            peak_bytes: stats.peak_bytes,
            live_tensors: stats.live_tensors,
            system_allocations: stats.system_allocations,
        })
    }

    /// Returns all cached memory to the system.
    pub fn trim_memory(&self) -> Result<()> {
        call!(self, rush_memory_trim())
    }

    /// Changes or removes the limit on live and cached bytes. Live tensors are not affected.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// ctx.set_memory_limit(Some(1000))?;
    /// assert_eq!(Tensor::<u8>::zeros(&ctx, [2000]).unwrap_err().kind(), ErrorKind::NoMemory);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn set_memory_limit(&self, bytes: Option<usize>) -> Result<()> {
        call!(self, rush_memory_set_limit(bytes.map_or(0, c_limit)))
    }

    /// # Safety
    ///
    /// The caller owns `raw`.
    pub(crate) unsafe fn from_handle(raw: *mut sys::rush_context) -> Self {
        // SAFETY: the caller's promise.
        let is_cpu = unsafe { borrow_text(sys::rush_context_device(raw)) } == "cpu";
        let (lock, tapes) = Default::default();
        Self(Arc::new(Shared { raw, lock, is_cpu, tapes }))
    }

    #[inline]
    pub(crate) fn lock(&self) -> Locked<'_> {
        Locked { shared: &self.0, _guard: self.0.lock.acquire() }
    }

    /// Runs the caller's code, which may use the context, while other threads wait.
    ///
    /// # Safety
    ///
    /// This thread has the context locked, and C is not in a call, or is in a custom callback.
    pub(crate) unsafe fn lend<R>(&self, code: impl FnOnce() -> R) -> R {
        // SAFETY: the caller's promise.
        unsafe { self.0.lock.lend(code) }
    }

    /// Locks two different contexts, in an order that all threads agree on.
    pub(crate) fn lock_with<'a>(&'a self, other: &'a Self) -> (Locked<'a>, Locked<'a>) {
        if self.0.raw < other.0.raw {
            (self.lock(), other.lock())
        } else {
            let theirs = other.lock();
            (self.lock(), theirs)
        }
    }
}

/// To C, a limit of zero is no limit.
pub(crate) fn c_limit(bytes: usize) -> usize {
    bytes.max(1)
}

/// Contexts are equal if one is a clone of the other.
impl PartialEq for Context {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Context {}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Context").field(&self.device()).finish()
    }
}

/// What a context holds on its device. Sizes are rounded up by its cache, and include work space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryStats {
    /// Bytes of tensors that are alive. Imported memory is not counted.
    pub live_bytes: usize,
    /// Bytes kept for reuse.
    pub cached_bytes: usize,
    /// The highest that `live_bytes` has been.
    pub peak_bytes: usize,
    /// Tensors made by the context that are alive, views included.
    pub live_tensors: usize,
    /// How often the cache has asked the system for memory.
    pub system_allocations: usize,
}
