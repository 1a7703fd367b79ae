//! Shapes and strides, and their way to and from C.

use std::ops::Deref;
use std::{fmt, slice};

use crate::{Error, ErrorKind, Result, sys};

/// The most dimensions that a tensor can have.
pub const MAX_RANK: usize = sys::RUSH_MAX_RANK as usize;

/// In [`Tensor::reshape`](crate::Tensor::reshape), the one size that is to be worked out.
pub const INFER: usize = usize::MAX;

/// One number for each dimension: a shape, or strides. It acts as a slice, and does not allocate.
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// let shape = Tensor::<f32>::zeros(&ctx, [2, 3])?.shape();
/// assert_eq!(shape, [2, 3]);
/// assert_eq!(shape[1], 3);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Dims<N> {
    rank: usize,
    /// Zero past the rank.
    values: [N; MAX_RANK],
}

impl<N: Copy + Default> Dims<N> {
    pub(crate) fn convert<M: Copy>(from: &[M], convert: impl Fn(M) -> N) -> Result<Self> {
        let rank = from.len();
        if rank > MAX_RANK {
            let message = format!("rank {rank} is outside 0 to {MAX_RANK}");
            return Err(Error::new(ErrorKind::Shape, message));
        }
        let mut values = [N::default(); MAX_RANK];
        for (value, &given) in values.iter_mut().zip(from) {
            *value = convert(given);
        }
        Ok(Self { rank, values })
    }

    pub(crate) fn c_rank(&self) -> i32 {
        c_count(self.rank)
    }
}

impl<N> Deref for Dims<N> {
    type Target = [N];

    fn deref(&self) -> &[N] {
        &self.values[..self.rank]
    }
}

impl<N> AsRef<[N]> for Dims<N> {
    fn as_ref(&self) -> &[N] {
        self
    }
}

impl<'a, N> IntoIterator for &'a Dims<N> {
    type Item = &'a N;
    type IntoIter = slice::Iter<'a, N>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<N: PartialEq, const RANK: usize> PartialEq<[N; RANK]> for Dims<N> {
    fn eq(&self, other: &[N; RANK]) -> bool {
        **self == *other
    }
}

impl<N: fmt::Debug> fmt::Debug for Dims<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

#[inline]
pub(crate) fn c_shape(shape: &[usize]) -> Result<Dims<i64>> {
    if shape.iter().any(|&size| isize::try_from(size).is_err()) {
        let message = format!("the size of shape {shape:?} overflows");
        return Err(Error::new(ErrorKind::Shape, message));
    }
    Dims::convert(shape, c_size)
}

/// A size too large for C becomes the largest that it can take, which it clamps or refuses.
#[inline]
pub(crate) fn c_size(size: usize) -> i64 {
    size.try_into().unwrap_or(i64::MAX)
}

/// The same for the length of an array.
#[inline]
pub(crate) fn c_count(count: usize) -> i32 {
    count.try_into().unwrap_or(i32::MAX)
}
