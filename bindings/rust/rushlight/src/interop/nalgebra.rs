use nalgebra::{
    DMatrix, DMatrixView, DMatrixViewMut, Dim, Dyn, Matrix, RawStorage, Storage, StorageMut, U1,
    ViewStorage, ViewStorageMut,
};

use crate::host::Memory;
use crate::writes::write_methods;
use crate::{Context, Element, Error, ErrorKind, Result, Tensor, TensorMut, TensorView};

/// With the `nalgebra` feature.
impl<T: Element> Tensor<T> {
    /// Takes over a matrix. On the CPU nothing is copied.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let matrix = nalgebra::DMatrix::from_row_slice(2, 2, &[1, 2, 3, 4]);
    /// let a = Tensor::from_nalgebra(&ctx, matrix)?;
    /// assert_eq!(a.to_vec()?, [1, 2, 3, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn from_nalgebra(ctx: &Context, matrix: DMatrix<T>) -> Result<Self> {
        // SAFETY: a `DMatrix` owns its elements alone.
        unsafe { Self::adopt_host(ctx, matrix, true, |m| locate(m.as_mut_ptr(), m)) }
    }

    /// Lends a column-major CPU matrix, without a copy. Any other layout is an error, so lend the
    /// transpose of a row-major one, or use [`to_nalgebra`](Self::to_nalgebra).
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [[1, 2], [3, 4]])?.mt()?.as_nalgebra()?[(0, 1)], 3);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn as_nalgebra(&self) -> Result<DMatrixView<'_, T>> {
        let (shape, strides) = layout(self)?;
        // SAFETY: nothing writes to the elements while `self` is borrowed.
        let storage = unsafe { ViewStorage::from_raw_parts(self.host_ptr()?, shape, strides) };
        Ok(Matrix::from_data(storage))
    }

    /// Copies a matrix from any device.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [[1, 2], [3, 4]])?.to_nalgebra()?[(0, 1)], 2);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn to_nalgebra(&self) -> Result<DMatrix<T>> {
        let [rows, columns] = self.dims()?;
        Ok(DMatrix::from_vec(rows, columns, self.mt()?.to_vec()?))
    }
}

write_methods!(
    impl<T: Element> Writable<T> {
        /// As [`as_nalgebra`](Tensor::as_nalgebra), for writing. With the `nalgebra` feature.
        ///
        /// ```
        /// # use rushlight::*; let ctx = Context::cpu()?;
        /// let mut a = Tensor::new(&ctx, [[1, 2], [3, 4]])?;
        /// a.view_mut()?.mt()?.as_nalgebra_mut()?.swap_columns(0, 1);
        /// assert_eq!(a.to_vec()?, [3, 4, 1, 2]);
        /// # Ok::<(), Error>(())
        /// ```
        pub fn as_nalgebra_mut(&mut self) -> Result<DMatrixViewMut<'_, T>> {
            // Checked first, so that the outcome does not depend on whether the memory is shared.
            layout(self)?;
            self.require_untracked()?;
            let t = self.writable_with(|t| t.mt()?.contiguous()?.mt())?;
            let (shape, strides) = layout(t)?;
            // SAFETY: the elements are distinct, and ours alone while `self` is borrowed.
            let storage = unsafe { ViewStorageMut::from_raw_parts(t.host_ptr()?, shape, strides) };
            Ok(Matrix::from_data(storage))
        }
    }
);

impl<'a, T: Element> TensorView<'a, T> {
    /// Borrows any matrix or view, without a copy. With the `nalgebra` feature.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let matrix = nalgebra::Matrix2::new(1, 2, 3, 4);
    /// assert_eq!(TensorView::from_nalgebra(&ctx, &matrix)?.to_vec()?, [1, 2, 3, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn from_nalgebra<R: Dim, C: Dim, S: Storage<T, R, C>>(
        ctx: &Context,
        matrix: &'a Matrix<T, R, C, S>,
    ) -> Result<Self> {
        // SAFETY: the matrix is borrowed for `'a`.
        unsafe { Self::from_memory(ctx, &locate(matrix.as_ptr(), matrix)?) }
    }
}

impl<'a, T: Element> TensorMut<'a, T> {
    /// Borrows any matrix or view for writing, without a copy. With the `nalgebra` feature.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let mut matrix = nalgebra::Matrix2::new(1, 2, 3, 4);
    /// TensorMut::from_nalgebra(&ctx, &mut matrix)?.slice(0)?.fill(0)?;
    /// assert_eq!(matrix, nalgebra::Matrix2::new(0, 0, 3, 4));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn from_nalgebra<R: Dim, C: Dim, S: StorageMut<T, R, C>>(
        ctx: &Context,
        matrix: &'a mut Matrix<T, R, C, S>,
    ) -> Result<Self> {
        // SAFETY: the matrix is borrowed exclusively for `'a`.
        unsafe { Self::from_memory(ctx, &locate(matrix.as_mut_ptr(), matrix)?) }
    }
}

fn locate<T: Element, R: Dim, C: Dim, S: RawStorage<T, R, C>>(
    data: *const T,
    matrix: &Matrix<T, R, C, S>,
) -> Result<Memory<T>> {
    let (down, across) = matrix.strides();
    Memory::strided(data, &[matrix.nrows(), matrix.ncols()], &[down as isize, across as isize])
}

/// The shape and the strides. nalgebra's types allow any step down a column, but unless it is 1 its
/// products, and for 0 its iterators, run out of bounds.
fn layout<T: Element>(t: &Tensor<T>) -> Result<((Dyn, Dyn), (U1, Dyn))> {
    let ([rows, columns], strides) = (t.dims()?, t.strides());
    let is_column_major = strides[0] == 1 || rows == 1 || t.is_empty();
    match usize::try_from(strides[1]) {
        Ok(across) if is_column_major => Ok(((Dyn(rows), Dyn(columns)), (U1, Dyn(across)))),
        _ => {
            let message = format!(
                "strides {strides:?} are not column-major, as nalgebra needs; lend the transpose \
                 of a row-major matrix, or copy with `to_nalgebra`"
            );
            Err(Error::new(ErrorKind::Unsupported, message))
        }
    }
}
