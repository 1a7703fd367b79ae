use ndarray::{
    Array, ArrayBase, ArrayD, ArrayView, ArrayViewD, ArrayViewMut, ArrayViewMutD, Axis, Dimension,
    IxDyn, RawData, ShapeBuilder, StrideShape,
};

use crate::host::Memory;
use crate::writes::write_methods;
use crate::{Context, Element, Result, Tensor, TensorMut, TensorView};

/// With the `ndarray` feature.
impl<T: Element> Tensor<T> {
    /// Takes over an array of any layout. On the CPU nothing is copied.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::from_ndarray(&ctx, ndarray::array![[1, 2], [3, 4]].reversed_axes())?;
    /// assert_eq!(a.to_vec()?, [1, 3, 2, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn from_ndarray<D: Dimension + 'static>(ctx: &Context, array: Array<T, D>) -> Result<Self> {
        let locate = |a: &mut Array<T, D>| Memory::strided(a.as_mut_ptr(), a.shape(), a.strides());
        // SAFETY: an `Array` owns its elements alone.
        unsafe { Self::adopt_host(ctx, array, true, locate) }
    }

    /// Lends a CPU tensor of any layout, without a copy.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::new(&ctx, [[1, 2], [3, 4]])?.flip(0)?;
    /// assert_eq!(a.as_ndarray()?, ndarray::array![[3, 4], [1, 2]].into_dyn());
    /// # Ok::<(), Error>(())
    /// ```
    pub fn as_ndarray(&self) -> Result<ArrayViewD<'_, T>> {
        // SAFETY: nothing writes to the elements while `self` is borrowed.
        lend(self, |shape, data| unsafe { ArrayView::from_shape_ptr(shape, data) })
    }

    /// Copies a tensor from any device.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [1, 2])?.to_ndarray()?, ndarray::array![1, 2].into_dyn());
    /// # Ok::<(), Error>(())
    /// ```
    pub fn to_ndarray(&self) -> Result<ArrayD<T>> {
        let array = Array::from_shape_vec(&*self.shape(), self.to_vec()?);
        Ok(array.expect("the elements fit their own shape"))
    }
}

write_methods!(
    impl<T: Element> Writable<T> {
        /// Lends a CPU tensor for writing. With the `ndarray` feature.
        ///
        /// ```
        /// # use rushlight::*; let ctx = Context::cpu()?;
        /// let mut a = Tensor::new(&ctx, [1, 2])?;
        /// a.as_ndarray_mut()?.mapv_inplace(|x| x * 10);
        /// assert_eq!(a.to_vec()?, [10, 20]);
        /// # Ok::<(), Error>(())
        /// ```
        pub fn as_ndarray_mut(&mut self) -> Result<ArrayViewMutD<'_, T>> {
            self.require_untracked()?;
            let t = self.writable()?;
            // SAFETY: the elements are distinct, and ours alone while `self` is borrowed.
            lend(t, |shape, data| unsafe { ArrayViewMut::from_shape_ptr(shape, data) })
        }
    }
);

impl<'a, T: Element> TensorView<'a, T> {
    /// Borrows an array of any layout, without a copy. With the `ndarray` feature.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let array = ndarray::array![[1.0f64, 2.0], [3.0, 4.0]];
    /// assert_eq!(TensorView::from_ndarray(&ctx, array.column(1))?.sum(..)?.item()?, 6.0);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn from_ndarray<D: Dimension>(ctx: &Context, array: ArrayView<'a, T, D>) -> Result<Self> {
        let memory = Memory::strided(array.as_ptr(), array.shape(), array.strides())?;
        // SAFETY: the array is borrowed for `'a`.
        unsafe { Self::from_memory(ctx, &memory) }
    }
}

impl<'a, T: Element> TensorMut<'a, T> {
    /// Borrows an array of any layout for writing, without a copy. With the `ndarray` feature.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let mut array = ndarray::array![[1, 2], [3, 4]];
    /// TensorMut::from_ndarray(&ctx, array.column_mut(1))?.fill(0)?;
    /// assert_eq!(array, ndarray::array![[1, 0], [3, 0]]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn from_ndarray<D: Dimension>(
        ctx: &Context,
        mut array: ArrayViewMut<'a, T, D>,
    ) -> Result<Self> {
        let memory = Memory::strided(array.as_mut_ptr(), array.shape(), array.strides())?;
        // SAFETY: the array is borrowed exclusively for `'a`.
        unsafe { Self::from_memory(ctx, &memory) }
    }
}

/// ndarray makes views only with strides that are not negative, so `make` is given the same
/// elements from the lowest address upwards, and axes are reversed afterwards.
fn lend<T: Element, S: RawData>(
    t: &Tensor<T>,
    make: impl FnOnce(StrideShape<IxDyn>, *mut T) -> ArrayBase<S, IxDyn>,
) -> Result<ArrayBase<S, IxDyn>> {
    let (shape, strides, mut lowest) = (t.shape(), t.strides(), t.host_ptr()?);
    if t.is_empty() {
        return Ok(make(IxDyn(&shape).into(), lowest));
    }
    let mut steps = IxDyn::zeros(t.rank());
    for (axis, stride) in strides.iter().enumerate() {
        steps[axis] = stride.unsigned_abs();
        lowest = lowest.wrapping_offset(stride.min(&0) * (shape[axis] as isize - 1));
    }
    let mut view = make(IxDyn(&shape).strides(steps), lowest);
    for axis in (0..t.rank()).filter(|&axis| strides[axis] < 0) {
        view.invert_axis(Axis(axis));
    }
    Ok(view)
}
