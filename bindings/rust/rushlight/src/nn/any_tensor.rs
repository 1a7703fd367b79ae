use std::any::Any;
use std::fmt;

use crate::{Context, DType, Dict, Dims, Element, Result, Tensor, sys};

/// A tensor of any element type, since those of one model may differ.
#[expect(private_bounds, reason = "it seals the trait, and keeps those methods private")]
pub trait AnyTensor: Erased + fmt::Debug + Send + Sync + 'static {
    /// [`Tensor::context`].
    fn context(&self) -> &Context;
    /// [`Tensor::dtype`].
    fn dtype(&self) -> DType;
    /// [`Tensor::shape`].
    fn shape(&self) -> Dims<usize>;
}

/// What this crate does with one.
pub(crate) trait Erased {
    fn as_any(&self) -> &dyn Any;
    fn as_any_mut(&mut self) -> &mut dyn Any;
    fn boxed(&self) -> Box<dyn AnyTensor>;
    fn c_handle(&self) -> *mut sys::rush_tensor;
    fn c_writable(&mut self) -> Result<*mut sys::rush_tensor>;
    /// Gives it a handle that no clone has, which is how a tape knows it, unless it is tracked.
    fn set_apart(&mut self) -> Result<()>;
    fn move_to(&mut self, ctx: &Context) -> Result<()>;
    fn put_in(&self, dict: &mut Dict, name: &str) -> Result<()>;
    fn take_from(&mut self, dict: &Dict, name: &str) -> Result<()>;
}

impl dyn AnyTensor {
    /// The tensor, if its type is `T`.
    pub fn typed<T: Element>(&self) -> Option<&Tensor<T>> {
        self.as_any().downcast_ref()
    }

    /// The same, for writing.
    pub fn typed_mut<T: Element>(&mut self) -> Option<&mut Tensor<T>> {
        self.as_any_mut().downcast_mut()
    }
}

impl<T: Element> AnyTensor for Tensor<T> {
    fn context(&self) -> &Context {
        self.context()
    }

    fn dtype(&self) -> DType {
        T::DTYPE
    }

    fn shape(&self) -> Dims<usize> {
        self.shape()
    }
}

impl<T: Element> Erased for Tensor<T> {
    fn as_any(&self) -> &dyn Any {
        self
    }

    fn as_any_mut(&mut self) -> &mut dyn Any {
        self
    }

    fn boxed(&self) -> Box<dyn AnyTensor> {
        Box::new(self.clone())
    }

    fn c_handle(&self) -> *mut sys::rush_tensor {
        self.handle()
    }

    fn c_writable(&mut self) -> Result<*mut sys::rush_tensor> {
        Ok(self.writable()?.handle())
    }

    fn set_apart(&mut self) -> Result<()> {
        if !self.is_unique() && (self.overwritten || !self.is_tracked()) {
            *self = self.detach()?;
        }
        self.overwritten = false;
        Ok(())
    }

    fn move_to(&mut self, ctx: &Context) -> Result<()> {
        *self = self.to(ctx)?;
        Ok(())
    }

    fn put_in(&self, dict: &mut Dict, name: &str) -> Result<()> {
        dict.insert(name, self)
    }

    fn take_from(&mut self, dict: &Dict, name: &str) -> Result<()> {
        *self = dict.get(name)?.to(self.context())?;
        self.overwritten = self.context().is_paused();
        Ok(())
    }
}
