//! Operations whose forward and backward are closures.

use std::ffi::{CString, c_void};
use std::sync::Arc;
use std::{array, fmt};

use crate::allocator::contain_panic;
use crate::dims::c_count;
use crate::error::c_text;
use crate::outputs::Results;
use crate::{Context, Error, RealFloat, Result, Tensor, sys};

type Forward<T, const I: usize, const O: usize> =
    dyn Fn(&[Tensor<T>; I]) -> Result<[Tensor<T>; O]> + Send + Sync;
type Derivative<T, const I: usize, const O: usize> =
    dyn Fn(&Backward<T, I, O>) -> Result<[Option<Tensor<T>>; I]> + Send + Sync;

/// An operation from `I` tensors to `O`, with a derivative of your own.
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// let cube = CustomOperation::new("cube", |[x]| Ok([(x * x * x)?])).backward(|pass| {
///     let ([x], [gradient]) = (&pass.inputs, &pass.output_gradients);
///     Ok([Some((3.0f64 * x * x * gradient)?)])
/// });
/// let mut x = Tensor::new(&ctx, 2.0f64)?;
/// let mut tape = Tape::new(&ctx)?;
/// tape.watch(&mut x)?;
/// let [y] = cube.apply([&x])?;
/// assert_eq!(tape.gradients(&y, [&x])?[0].item()?, 12.0);
/// # Ok::<(), Error>(())
/// ```
///
/// The closures may use the context freely, but other threads wait for it, so they must not wait
/// for those. They see no tape of their caller's: a tensor that they capture is a constant. A panic
/// in one becomes an error of the kind [`Callback`](crate::ErrorKind::Callback).
#[derive(Clone)]
pub struct CustomOperation<T, const I: usize, const O: usize> {
    name: String,
    forward: Arc<Forward<T, I, O>>,
    backward: Option<Arc<Derivative<T, I, O>>>,
}

/// What the derivative of a [`CustomOperation`] is given.
#[non_exhaustive]
pub struct Backward<T, const I: usize, const O: usize> {
    /// Those of the forward call.
    pub inputs: [Tensor<T>; I],
    /// What it gave.
    pub outputs: [Tensor<T>; O],
    /// The gradient of each output: zeros for one that was not used.
    pub output_gradients: [Tensor<T>; O],
    /// Whether the gradient of each input is needed.
    pub needed: [bool; I],
}

/// The user data of one call.
struct Applied<T, const I: usize, const O: usize> {
    context: Context,
    operation: CustomOperation<T, I, O>,
}

impl<T: RealFloat, const I: usize, const O: usize> CustomOperation<T, I, O> {
    /// An operation with no derivative yet. `name` is for messages.
    pub fn new(
        name: &str,
        forward: impl Fn(&[Tensor<T>; I]) -> Result<[Tensor<T>; O]> + Send + Sync + 'static,
    ) -> Self {
        const { assert!(I > 0 && O > 0, "an operation needs an input and an output") };
        Self { name: name.into(), forward: Arc::new(forward), backward: None }
    }

    /// The derivative, which gives the gradient of each input. `None` means zero. A gradient has its
    /// input's shape, or one that the input broadcasts to, which is then summed.
    #[must_use]
    pub fn backward(
        self,
        backward: impl Fn(&Backward<T, I, O>) -> Result<[Option<Tensor<T>>; I]> + Send + Sync + 'static,
    ) -> Self {
        Self { backward: Some(Arc::new(backward)), ..self }
    }

    /// Runs the operation, on the context of its first input.
    pub fn apply(&self, inputs: [&Tensor<T>; I]) -> Result<[Tensor<T>; O]> {
        let (ctx, name) = (inputs[0].context(), c_text(&self.name, "name")?);
        // The closures can keep their inputs, so none may be borrowed.
        let owned = inputs.map(|t| t.to(t.context())).into_iter().collect::<Result<Vec<_>>>()?;
        let handles: [_; I] = array::from_fn(|i| owned[i].handle().cast_const());
        let applied = Arc::new(Applied { context: ctx.clone(), operation: self.clone() });
        let operation = sized!(rush_custom_operation {
            name: name.as_ptr(),
            forward: Some(callback::<T, I, O>),
            backward: if self.backward.is_some() { Some(callback::<T, I, O>) } else { None },
            release: None,
            user: Arc::as_ptr(&applied).cast_mut().cast(),
        });
        let mut results = Results::new(ctx, O);
        let locked = ctx.lock();
        if locked.tapes().any() {
            locked.tapes().keep(applied.clone());
        }
        // SAFETY: the context is locked, and `applied` lasts for the call and for any tape.
        let status = unsafe {
            let (inputs, outputs) = (handles.as_ptr(), results.handles.as_mut_ptr());
            sys::rush_custom_apply(
                locked.raw(),
                &operation,
                c_count(I),
                inputs,
                c_count(O),
                outputs,
            )
        };
        locked.check(status)?;
        crate::Outputs::take(&results)
    }
}

impl<T: RealFloat, const I: usize, const O: usize> Applied<T, I, O> {
    /// # Safety
    ///
    /// `call` is C's, for this operation, so its arrays have these lengths and hold tensors of `T`.
    unsafe fn run(&self, call: &sys::rush_custom_call) -> Result<()> {
        // SAFETY: the caller's promise. C writes to no tensor that someone else refers to.
        let take = |list: *const *const sys::rush_tensor, i| unsafe {
            Tensor::from_handle(
                &self.context,
                sys::rush_tensor_retain(list.add(i).read().cast_mut()),
            )
        };
        // SAFETY: the caller's promise. Each result hands over a reference.
        let give = |i, result: &Tensor<T>| unsafe {
            call.results.add(i).write(sys::rush_tensor_retain(result.handle()));
        };
        let inputs = array::from_fn(|i| take(call.inputs, i));
        match &self.operation.backward {
            Some(backward) if !call.outputs.is_null() => {
                let gradients = backward(&Backward {
                    inputs,
                    outputs: array::from_fn(|i| take(call.outputs, i)),
                    output_gradients: array::from_fn(|i| take(call.output_gradients, i)),
                    // SAFETY: the caller's promise.
                    needed: array::from_fn(|i| unsafe { call.needed.add(i).read() } != 0),
                })?;
                for (i, gradient) in gradients.iter().enumerate() {
                    gradient.iter().for_each(|gradient| give(i, gradient));
                }
            }
            _ => {
                (self.operation.forward)(&inputs)?.iter().enumerate().for_each(|(i, t)| give(i, t))
            }
        }
        Ok(())
    }
}

/// # Safety
///
/// C calls it with the `user` of `apply`, on the thread that has `ctx` locked.
unsafe extern "C" fn callback<T: RealFloat, const I: usize, const O: usize>(
    user: *mut c_void,
    ctx: *mut sys::rush_context,
    call: *const sys::rush_custom_call,
) -> sys::rush_status {
    // SAFETY: the caller's promise.
    unsafe {
        let applied = &*user.cast::<Applied<T, I, O>>();
        let outcome = applied.context.lend(|| contain_panic(|| applied.run(&*call)));
        let Err(error) = outcome.unwrap_or_else(|| Err(Error::callback("it panicked"))) else {
            return sys::RUSH_OK;
        };
        let message = CString::new(error.message().replace('\0', " ")).unwrap_or_default();
        sys::rush_context_fail(ctx, error.kind() as i32, message.as_ptr())
    }
}

impl<T, const I: usize, const O: usize> fmt::Debug for CustomOperation<T, I, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CustomOperation").field(&self.name).finish()
    }
}

impl<T, const I: usize, const O: usize> fmt::Debug for Backward<T, I, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Backward").field("needed", &self.needed).finish_non_exhaustive()
    }
}
