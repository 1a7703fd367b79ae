//! The arguments of [`Tensor::slice`].

use std::ops::{
    Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};

use crate::{Element, Result, Tensor};

/// What to take along one axis, with Python's rules. Make one from:
///
/// - a number, which removes the axis. One out of range is an error.
/// - a range, whose ends are clamped to the axis, or a range with a [`step`].
///
/// A negative position counts from the end.
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// let a = Tensor::arange(&ctx, 0, 6, 1)?;
/// assert_eq!(a.slice(-1)?.item()?, 5);
/// assert_eq!(a.slice(1..=2)?.to_vec()?, [1, 2]);
/// assert_eq!(a.slice(-2..)?.to_vec()?, [4, 5]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Index(Kind);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    At(i64),
    Range { start: Option<i64>, end: Bound<i64>, step: i64 },
}

/// Every `step`-th position of a range: Python's `start:end:step`. With a negative step the range
/// runs from its start down to its end. A single position is left as it is.
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// let a = Tensor::arange(&ctx, 0, 6, 1)?;
/// assert_eq!(a.slice(step(1.., 2))?.to_vec()?, [1, 3, 5]);
/// assert_eq!(a.slice(step(3.., -1))?.to_vec()?, [3, 2, 1, 0]);
/// # Ok::<(), Error>(())
/// ```
pub fn step(range: impl Into<Index>, step: isize) -> Index {
    let mut index = range.into();
    if let Kind::Range { step: old, .. } = &mut index.0 {
        *old = step as i64;
    }
    index
}

impl Index {
    fn range<N: Copy + TryInto<i64>>(range: impl RangeBounds<N>) -> Self {
        let start = match range.start_bound() {
            Bound::Included(&start) => Some(position(start)),
            _ => None,
        };
        let end = range.end_bound().map(|&end| position(end));
        Self(Kind::Range { start, end, step: 1 })
    }

    pub(crate) fn keeps_axis(self) -> bool {
        matches!(self.0, Kind::Range { .. })
    }

    /// A view that shares the memory of `t`, even if that is borrowed.
    pub(crate) fn view<T: Element>(self, t: &Tensor<T>, axis: i32) -> Result<Tensor<T>> {
        match self.0 {
            Kind::At(index) => make!(t.context(), rush_select(t.handle(), axis, index)),
            Kind::Range { start, end, step } => {
                let (first, last) =
                    if step > 0 { (i64::MIN, i64::MAX) } else { (i64::MAX, i64::MIN) };
                let stop = match end {
                    Bound::Excluded(end) => end,
                    // One past these would wrap to the other end of the axis.
                    Bound::Included(-1) if step > 0 => last,
                    Bound::Included(0) if step < 0 => last,
                    Bound::Included(end) => end.saturating_add(step.signum()),
                    Bound::Unbounded => last,
                };
                make!(t.context(), rush_slice(t.handle(), axis, start.unwrap_or(first), stop, step))
            }
        }
    }
}

fn position(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

impl From<RangeFull> for Index {
    fn from(range: RangeFull) -> Self {
        Self::range::<i64>(range)
    }
}

macro_rules! index_from {
    ($($number:ty),+) => {$(
        impl From<$number> for Index {
            fn from(index: $number) -> Self {
                Self(Kind::At(position(index)))
            }
        }
        index_from!($number: Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive);
    )+};
    ($number:ty: $($range:ident),+) => {$(
        impl From<$range<$number>> for Index {
            fn from(range: $range<$number>) -> Self {
                Self::range(range)
            }
        }
    )+};
}

index_from!(i32, i64, isize, usize);

/// An [`Index`] for each of the first axes: one alone, a tuple of up to six, or a slice.
#[expect(private_bounds, reason = "it seals the trait, and keeps its method private")]
pub trait Indices: sealed::IntoList {}

impl<L: sealed::IntoList> Indices for L {}

mod sealed {
    pub(crate) trait IntoList {
        fn into_list(self) -> impl AsRef<[super::Index]>;
    }
}

impl<I: Into<Index>> sealed::IntoList for I {
    fn into_list(self) -> impl AsRef<[Index]> {
        [self.into()]
    }
}

impl sealed::IntoList for &[Index] {
    fn into_list(self) -> impl AsRef<[Index]> {
        self
    }
}

macro_rules! tuple_indices {
    ($($type:ident $field:tt),+) => {
        impl<$($type: Into<Index>),+> sealed::IntoList for ($($type,)+) {
            fn into_list(self) -> impl AsRef<[Index]> {
                [$(self.$field.into()),+]
            }
        }
    };
}

tuple_indices!(A 0, B 1);
tuple_indices!(A 0, B 1, C 2);
tuple_indices!(A 0, B 1, C 2, D 3);
tuple_indices!(A 0, B 1, C 2, D 3, E 4);
tuple_indices!(A 0, B 1, C 2, D 3, E 4, F 5);
