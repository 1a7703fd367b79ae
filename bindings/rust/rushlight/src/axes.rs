//! Arguments that name axes.

use std::ops::RangeFull;
use std::{ptr, slice};

use crate::dims::c_count;
use crate::sealed::Sealed;

/// A set of axes: `..` for all, one number, or an array or slice of them. A negative axis counts
/// from the last.
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// let a = Tensor::<f32>::ones(&ctx, [2, 3, 4])?;
/// assert_eq!(a.sum(..)?.shape(), []);
/// assert_eq!(a.sum(-1)?.shape(), [2, 3]);
/// assert_eq!(a.sum([0, 2])?.shape(), [3]);
/// assert_eq!(a.sum(&vec![0, 1])?.shape(), [4]);
/// # Ok::<(), Error>(())
/// ```
pub trait Axes: Sealed {
    /// The axes, or `None` for all.
    #[doc(hidden)]
    fn list(&self) -> Option<&[i32]>;
}

macro_rules! axes {
    ($($type:ty $(where const $length:ident)?: |$axes:pat_param| $list:expr;)+) => {$(
        impl$(<const $length: usize>)? Axes for $type {
            #[inline]
            fn list(&self) -> Option<&[i32]> {
                let $axes = self;
                $list
            }
        }
    )+};
}

axes! {
    RangeFull: |_| None;
    i32: |axis| Some(slice::from_ref(axis));
    [i32; N] where const N: |axes| Some(axes);
    &[i32; N] where const N: |axes| Some(*axes);
    &[i32]: |axes| Some(axes);
    &Vec<i32>: |axes| Some(axes);
}

impl Sealed for RangeFull {}
impl<const N: usize> Sealed for &[i32; N] {}
impl Sealed for &[i32] {}
impl Sealed for &Vec<i32> {}
impl<A: Axes> Sealed for KeepDims<A> {}

/// The axes of a reduction, which then stay in the result with size 1, ready to broadcast.
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// let a = Tensor::new(&ctx, [[1.0, 3.0], [10.0, 30.0]])?;
/// let centred = (&a - a.mean(KeepDims(1)))?;
/// assert_eq!(centred.to_vec()?, [-1.0, 1.0, -10.0, 10.0]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct KeepDims<A>(pub A);

/// What a reduction runs over: [`Axes`], alone or in [`KeepDims`].
pub trait ReduceAxes: Sealed {
    /// The axes, or `None` for all, and whether they stay in the result.
    #[doc(hidden)]
    fn reduction(&self) -> (Option<&[i32]>, bool);
}

impl<A: Axes> ReduceAxes for A {
    fn reduction(&self) -> (Option<&[i32]>, bool) {
        (self.list(), false)
    }
}

impl<A: Axes> ReduceAxes for KeepDims<A> {
    fn reduction(&self) -> (Option<&[i32]>, bool) {
        (self.0.list(), true)
    }
}

/// A list as a count and a pointer. To C, only a null pointer means "all" or "the default".
#[inline]
pub(crate) fn c_list<N>(list: Option<&[N]>) -> (i32, *const N) {
    list.map_or((0, ptr::null()), |list| (c_count(list.len()), list.as_ptr()))
}
