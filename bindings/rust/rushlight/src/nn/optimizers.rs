//! Optimizers, which keep their state by the names of the parameters.

use std::collections::BTreeMap;
use std::ptr;

use super::module::collect;
use super::{AnyTensor, Module, parameters_of_mut};
use crate::dims::c_count;
use crate::{Context, DType, Dict, Error, ErrorKind, Result, Tensor, sys};

/// Updates the parameters of one model. [`nn`](crate::nn) has an example.
pub trait Optimizer {
    /// Updates each parameter that has a gradient under its name. That is in place, unless something
    /// still shares the parameter's memory, such as an open tape or a state dict.
    fn step(&mut self, model: &mut dyn Module, gradients: &Dict) -> Result<()>;

    /// That of the next step.
    fn learning_rate(&self) -> f64;

    /// Changes it, as a schedule does.
    fn set_learning_rate(&mut self, learning_rate: f64);

    /// The state, to save beside the model's: `NAME.step`, and `NAME.momentum_buffer` or
    /// `NAME.exp_avg` and `NAME.exp_avg_sq`. It does not hold the settings.
    fn state_dict(&self) -> Result<Dict>;

    /// Resumes from such a state. The next step checks that it fits the model.
    fn load_state_dict(&mut self, state: &Dict) -> Result<()>;
}

/// Stochastic gradient descent, as `torch.optim.SGD`.
///
/// ```
/// # use rushlight::{*, nn::*}; let ctx = Context::cpu()?;
/// let mut optimizer = Sgd::new(0.01).momentum(0.9).weight_decay(1e-4);
/// optimizer.set_learning_rate(optimizer.learning_rate() / 2.0);
/// assert_eq!(optimizer.learning_rate(), 0.005);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
pub struct Sgd {
    learning_rate: f64,
    weight_decay: f64,
    options: sys::rush_sgd_options,
    state: State,
}

impl Sgd {
    /// With no momentum and no weight decay.
    pub fn new(learning_rate: f64) -> Self {
        let options = sys::rush_sgd_options::default();
        Self { learning_rate, weight_decay: 0.0, options, state: State::default() }
    }

    /// How much of the velocity each step keeps.
    #[must_use]
    pub fn momentum(mut self, momentum: f64) -> Self {
        self.options.momentum = momentum;
        self
    }

    /// The share of each gradient that the velocity does not get.
    #[must_use]
    pub fn dampening(mut self, dampening: f64) -> Self {
        self.options.dampening = dampening;
        self
    }

    /// Whether to use Nesterov's method, which needs momentum and no dampening.
    #[must_use]
    pub fn nesterov(mut self, nesterov: bool) -> Self {
        self.options.nesterov = nesterov.into();
        self
    }

    fn update(&mut self, model: &mut dyn Module, gradients: &Dict) -> Result<()> {
        let slots: &[_] = if self.options.momentum == 0.0 { &[] } else { &["momentum_buffer"] };
        self.state.step(model, gradients, slots, |group| {
            call!(
                group.context,
                rush_sgd_step(
                    c_count(group.parameters.len()),
                    group.parameters.as_ptr(),
                    group.gradients.as_ptr(),
                    group.slots.first().map_or(ptr::null(), Vec::as_ptr),
                    group.step,
                    self.learning_rate,
                    self.weight_decay,
                    &self.options
                )
            )
        })
    }
}

macro_rules! adam {
    ($(#[$doc:meta])* $name:ident, $function:ident, $weight_decay:literal) => {
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name {
            learning_rate: f64,
            weight_decay: f64,
            options: sys::rush_adam_options,
            state: State,
        }

        impl $name {
            #[doc = concat!("With PyTorch's defaults: a weight decay of ", $weight_decay, ".")]
            pub fn new(learning_rate: f64) -> Self {
                let options = sys::rush_adam_options::default();
                Self { learning_rate, weight_decay: $weight_decay, options, state: State::default() }
            }

            /// How much of the mean and the mean square each step keeps: 0.9 and 0.999 by default.
            #[must_use]
            pub fn betas(mut self, beta1: f64, beta2: f64) -> Self {
                (self.options.has_betas, self.options.beta1, self.options.beta2) = (1, beta1, beta2);
                self
            }

            /// Added to the root of the mean square: 1e-8 by default.
            #[must_use]
            pub fn epsilon(mut self, epsilon: f64) -> Self {
                (self.options.has_epsilon, self.options.epsilon) = (1, epsilon);
                self
            }

            fn update(&mut self, model: &mut dyn Module, gradients: &Dict) -> Result<()> {
                self.state.step(model, gradients, &["exp_avg", "exp_avg_sq"], |group| {
                    call!(
                        group.context,
                        $function(
                            c_count(group.parameters.len()),
                            group.parameters.as_ptr(),
                            group.gradients.as_ptr(),
                            group.slots[0].as_ptr(),
                            group.slots[1].as_ptr(),
                            group.step,
                            self.learning_rate,
                            self.weight_decay,
                            &self.options
                        )
                    )
                })
            }
        }
    };
}

adam!(
    /// As `torch.optim.Adam`, whose weight decay is added to the gradient.
    Adam, rush_adam_step, 0.0
);
adam!(
    /// As `torch.optim.AdamW`, whose weight decay scales the parameter.
    AdamW, rush_adamw_step, 0.01
);

macro_rules! optimizers {
    ($($name:ident),+) => {$(
        impl $name {
            /// How strongly parameters are drawn to zero.
            #[must_use]
            pub fn weight_decay(self, weight_decay: f64) -> Self {
                Self { weight_decay, ..self }
            }
        }

        impl Optimizer for $name {
            fn step(&mut self, model: &mut dyn Module, gradients: &Dict) -> Result<()> {
                self.update(model, gradients)
            }

            fn learning_rate(&self) -> f64 {
                self.learning_rate
            }

            fn set_learning_rate(&mut self, learning_rate: f64) {
                self.learning_rate = learning_rate;
            }

            fn state_dict(&self) -> Result<Dict> {
                self.state.to_dict()
            }

            fn load_state_dict(&mut self, state: &Dict) -> Result<()> {
                self.state = State::from_dict(state)?;
                Ok(())
            }
        }
    )+};
}

optimizers!(Sgd, Adam, AdamW);

#[derive(Debug, Default)]
struct State {
    /// By the name of the parameter. One that had no gradient falls behind, as in PyTorch.
    steps: BTreeMap<String, i64>,
    tensors: BTreeMap<String, Box<dyn AnyTensor>>,
}

/// The arguments of one C call: parameters that are at the same step. All that is written is unique.
struct Group<'a> {
    context: &'a Context,
    step: i64,
    names: Vec<String>,
    parameters: Vec<*mut sys::rush_tensor>,
    gradients: Vec<*const sys::rush_tensor>,
    slots: Vec<Vec<*mut sys::rush_tensor>>,
}

impl State {
    fn step(
        &mut self,
        model: &mut dyn Module,
        gradients: &Dict,
        slots: &[&str],
        update: impl Fn(&Group<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut parameters = BTreeMap::new();
        for (name, parameter) in parameters_of_mut(model) {
            if parameters.insert(name.clone(), parameter).is_some() {
                return Err(Error::new(
                    ErrorKind::Key,
                    format!("two parameters are called {name:?}"),
                ));
            }
        }
        let known = || gradients.names().chain(self.steps.keys().map(String::as_str));
        if let Some(name) = known().find(|&name| !parameters.contains_key(name)) {
            let message = format!("{name:?} has a gradient or a state, but is not a parameter");
            return Err(Error::new(ErrorKind::Key, message));
        }
        let mut groups = BTreeMap::new();
        for (name, parameter) in parameters {
            let Some(gradient) = gradients.find(&name) else { continue };
            let step = self.steps.get(&name).map_or(1, |done| done.saturating_add(1));
            let group = groups.entry(step).or_insert_with(|| Group {
                context: gradients.context(),
                step,
                names: Vec::new(),
                parameters: Vec::new(),
                gradients: Vec::new(),
                slots: vec![Vec::new(); slots.len()],
            });
            for (slot, handles) in slots.iter().zip(&mut group.slots) {
                handles.push(self.slot(format!("{name}.{slot}"), parameter, step)?);
            }
            group.parameters.push(parameter.c_writable()?);
            group.gradients.push(gradient);
            group.names.push(name);
        }
        for group in groups.into_values() {
            update(&group)?;
            self.steps.extend(group.names.into_iter().map(|name| (name, group.step)));
        }
        Ok(())
    }

    fn slot(
        &mut self,
        key: String,
        parameter: &dyn AnyTensor,
        step: i64,
    ) -> Result<*mut sys::rush_tensor> {
        let (ctx, shape) = (parameter.context(), parameter.shape());
        if step == 1 {
            // A half type has too few digits for the state.
            let zeros: Box<dyn AnyTensor> = match parameter.dtype() {
                DType::F64 => Box::new(Tensor::<f64>::zeros(ctx, shape)?),
                _ => Box::new(Tensor::<f32>::zeros(ctx, shape)?),
            };
            self.tensors.insert(key.clone(), zeros);
        }
        let missing = || Error::new(ErrorKind::Key, format!("the optimizer's state lacks {key:?}"));
        let tensor = self.tensors.get_mut(&key).ok_or_else(missing)?;
        tensor.move_to(ctx)?;
        tensor.c_writable()
    }

    fn to_dict(&self) -> Result<Dict> {
        let mut dict = collect(self.tensors.iter().map(|(key, tensor)| (key, &**tensor)))?;
        for (name, &step) in &self.steps {
            dict.insert(&format!("{name}.step"), &Tensor::new(dict.context(), step)?)?;
        }
        Ok(dict)
    }

    fn from_dict(dict: &Dict) -> Result<Self> {
        let mut state = Self::default();
        for key in dict.names() {
            if let Some(name) = key.strip_suffix(".step") {
                state.steps.insert(name.into(), dict.get::<i64>(key)?.item()?);
            } else if dict.dtype(key) == Some(DType::F64) {
                state.tensors.insert(key.into(), Box::new(dict.get::<f64>(key)?));
            } else {
                state.tensors.insert(key.into(), Box::new(dict.get::<f32>(key)?));
            }
        }
        Ok(state)
    }
}
