use std::fmt::{Display, Write};
use std::mem;
use std::path::Path;

use super::AnyTensor;
use crate::{Context, Dict, DictCopyOptions, Error, ErrorKind, Result};

/// The name of a tensor that is a whole model, which is also the one that `Tensor::save` gives it.
pub(crate) const BARE_NAME: &str = "tensor";

/// Something that holds named parameters and buffers. Implement it with
/// [`module!`](crate::module).
///
/// A floating-point [`Tensor`](crate::Tensor) is a parameter. The items of a `Vec`, array or tuple
/// are named by their positions, as those of PyTorch's `Sequential` are; `()` stands in for one
/// with no state. An `Option` or a `Box` adds nothing to the name. A tensor that is the whole
/// model is called `"tensor"`.
///
/// ```
/// # use rushlight::{*, nn::*}; let ctx = Context::cpu()?;
/// let init = &mut Init::<f32>::new(&ctx, 1);
/// let mut model = (Linear::new(init, 2, 3)?.without_bias(), (), Linear::new(init, 3, 1)?);
/// let state = model.state_dict()?;
/// assert!(state.names().eq(["0.weight", "2.weight", "2.bias"]));
/// model.load_state_dict(&state)?;
/// assert!(model.0.load_state_dict(&state).unwrap_err().message().contains("2.bias"));
/// # Ok::<(), Error>(())
/// ```
pub trait Module {
    /// Shows each part to `visitor`, by [`Visitor::field`].
    fn visit<'a>(&'a self, visitor: &mut Visitor<'a>);

    /// The same parts, for writing.
    fn visit_mut<'a>(&'a mut self, visitor: &mut VisitorMut<'a>);

    /// The tensors that training changes.
    fn named_parameters(&self) -> Vec<(String, &dyn AnyTensor)> {
        parameters_of(self)
    }

    /// The same, for writing.
    fn named_parameters_mut(&mut self) -> Vec<(String, &mut dyn AnyTensor)> {
        parameters_of_mut(self)
    }

    /// The other tensors of the state.
    fn named_buffers(&self) -> Vec<(String, &dyn AnyTensor)> {
        Visitor::over(self).only(Role::Buffer)
    }

    /// Makes dropout and batch norm act as in training, which is how they start.
    fn train(&mut self) {
        VisitorMut::over(self).modes.into_iter().for_each(|training| *training = true);
    }

    /// Makes them act as in inference.
    fn eval(&mut self) {
        VisitorMut::over(self).modes.into_iter().for_each(|training| *training = false);
    }

    /// Moves each tensor to `ctx`, as [`Tensor::to`](crate::Tensor::to) does.
    fn move_to(&mut self, ctx: &Context) -> Result<()> {
        VisitorMut::over(self).tensors.into_iter().try_for_each(|(_, _, t)| t.move_to(ctx))
    }

    /// The parameters and buffers, with no copy. Later training does not change it.
    fn state_dict(&self) -> Result<Dict> {
        collect(Visitor::over(self).tensors.iter().map(|(name, _, tensor)| (name, *tensor)))
    }

    /// Takes the values of `source`, converted to the model's types. A mismatch changes nothing, and
    /// its error names every missing, unexpected or misshapen key. As in PyTorch, only
    /// `num_batches_tracked` may be missing, as it is from many published files.
    fn load_state_dict(&mut self, source: &Dict) -> Result<()> {
        self.load_state_dict_with(source, DictCopyOptions::new())
    }

    /// The same with other options, such as a prefix.
    fn load_state_dict_with(&mut self, source: &Dict, options: DictCopyOptions) -> Result<()> {
        let mut tensors = VisitorMut::over(self).tensors;
        tensors.retain(|(name, ..)| {
            name.rsplit('.').next() != Some("num_batches_tracked")
                || source.contains(&format!("{}{name}", options.prefix))
        });
        let mut state = collect(tensors.iter().map(|(name, _, tensor)| (name, &**tensor)))?;
        let cast = options.cast.unwrap_or(true);
        state.copy_from_with(source, options.cast(cast))?;
        tensors.into_iter().try_for_each(|(name, _, tensor)| tensor.take_from(&state, &name))
    }

    /// Loads the state from a safetensors, npz or PyTorch file.
    fn load(&mut self, path: impl AsRef<Path>) -> Result<()>
    where
        Self: Sized,
    {
        let mut source = Dict::load(self.state_dict()?.context(), path)?;
        // The one tensor of an npy file has no name.
        if let (1, Some(tensor)) = (source.len(), source.find("")) {
            let mut named = Dict::new(source.context())?;
            // SAFETY: `source` keeps it alive, and is its only other owner.
            unsafe { named.insert_handle(BARE_NAME, tensor)? };
            source = named;
        }
        self.load_state_dict(&source)
    }

    /// Saves the state, as [`Dict::save`] does.
    fn save(&self, path: impl AsRef<Path>) -> Result<()>
    where
        Self: Sized,
    {
        self.state_dict()?.save(path)
    }
}

/// A dict on the context of the first tensor.
pub(super) fn collect<'a>(
    tensors: impl Iterator<Item = (&'a String, &'a dyn AnyTensor)>,
) -> Result<Dict> {
    let mut tensors = tensors.peekable();
    let ctx = tensors.peek().map_or_else(Context::cpu, |(_, first)| Ok(first.context().clone()))?;
    let mut dict = Dict::new(&ctx)?;
    for (name, tensor) in tensors {
        if dict.contains(name) {
            return Err(Error::new(ErrorKind::Key, format!("two tensors are called {name:?}")));
        }
        tensor.put_in(&mut dict, name)?;
    }
    Ok(dict)
}

/// Implements [`Module`](crate::nn::Module) for a struct, given the fields that hold state: layers,
/// tensors and other modules. A field that is left out is neither trained, saved nor told the mode.
///
/// ```
/// # use rushlight::{*, nn::*};
/// struct Scaled<T: RealFloat> {
///     layers: Vec<Linear<T>>,
///     scale: Tensor<T>,
/// }
/// module!(Scaled<T: RealFloat> { layers, scale });
/// ```
#[macro_export]
macro_rules! module {
    ($type:ident $(<$($generic:ident: $bound:path),+>)? { $($field:ident),+ $(,)? }) => {
        impl $(<$($generic: $bound),+>)? $crate::nn::Module for $type $(<$($generic),+>)? {
            fn visit<'a>(&'a self, visitor: &mut $crate::nn::Visitor<'a>) {
                $(visitor.field(stringify!($field).trim_start_matches("r#"), &self.$field);)+
            }

            fn visit_mut<'a>(&'a mut self, visitor: &mut $crate::nn::VisitorMut<'a>) {
                $(visitor.field(stringify!($field).trim_start_matches("r#"), &mut self.$field);)+
            }
        }
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Parameter,
    Buffer,
}

macro_rules! visitor {
    ($(#[$doc:meta])* $name:ident, $visit:ident $(, $mut:tt, $modes:ident)?) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<'a> {
            path: String,
            frozen: bool,
            tensors: Vec<(String, Role, &'a $($mut)? dyn AnyTensor)>,
            $(pub(super) $modes: Vec<&'a mut bool>,)?
        }

        impl<'a> $name<'a> {
            /// Visits a part. Its `name` may hold dots.
            pub fn field(&mut self, name: impl Display, part: &'a $($mut)? (impl Module + ?Sized)) {
                let length = self.path.len();
                let dot = if length == 0 { "" } else { "." };
                write!(self.path, "{dot}{name}").expect("a name can be displayed");
                part.$visit(self);
                self.path.truncate(length);
            }

            pub(super) fn tensor(&mut self, role: Role, tensor: &'a $($mut)? dyn AnyTensor) {
                let role = if self.frozen { Role::Buffer } else { role };
                let name = if self.path.is_empty() { BARE_NAME } else { &self.path };
                self.tensors.push((name.into(), role, tensor));
            }

            pub(super) fn frozen(&mut self, part: &'a $($mut)? impl Module) {
                let before = mem::replace(&mut self.frozen, true);
                part.$visit(self);
                self.frozen = before;
            }

            fn over(module: &'a $($mut)? (impl Module + ?Sized)) -> Self {
                let (path, tensors $(, $modes)?) = Default::default();
                let mut visitor = Self { path, frozen: false, tensors $(, $modes)? };
                module.$visit(&mut visitor);
                visitor
            }

            fn only(self, wanted: Role) -> Vec<(String, &'a $($mut)? dyn AnyTensor)> {
                let found = self.tensors.into_iter().filter(|&(_, role, _)| role == wanted);
                found.map(|(name, _, tensor)| (name, tensor)).collect()
            }
        }
    };
}

visitor!(
    /// Collects the tensors of a [`Module`] with their names.
    Visitor, visit
);
visitor!(
    /// The same, for writing.
    VisitorMut, visit_mut, mut, modes
);

pub(crate) fn parameters_of(module: &(impl Module + ?Sized)) -> Vec<(String, &dyn AnyTensor)> {
    Visitor::over(module).only(Role::Parameter)
}

pub(crate) fn parameters_of_mut(
    module: &mut (impl Module + ?Sized),
) -> Vec<(String, &mut dyn AnyTensor)> {
    VisitorMut::over(module).only(Role::Parameter)
}
