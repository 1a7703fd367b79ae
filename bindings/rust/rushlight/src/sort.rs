//! Sorting.

use crate::dims::c_size;
use crate::{Element, Ordered, Result, Tensor};

/// The direction of a sort. In both, equal elements keep their order and NaNs come last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The smallest first.
    Ascending,
    /// The largest first.
    Descending,
}

impl Order {
    fn is_descending(self) -> i32 {
        (self == Self::Descending).into()
    }
}

/// The result of [`Tensor::top_k`].
#[derive(Clone, Debug)]
pub struct TopK<T: Element> {
    /// The elements, in order.
    pub values: Tensor<T>,
    /// Their positions along the axis.
    pub indices: Tensor<i64>,
}

/// Sorting.
impl<T: Ordered> Tensor<T> {
    /// The elements in order along an axis.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [5, 2, 7])?.sort(0, Order::Descending)?.to_vec()?, [7, 5, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn sort(&self, axis: i32, order: Order) -> Result<Self> {
        make!(self.context(), rush_sort(self.raw(), axis, order.is_descending()))
    }

    /// The positions from which [`sort`](Self::sort) takes its elements.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::new(&ctx, [5, 2, 7])?;
    /// assert_eq!(a.argsort(0, Order::Ascending)?.to_vec()?, [1, 0, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn argsort(&self, axis: i32, order: Order) -> Result<Tensor<i64>> {
        make!(self.context(), rush_argsort(self.raw(), axis, order.is_descending()))
    }

    /// The first `k` results of [`sort`](Self::sort) and [`argsort`](Self::argsort).
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::new(&ctx, [5, 2, 7])?;
    /// let TopK { values, indices } = a.top_k(2, 0, Order::Descending)?;
    /// assert_eq!((values.to_vec()?, indices.to_vec()?), (vec![7, 5], vec![2, 0]));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn top_k(&self, k: usize, axis: i32, order: Order) -> Result<TopK<T>> {
        let (k, largest) = (c_size(k), order.is_descending());
        let (values, indices) = make!(self.context(), |values, indices| rush_top_k(
            self.raw(),
            k,
            axis,
            largest,
            values,
            indices
        ))?;
        Ok(TopK { values, indices })
    }
}
