//! Operations that are loaded from shared libraries.

use std::path::Path;
use std::ptr;

use crate::dims::c_count;
use crate::error::{borrow_text, c_text};
use crate::files::c_path;
use crate::outputs::Results;
use crate::{Context, Element, Error, ErrorKind, Outputs, Result, Tensor, sys};

/// The operations of one plugin: see `docs/plugins.md` in the repository. It belongs to no device,
/// and any number of threads may call it at once. Its tensors and tapes may outlive it.
///
/// ```no_run
/// # use rushlight::*; let ctx = Context::cpu()?;
/// // SAFETY: it is our own plugin.
/// let plugin = unsafe { Plugin::load(&ctx, "./d_sigmoid.so")? };
/// let z = Tensor::new(&ctx, [0.0f32])?;
/// let slope: Tensor<f32> = plugin.call("d_sigmoid").input(&z).run()?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Plugin(*mut sys::rush_plugin);

// SAFETY: a loaded plugin never changes, belongs to no context, and may be released on any thread.
unsafe impl Send for Plugin {}
// SAFETY: as above.
unsafe impl Sync for Plugin {}

impl Drop for Plugin {
    fn drop(&mut self) {
        // SAFETY: the reference is ours.
        unsafe { sys::rush_plugin_release(self.0) }
    }
}

/// What an operation of a [`Plugin`] takes and gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PluginOperation<'a> {
    /// The name to call it by.
    pub name: &'a str,
    /// The number of tensors that it takes.
    pub inputs: usize,
    /// The number of scalars that it takes.
    pub parameters: usize,
    /// The number of tensors that it gives.
    pub outputs: usize,
}

impl Plugin {
    /// Loads the file at `path`, which is never searched for.
    ///
    /// # Safety
    ///
    /// This runs the file's native code, which must keep the rules in `plugin.h`. In particular it
    /// writes to no input, keeps none past a call, and does not change an output afterwards.
    pub unsafe fn load(ctx: &Context, path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut raw) = (c_path(path.as_ref())?, ptr::null_mut());
        call!(ctx, rush_plugin_load(path.as_ptr(), &mut raw))?;
        Ok(Self(raw))
    }

    /// The operations, in the order of their registration.
    pub fn operations(&self) -> impl Iterator<Item = PluginOperation<'_>> {
        // SAFETY: the plugin is live.
        let count = unsafe { sys::rush_plugin_operation_count(self.0) };
        // SAFETY: the operation is this plugin's.
        (0..count)
            .filter_map(|i| unsafe { self.describe(sys::rush_plugin_operation_at(self.0, i)) })
    }

    /// The operation with this name, if there is one.
    pub fn operation(&self, name: &str) -> Option<PluginOperation<'_>> {
        let name = c_text(name, "name").ok()?;
        // SAFETY: the operation is this plugin's, or null.
        unsafe { self.describe(sys::rush_plugin_find(self.0, name.as_ptr())) }
    }

    /// # Safety
    ///
    /// `raw` is one of this plugin's operations, or null.
    unsafe fn describe(
        &self,
        raw: *const sys::rush_plugin_operation,
    ) -> Option<PluginOperation<'_>> {
        // SAFETY: it and its name, which is ASCII, last as long as the plugin.
        unsafe {
            raw.as_ref().map(|raw| PluginOperation {
                name: borrow_text(raw.name),
                inputs: raw.input_count as usize,
                parameters: raw.parameter_count as usize,
                outputs: raw.output_count as usize,
            })
        }
    }

    /// Begins a call, which runs on the context of its first input.
    pub fn call<'a>(&'a self, name: &'a str) -> PluginCall<'a> {
        let (inputs, borrowed, parameters) = Default::default();
        PluginCall { plugin: self, name, context: None, inputs, borrowed, parameters }
    }
}

/// The arguments of a plugin's operation, in its order.
#[derive(Debug)]
#[must_use = "nothing is computed before `run`"]
pub struct PluginCall<'a> {
    plugin: &'a Plugin,
    name: &'a str,
    context: Option<&'a Context>,
    inputs: Vec<*const sys::rush_tensor>,
    /// Whether an input's memory lasts only for a borrow.
    borrowed: bool,
    parameters: Vec<sys::rush_scalar>,
}

impl<'a> PluginCall<'a> {
    /// The next input.
    pub fn input<T: Element>(mut self, input: &'a Tensor<T>) -> Self {
        self.context.get_or_insert(input.context());
        self.inputs.push(input.handle());
        self.borrowed |= input.is_borrowed();
        self
    }

    /// The next parameter.
    pub fn parameter(mut self, value: impl Element) -> Self {
        self.parameters.push(value.to_scalar());
        self
    }

    /// The context to run on, which an operation with no input needs.
    pub fn on(mut self, context: &'a Context) -> Self {
        self.context = Some(context);
        self
    }

    /// Computes the outputs. Asking for the wrong number or types is an error.
    pub fn run<O: Outputs>(mut self) -> Result<O> {
        let missing = || Error::new(ErrorKind::Argument, "the call was given no tensor or context");
        let (ctx, name) = (self.context.ok_or_else(missing)?, c_text(self.name, "name")?);
        // An output may be a view of an input, and a tape keeps the inputs, so neither may borrow.
        let mut copies = Results::new(ctx, if self.borrowed { self.inputs.len() } else { 0 });
        for (input, copy) in self.inputs.iter_mut().zip(&mut copies.handles) {
            call!(ctx, rush_contiguous(*input, &mut *copy))?;
            *input = *copy;
        }
        let mut results = Results::new(ctx, O::COUNT);
        call!(
            ctx,
            rush_plugin_call(
                self.plugin.0,
                name.as_ptr(),
                c_count(self.inputs.len()),
                self.inputs.as_ptr(),
                c_count(self.parameters.len()),
                self.parameters.as_ptr(),
                c_count(O::COUNT),
                results.handles.as_mut_ptr()
            )
        )?;
        O::take(&results)
    }
}
