//! Results whose number and types only the C library knows.

use std::{array, ptr};

use crate::sealed::Sealed;
use crate::{Context, Element, Result, Tensor, sys};

/// The new tensors of a call, whose types are not yet checked.
#[derive(Debug)]
pub struct Results<'a> {
    pub(crate) context: &'a Context,
    pub(crate) handles: Vec<*mut sys::rush_tensor>,
}

impl<'a> Results<'a> {
    /// Room for C to write `count` results.
    pub(crate) fn new(context: &'a Context, count: usize) -> Self {
        Self { context, handles: vec![ptr::null_mut(); count] }
    }

    pub(crate) fn get<T: Element>(&self, index: usize) -> Result<Tensor<T>> {
        // SAFETY: the handle is a result of a call on this context.
        unsafe {
            Tensor::retain_typed(self.context, self.handles[index], format_args!("output {index}"))
        }
    }
}

impl Drop for Results<'_> {
    fn drop(&mut self) {
        for &handle in &self.handles {
            // SAFETY: each is a reference that is ours, or null after a failure.
            unsafe { sys::rush_tensor_release(handle) }
        }
    }
}

/// What a [`Formula`](crate::Formula) or a [`Plugin`](crate::Plugin) can return: a tensor, an array
/// of them, or a tuple of up to four.
pub trait Outputs: Sealed + Sized {
    #[doc(hidden)]
    const COUNT: usize;

    #[doc(hidden)]
    fn take(results: &Results<'_>) -> Result<Self>;
}

impl<T: Element> Outputs for Tensor<T> {
    const COUNT: usize = 1;

    fn take(results: &Results<'_>) -> Result<Self> {
        results.get(0)
    }
}

impl<T: Element, const N: usize> Outputs for [Tensor<T>; N] {
    const COUNT: usize = N;

    fn take(results: &Results<'_>) -> Result<Self> {
        let tensors = (0..N).map(|index| results.get(index)).collect::<Result<Vec<_>>>()?;
        Ok(array::from_fn(|index| tensors[index].clone()))
    }
}

macro_rules! tuple_outputs {
    ($count:literal: $($type:ident $index:literal),+) => {
        impl<$($type),+> Sealed for ($(Tensor<$type>),+) {}

        impl<$($type: Element),+> Outputs for ($(Tensor<$type>),+) {
            const COUNT: usize = $count;

            fn take(results: &Results<'_>) -> Result<Self> {
                Ok(($(results.get($index)?),+))
            }
        }
    };
}

tuple_outputs!(2: A 0, B 1);
tuple_outputs!(3: A 0, B 1, C 2);
tuple_outputs!(4: A 0, B 1, C 2, D 3);
