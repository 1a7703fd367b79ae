//! Reading at positions that a tensor gives.

use crate::{Element, IndexElement, Result, Tensor};

/// Indexing by a tensor. A negative index counts from the end, and one out of range is a fault in
/// the data.
impl<T: Element> Tensor<T> {
    /// NumPy's `take_along_axis`: for axis 1, `out[i, j] = self[i, indices[i, j]]`.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::new(&ctx, [[1, 2], [3, 4]])?;
    /// assert_eq!(a.gather(&Tensor::new(&ctx, [[1], [0]])?, 1)?.to_vec()?, [2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn gather<I: IndexElement>(&self, indices: &Tensor<I>, axis: i32) -> Result<Self> {
        make!(self.context(), rush_gather(self.raw(), indices.raw(), axis))
    }

    /// NumPy's `take`: for axis 1, `out[i, j] = self[i, indices[j]]`.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::new(&ctx, [[1, 2], [3, 4]])?;
    /// assert_eq!(a.index_select(&Tensor::new(&ctx, [1, 1])?, 0)?.to_vec()?, [3, 4, 3, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn index_select<I: IndexElement>(&self, indices: &Tensor<I>, axis: i32) -> Result<Self> {
        make!(self.context(), rush_index_select(self.raw(), indices.raw(), axis))
    }
}
