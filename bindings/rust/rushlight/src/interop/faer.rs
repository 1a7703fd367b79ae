use faer::{Mat, MatMut, MatRef};

use crate::host::Memory;
use crate::writes::write_methods;
use crate::{Context, Element, Result, Tensor, TensorMut, TensorView};

/// With the `faer` feature.
impl<T: Element> Tensor<T> {
    /// Takes over a matrix. On the CPU nothing is copied.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::from_faer(&ctx, faer::mat![[1.0, 2.0], [3.0, 4.0]])?;
    /// assert_eq!(a.to_vec()?, [1.0, 2.0, 3.0, 4.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn from_faer(ctx: &Context, matrix: Mat<T>) -> Result<Self> {
        // SAFETY: a `Mat` owns its elements alone.
        unsafe { Self::adopt_host(ctx, matrix, true, |m| locate(m.as_ptr_mut(), m.as_ref())) }
    }

    /// Lends a CPU matrix of any layout, without a copy.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [[1.0, 2.0], [3.0, 4.0]])?.as_faer()?[(0, 1)], 2.0);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn as_faer(&self) -> Result<MatRef<'_, T>> {
        let ([rows, columns], strides, data) = (self.dims()?, self.strides(), self.host_ptr()?);
        // SAFETY: nothing writes to the elements while `self` is borrowed.
        Ok(unsafe { MatRef::from_raw_parts(data, rows, columns, strides[0], strides[1]) })
    }

    /// Copies a matrix from any device.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [[1.0, 2.0], [3.0, 4.0]])?.to_faer()?[(0, 1)], 2.0);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn to_faer(&self) -> Result<Mat<T>> {
        let ([rows, columns], by_column) = (self.dims()?, self.mt()?.to_vec()?);
        Ok(Mat::from_fn(rows, columns, |row, column| by_column[column * rows + row]))
    }
}

write_methods!(
    impl<T: Element> Writable<T> {
        /// Lends a CPU matrix for writing. With the `faer` feature.
        ///
        /// ```
        /// # use rushlight::*; let ctx = Context::cpu()?;
        /// let mut a = Tensor::<f64>::zeros(&ctx, [2, 2])?;
        /// a.as_faer_mut()?[(0, 1)] = 5.0;
        /// assert_eq!(a.to_vec()?, [0.0, 5.0, 0.0, 0.0]);
        /// # Ok::<(), Error>(())
        /// ```
        pub fn as_faer_mut(&mut self) -> Result<MatMut<'_, T>> {
            self.require_untracked()?;
            let t = self.writable()?;
            let ([rows, columns], strides, data) = (t.dims()?, t.strides(), t.host_ptr()?);
            // SAFETY: the elements are distinct, and ours alone while `self` is borrowed.
            Ok(unsafe { MatMut::from_raw_parts_mut(data, rows, columns, strides[0], strides[1]) })
        }
    }
);

impl<'a, T: Element> TensorView<'a, T> {
    /// Borrows a matrix of any layout, without a copy. With the `faer` feature.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let matrix = faer::mat![[1.0, 2.0], [3.0, 4.0]];
    /// let view = TensorView::from_faer(&ctx, matrix.transpose())?;
    /// assert_eq!(view.to_vec()?, [1.0, 3.0, 2.0, 4.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn from_faer(ctx: &Context, matrix: MatRef<'a, T>) -> Result<Self> {
        // SAFETY: the matrix is borrowed for `'a`.
        unsafe { Self::from_memory(ctx, &locate(matrix.as_ptr(), matrix)?) }
    }
}

impl<'a, T: Element> TensorMut<'a, T> {
    /// Borrows a matrix of any layout for writing, without a copy. With the `faer` feature.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let mut matrix = faer::mat![[1.0, 2.0], [3.0, 4.0]];
    /// TensorMut::from_faer(&ctx, matrix.as_mut())?.slice(0)?.fill(0.0)?;
    /// assert_eq!(matrix, faer::mat![[0.0, 0.0], [3.0, 4.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn from_faer(ctx: &Context, matrix: MatMut<'a, T>) -> Result<Self> {
        // SAFETY: the matrix is borrowed exclusively for `'a`.
        unsafe { Self::from_memory(ctx, &locate(matrix.as_ptr_mut(), matrix.as_ref())?) }
    }
}

fn locate<T: Element>(data: *const T, matrix: MatRef<'_, T>) -> Result<Memory<T>> {
    let strides = [matrix.row_stride(), matrix.col_stride()];
    Memory::strided(data, &[matrix.nrows(), matrix.ncols()], &strides)
}
