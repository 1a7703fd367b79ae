//! Kernels that are written once and run on either device.

use std::ptr;

use crate::dims::c_count;
use crate::error::c_text;
use crate::input::Input;
use crate::outputs::Results;
use crate::{Context, Element, Error, ErrorKind, Outputs, Result, Tensor, TensorMut, sys};

/// An elementwise computation, given as text, that runs on either device in one pass over memory.
/// The CPU needs no compiler for it. `docs/kernels.md` in the repository describes the language.
///
/// It belongs to no device or element type, and any number of threads may call it at once.
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// let slope = Formula::new(&ctx, "s = sigmoid(z); out = k * (1 - s) * s", "z", "k", "out")?;
/// let z = Tensor::new(&ctx, [0.0f32, 100.0])?;
/// let out: Tensor<f32> = slope.call().input(&z).parameter(2.0).run()?;
/// assert_eq!(out.to_vec()?, [0.5, 0.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Formula(*mut sys::rush_formula);

// SAFETY: a formula never changes, belongs to no context, and may be released on any thread.
unsafe impl Send for Formula {}
// SAFETY: as above.
unsafe impl Sync for Formula {}

impl Drop for Formula {
    fn drop(&mut self) {
        // SAFETY: this is the only owner.
        unsafe { sys::rush_formula_release(self.0) }
    }
}

impl Formula {
    /// Parses `text`. The other three are lists of names with commas between, in the order that a
    /// call gives them. A parameter is real, unless written as in `"k, complex c"`.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let error = Formula::new(&ctx, "y = x +", "x", "", "y").unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::Compile);
    /// assert!(error.message().contains("line 1"));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn new(
        ctx: &Context,
        text: &str,
        inputs: &str,
        parameters: &str,
        outputs: &str,
    ) -> Result<Self> {
        let (text, inputs) = (c_text(text, "text")?, c_text(inputs, "inputs")?);
        let (parameters, outputs) =
            (c_text(parameters, "parameters")?, c_text(outputs, "outputs")?);
        let mut raw = ptr::null_mut();
        call!(
            ctx,
            rush_formula_new(
                text.as_ptr(),
                inputs.as_ptr(),
                parameters.as_ptr(),
                outputs.as_ptr(),
                &mut raw
            )
        )?;
        Ok(Self(raw))
    }

    /// The number of inputs.
    pub fn input_count(&self) -> usize {
        // SAFETY: the formula is live.
        unsafe { sys::rush_formula_input_count(self.0) as usize }
    }

    /// The number of parameters.
    pub fn parameter_count(&self) -> usize {
        // SAFETY: the formula is live.
        unsafe { sys::rush_formula_parameter_count(self.0) as usize }
    }

    /// The number of outputs.
    pub fn output_count(&self) -> usize {
        // SAFETY: the formula is live.
        unsafe { sys::rush_formula_output_count(self.0) as usize }
    }

    /// Begins a call, which runs on the context of its first tensor.
    pub fn call(&self) -> FormulaCall<'_> {
        FormulaCall {
            formula: self,
            context: None,
            inputs: Vec::new(),
            parameters: Vec::new(),
            destinations: Vec::new(),
        }
    }
}

/// The arguments of a [`Formula`], given in the order of its lists of names. Inputs are `bool`, or
/// real or complex of one precision, and are broadcast.
#[derive(Debug)]
#[must_use = "nothing is computed before `run` or `write`"]
pub struct FormulaCall<'a> {
    formula: &'a Formula,
    context: Option<&'a Context>,
    inputs: Vec<Input>,
    parameters: Vec<sys::rush_scalar>,
    destinations: Vec<*mut sys::rush_tensor>,
}

impl<'a> FormulaCall<'a> {
    /// The next input.
    pub fn input<T: Element>(mut self, input: &'a Tensor<T>) -> Self {
        self.context.get_or_insert(input.context());
        self.inputs.push(input.input());
        self
    }

    /// The next parameter.
    pub fn parameter(mut self, value: impl Element) -> Self {
        self.parameters.push(value.to_scalar());
        self
    }

    /// Where [`write`](Self::write) is to put the next output.
    pub fn output<T: Element>(mut self, destination: &'a mut TensorMut<'_, T>) -> Self {
        // No `writable` is needed: a `TensorMut` is exclusive, and C refuses one that is read-only.
        let destination: &'a Tensor<T> = destination;
        self.context.get_or_insert(destination.context());
        self.destinations.push(destination.handle());
        self
    }

    /// The next input and the next output at once, for an update in place.
    pub fn in_out<T: Element>(mut self, tensor: &'a mut TensorMut<'_, T>) -> Self {
        self.inputs.push(tensor.input());
        self.output(tensor)
    }

    /// Computes the outputs into new tensors. Asking for the wrong types is an error.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let polar = Formula::new(&ctx, "r = abs(z); far = r > 1", "z", "", "r, far")?;
    /// let z = Tensor::new(&ctx, [Complex32::new(3.0, 4.0)])?;
    /// let (r, far): (Tensor<f32>, Tensor<bool>) = polar.call().input(&z).run()?;
    /// assert_eq!((r.item()?, far.item()?), (5.0, true));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn run<O: Outputs>(self) -> Result<O> {
        if !self.destinations.is_empty() {
            let message = "the call was given destinations, so it must end in `write`";
            return Err(Error::new(ErrorKind::Argument, message));
        }
        let mut results = Results::new(self.context()?, O::COUNT);
        call!(
            results.context,
            rush_formula_apply(
                self.formula.0,
                c_count(self.inputs.len()),
                Input::list(&self.inputs).as_slice().as_ptr(),
                c_count(self.parameters.len()),
                self.parameters.as_ptr(),
                c_count(O::COUNT),
                results.handles.as_mut_ptr()
            )
        )?;
        O::take(&results)
    }

    /// Computes the outputs into the destinations that were given.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let decay = Formula::new(&ctx, "y = k * y + x", "y, x", "k", "y")?;
    /// let (mut y, x) = (Tensor::new(&ctx, [4.0, 8.0])?, Tensor::new(&ctx, 1.0)?);
    /// decay.call().in_out(&mut y.view_mut()?).input(&x).parameter(0.5).write()?;
    /// assert_eq!(y.to_vec()?, [3.0, 5.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn write(self) -> Result<()> {
        let ctx = self.context()?;
        call!(
            ctx,
            rush_formula_apply_into(
                self.formula.0,
                c_count(self.inputs.len()),
                Input::list(&self.inputs).as_slice().as_ptr(),
                c_count(self.parameters.len()),
                self.parameters.as_ptr(),
                c_count(self.destinations.len()),
                self.destinations.as_ptr()
            )
        )
    }

    fn context(&self) -> Result<&'a Context> {
        self.context.ok_or_else(|| Error::new(ErrorKind::Argument, "the call was given no tensor"))
    }
}
