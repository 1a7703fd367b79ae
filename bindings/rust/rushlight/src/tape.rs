//! Gradients.

use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::{array, fmt, mem};

use crate::dims::c_count;
use crate::input::optional;
use crate::nn::{AnyTensor, BARE_NAME, Module, parameters_of, parameters_of_mut};
use crate::outputs::Results;
use crate::{Context, Dict, Element, Error, ErrorKind, RealFloat, Result, Tensor, sys};

/// What a context knows of its tapes. It changes only under the context's lock.
#[derive(Default)]
pub(crate) struct OpenTapes {
    /// Never fewer than C has open. A custom operation's callback may open a second.
    count: AtomicUsize,
    /// The closures that they may call. C does not release these, since their `Drop` is free to use
    /// the context.
    closures: Mutex<Vec<Arc<dyn Send + Sync>>>,
}

impl OpenTapes {
    #[inline]
    pub(crate) fn any(&self) -> bool {
        self.count.load(Relaxed) > 0
    }

    /// Keeps `closures` until no tape is open.
    pub(crate) fn keep(&self, closures: Arc<dyn Send + Sync>) {
        self.closures.lock().unwrap_or_else(PoisonError::into_inner).push(closures);
    }

    fn close_one(&self) -> Vec<Arc<dyn Send + Sync>> {
        if self.count.fetch_sub(1, Relaxed) > 1 {
            return Vec::new();
        }
        mem::take(&mut self.closures.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Records the operations on a context, by any thread, and gives the gradients of a result with
/// respect to the tensors that it watches. `docs/autograd.md` in the repository has the rules.
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// let mut w = Tensor::new(&ctx, [1.0f64, 2.0])?;
/// let mut tape = Tape::new(&ctx)?;
/// tape.watch(&mut w)?;
/// let loss = (&w * &w)?.sum(..)?;
/// let [gradient] = tape.gradients(&loss, [&w])?;
/// assert_eq!(gradient.to_vec()?, [2.0, 4.0]);
/// w.axpy(&gradient, -0.1)?; // In place, since the tape is gone.
/// # Ok::<(), Error>(())
/// ```
///
/// - A clone or view made before [`watch`](Self::watch) is a constant. One made after is tracked.
/// - What another context computes is a constant, and an operation runs on the context of its first
///   tensor.
/// - A write never changes what the tape has saved, because shared memory is copied first. Borrowed
///   inputs are copied too.
/// - A gradient through a tracked tensor that was written during [`Context::no_grad`] is an error.
///   Watch it again to start afresh, or [`detach`](Tensor::detach) it.
/// - A tracked tensor cannot be written through a slice or a pointer, which the tape would not see.
#[must_use = "dropping the tape closes it"]
pub struct Tape {
    context: Context,
    /// By the address of the C tensor. Sharing it makes any write give its owner another address.
    watched: HashMap<usize, Box<dyn AnyTensor>>,
}

/// What becomes of a source that the result was not computed from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(i32)]
pub enum Unconnected {
    /// The call fails with [`ErrorKind::NoGradient`].
    #[default]
    Error = sys::RUSH_UNCONNECTED_ERROR,
    /// Its gradient is zeros.
    Zeros = sys::RUSH_UNCONNECTED_ZEROS,
    /// It gets no gradient, so an optimizer leaves it alone.
    Skip = sys::RUSH_UNCONNECTED_NULL,
}

options!(
    /// Options of [`Tape::gradients_with`] and [`Tape::backward_with`].
    pub struct GradientOptions(sys::rush_gradients_options);
);

impl GradientOptions {
    /// By default, such a source is an error.
    pub fn unconnected(mut self, unconnected: Unconnected) -> Self {
        self.0.unconnected = unconnected as i32;
        self
    }

    /// Whether saved tensors are kept, so that gradients can pass through the same calls again.
    pub fn keep(mut self, keep: bool) -> Self {
        self.0.keep = keep.into();
        self
    }
}

impl Tape {
    /// Starts recording. A context has one tape at a time, so threads that train at once each need
    /// their own. A tape grows until it is dropped: open one for each step.
    pub fn new(ctx: &Context) -> Result<Self> {
        let locked = ctx.lock();
        // SAFETY: the context is locked.
        let status = unsafe { sys::rush_tape_begin(locked.raw()) };
        locked.tapes().count.fetch_add((status == sys::RUSH_OK).into(), Relaxed);
        locked.check(status)?;
        Ok(Self { context: ctx.clone(), watched: HashMap::new() })
    }

    /// Tracks a tensor, or all parameters of a model, from now on. No value changes and nothing is
    /// copied: `&mut` is what sets each apart from its clones.
    pub fn watch(&mut self, watched: &mut (impl Module + ?Sized)) -> Result<()> {
        for (name, tensor) in parameters_of_mut(watched) {
            if *tensor.context() != self.context {
                let message = format!("{} belongs to another context than the tape", label(&name));
                return Err(Error::new(ErrorKind::WrongDevice, message));
            }
            tensor.set_apart()?;
            call!(self.context, rush_tape_watch(tensor.c_handle()))?;
            self.watched.insert(tensor.c_handle().addr(), tensor.boxed());
        }
        Ok(())
    }

    /// Closes the tape, and gives the gradient of `result`, which has one element, with respect to
    /// each of `sources`, which it watches.
    pub fn gradients<R: RealFloat, T: RealFloat, const N: usize>(
        mut self,
        result: &Tensor<R>,
        sources: [&Tensor<T>; N],
    ) -> Result<[Tensor<T>; N]> {
        let all = self.gradients_with(result, None, sources, GradientOptions::new())?;
        Ok(all.map(|gradient| gradient.expect("an unconnected source is an error")))
    }

    /// The gradients of `sum(result * seed)`. The tape stays open. Only [`Unconnected::Skip`] gives
    /// `None`.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let mut x = Tensor::new(&ctx, [1.0f64, 2.0])?;
    /// let mut tape = Tape::new(&ctx)?;
    /// tape.watch(&mut x)?;
    /// let (y, keep) = ((&x * &x)?, GradientOptions::new().keep(true));
    /// for (seed, row) in [([1.0, 0.0], [2.0, 0.0]), ([0.0, 1.0], [0.0, 4.0])] {
    ///     let [found] = tape.gradients_with(&y, Some(&Tensor::new(&ctx, seed)?), [&x], keep)?;
    ///     assert_eq!(found.unwrap().to_vec()?, row);
    /// }
    /// # Ok::<(), Error>(())
    /// ```
    pub fn gradients_with<R: RealFloat, T: RealFloat, const N: usize>(
        &mut self,
        result: &Tensor<R>,
        seed: Option<&Tensor<R>>,
        sources: [&Tensor<T>; N],
        options: GradientOptions,
    ) -> Result<[Option<Tensor<T>>; N]> {
        let named: [_; N] = array::from_fn(|i| (format!("source {i}"), sources[i] as _));
        let found = self.differentiate(result, seed, &named, options)?;
        let mut gradients = array::from_fn(|_| None);
        for (i, gradient) in gradients.iter_mut().enumerate() {
            *gradient = (!found.handles[i].is_null()).then(|| found.get(i)).transpose()?;
        }
        Ok(gradients)
    }

    /// Closes the tape, and gives the gradient of `loss` for each parameter of `model`, under the
    /// parameter's name. [`nn`](crate::nn) has an example.
    pub fn backward<R: RealFloat>(
        mut self,
        loss: &Tensor<R>,
        model: &(impl Module + ?Sized),
    ) -> Result<Dict> {
        self.backward_with(loss, None, model, GradientOptions::new())
    }

    /// As [`gradients_with`](Self::gradients_with), for the parameters of `model`.
    pub fn backward_with<R: RealFloat>(
        &mut self,
        result: &Tensor<R>,
        seed: Option<&Tensor<R>>,
        model: &(impl Module + ?Sized),
        options: GradientOptions,
    ) -> Result<Dict> {
        let (sources, mut gradients) = (parameters_of(model), Dict::new(&self.context)?);
        let found = self.differentiate(result, seed, &sources, options)?;
        for ((name, _), &gradient) in sources.iter().zip(&found.handles) {
            if !gradient.is_null() {
                // SAFETY: `found` keeps it alive, and the tape holds no borrowed memory.
                unsafe { gradients.insert_handle(name, gradient)? };
            }
        }
        Ok(gradients)
    }

    fn differentiate<R: RealFloat>(
        &self,
        result: &Tensor<R>,
        seed: Option<&Tensor<R>>,
        sources: &[(String, &dyn AnyTensor)],
        options: GradientOptions,
    ) -> Result<Results<'_>> {
        let mut handles = Vec::with_capacity(sources.len());
        for (name, source) in sources {
            if !self.watched.contains_key(&source.c_handle().addr()) {
                let name = label(name);
                let message = format!("{name} is not watched, or was written to since it was");
                return Err(Error::new(ErrorKind::NoGradient, message));
            }
            handles.push(source.c_handle().cast_const());
        }
        let mut found = Results::new(&self.context, handles.len());
        call!(
            self.context,
            rush_tape_gradients(
                result.handle(),
                optional(seed),
                c_count(handles.len()),
                handles.as_ptr(),
                &options.0,
                found.handles.as_mut_ptr()
            )
        )?;
        Ok(found)
    }
}

fn label(name: &str) -> &str {
    if name == BARE_NAME { "the tensor" } else { name }
}

fn tracks(ctx: &Context, tensor: *const sys::rush_tensor) -> bool {
    let locked = ctx.lock();
    // SAFETY: the context is locked, and the caller keeps the tensor alive.
    unsafe { sys::rush_tape_tracks(locked.raw(), tensor) != 0 }
}

/// # Safety
///
/// The context is locked.
unsafe fn paused(ctx: *const sys::rush_context) -> bool {
    // SAFETY: the caller's promise.
    unsafe { sys::rush_tape_is_open(ctx) != 0 && sys::rush_tape_is_recording(ctx) == 0 }
}

impl Drop for Tape {
    fn drop(&mut self) {
        let locked = self.context.lock();
        // SAFETY: the context is locked.
        let closed = unsafe { sys::rush_tape_end(locked.raw()) } == sys::RUSH_OK;
        let closures = closed.then(|| locked.tapes().close_one());
        drop(locked);
        drop(closures);
    }
}

impl fmt::Debug for Tape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Tape").field(&self.context).finish()
    }
}

/// Gradients.
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// let mut w = Tensor::new(&ctx, 2.0f32)?;
/// let mut tape = Tape::new(&ctx)?;
/// tape.watch(&mut w)?;
/// assert!(ctx.has_tape() && ctx.is_recording() && w.exp()?.is_tracked());
/// assert!(!ctx.no_grad(|| w.exp())?.is_tracked() && !w.detach()?.is_tracked());
/// # Ok::<(), Error>(())
/// ```
impl Context {
    /// Runs `code` with recording paused, so that its results are constants. Other threads wait for
    /// the context meanwhile, and so lose no gradient; `code` must not wait for them.
    #[doc(alias = "pause")]
    pub fn no_grad<R>(&self, code: impl FnOnce() -> Result<R>) -> Result<R> {
        struct Pause(*mut sys::rush_context);

        impl Drop for Pause {
            fn drop(&mut self) {
                // SAFETY: the context is still locked.
                unsafe { sys::rush_tape_resume(self.0) };
            }
        }

        let locked = self.lock();
        // SAFETY: the context is locked.
        let status = unsafe { sys::rush_tape_pause(locked.raw()) };
        if status != sys::RUSH_OK {
            return Err(locked.error(status));
        }
        let _pause = Pause(locked.raw());
        // SAFETY: the context is locked, and idle.
        unsafe { self.lend(code) }
    }

    /// Runs `copy` with every pause lifted. The copy that comes before a write takes the place of its
    /// original, so a tape must track it alike.
    pub(crate) fn unpaused<R>(&self, copy: impl FnOnce() -> Result<R>) -> Result<R> {
        struct Lifted(*mut sys::rush_context, u32);

        impl Drop for Lifted {
            fn drop(&mut self) {
                for _ in 0..self.1 {
                    // SAFETY: the context is still locked.
                    unsafe { sys::rush_tape_pause(self.0) };
                }
            }
        }

        let locked = self.lock();
        let mut lifted = Lifted(locked.raw(), 0);
        // SAFETY: the context is locked, and idle.
        unsafe {
            while paused(locked.raw()) && sys::rush_tape_resume(locked.raw()) == sys::RUSH_OK {
                lifted.1 += 1;
            }
            self.lend(copy)
        }
    }

    pub(crate) fn is_paused(&self) -> bool {
        let locked = self.lock();
        // SAFETY: the context is locked.
        unsafe { paused(locked.raw()) }
    }

    /// Whether a [`Tape`] is open, paused or not.
    pub fn has_tape(&self) -> bool {
        let locked = self.lock();
        // SAFETY: the context is locked.
        unsafe { sys::rush_tape_is_open(locked.raw()) != 0 }
    }

    /// Whether a [`Tape`] is open and not paused.
    pub fn is_recording(&self) -> bool {
        let locked = self.lock();
        // SAFETY: the context is locked.
        unsafe { sys::rush_tape_is_recording(locked.raw()) != 0 }
    }
}

/// Gradients.
impl<T: Element> Tensor<T> {
    /// A view that is a constant to the tape.
    pub fn detach(&self) -> Result<Self> {
        self.outliving(make!(self.context(), rush_detach(self.handle()))?)
    }

    /// Whether its context's tape watches it, or recorded that it was computed from such a tensor.
    pub fn is_tracked(&self) -> bool {
        tracks(self.context(), self.handle())
    }

    /// For a write that no tape can see. It comes before any copy, so that a refusal changes nothing.
    pub(crate) fn require_untracked(&self) -> Result<()> {
        if self.is_tracked() {
            let message = "the tape tracks the tensor, and would not see this write; `detach` it";
            return Err(Error::new(ErrorKind::NoGradient, message));
        }
        Ok(())
    }
}
