//! For crates that wrap other C libraries built on Rushlight.

use crate::{Context, Element, Result, Tensor, sys};

impl Context {
    /// Gives `call` the C context, and turns the status that it returns into a result. The context
    /// is locked meanwhile, so `call` must not use it through this crate.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let (a, mut out) = (Tensor::new(&ctx, [1, 2])?, std::ptr::null_mut());
    /// // SAFETY: `a` is only read, and the result is a new tensor of its type.
    /// let negated: Tensor<i32> = unsafe {
    ///     ctx.with_raw(|raw| sys::rush_negative(raw, a.as_raw(), &mut out))?;
    ///     Tensor::from_raw(&ctx, out)
    /// };
    /// assert_eq!(negated.to_vec()?, [-1, -2]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn with_raw(
        &self,
        call: impl FnOnce(*mut sys::rush_context) -> sys::rush_status,
    ) -> Result<()> {
        let locked = self.lock();
        let status = call(locked.raw());
        locked.check(status)
    }
}

impl<T: Element> Tensor<T> {
    /// The C tensor, to read while `self` is borrowed. Nothing may keep it or a view of it longer.
    pub fn as_raw(&self) -> *const sys::rush_tensor {
        self.handle()
    }

    /// Takes over a reference to a C tensor.
    ///
    /// # Safety
    ///
    /// The caller owns the reference, the tensor has type `T`, `context` can use it, and nothing
    /// else writes to its elements.
    pub unsafe fn from_raw(context: &Context, raw: *mut sys::rush_tensor) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::from_handle(context, raw) }
    }
}
