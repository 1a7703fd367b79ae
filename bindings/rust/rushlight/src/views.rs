//! Tensors that share another's memory.

use crate::axes::c_list;
use crate::dims::{c_count, c_shape};
use crate::{
    Axes, Dims, Element, Error, ErrorKind, INFER, Index, Indices, Result, Tensor, TensorMut,
    TensorView,
};

/// Makes each function a method of all three tensor types. The function's result shares the memory
/// of `t`, and each method sees to it that a borrow of that memory is not outlived.
macro_rules! view_methods {
    ($(
        $(#[$attribute:meta])*
        fn $name:ident($t:ident: &Tensor<T> $(, $parameter:ident: $type:ty)* $(,)?) $body:block
    )+) => {
        $(fn $name<T: Element>($t: &Tensor<T> $(, $parameter: $type)*) -> Result<Tensor<T>> $body)+

        /// Views, which share the tensor's memory.
        impl<T: Element> Tensor<T> {$(
            $(#[$attribute])*
            pub fn $name(&self $(, $parameter: $type)*) -> Result<Self> {
                self.outliving($name(self $(, $parameter)*)?)
            }
        )+}

        impl<T: Element> TensorView<'_, T> {$(
            #[doc = concat!("[`Tensor::", stringify!($name), "`], within the same borrow.")]
            pub fn $name(&self $(, $parameter: $type)*) -> Result<Self> {
                $name(self $(, $parameter)*).map(Self::new)
            }
        )+}

        impl<T: Element> TensorMut<'_, T> {$(
            #[doc = concat!("[`Tensor::", stringify!($name), "`], taking over the borrow.")]
            pub fn $name(self $(, $parameter: $type)*) -> Result<Self> {
                $name(&self $(, $parameter)*).map(Self::new)
            }
        )+}
    };
}

view_methods!(
    /// Part of the tensor, given by an [`Index`] for each of its first axes.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::arange(&ctx, 0, 12, 1)?.reshape([3, 4])?;
    /// assert_eq!(a.slice((1.., -1))?.to_vec()?, [7, 11]);
    /// assert_eq!(a.slice((0, step(.., -2)))?.to_vec()?, [3, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("select", "narrow", "index"))]
    fn slice(t: &Tensor<T>, indices: impl Indices) {
        let mut view = t.share(t.context());
        let mut axis = 0;
        for index in indices.into_list().as_ref() {
            view = index.view(&view, axis)?;
            axis += i32::from(index.keeps_axis());
        }
        Ok(view)
    }

    /// Part of the tensor along one axis.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::<f32>::zeros(&ctx, [2, 3, 4])?;
    /// assert_eq!(a.slice_axis(-1, ..2)?.shape(), [2, 3, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    fn slice_axis(t: &Tensor<T>, axis: i32, index: impl Into<Index>) {
        index.into().view(t, axis)
    }

    /// As [`reshape`](Self::reshape), but an error where that would copy.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::<f32>::zeros(&ctx, [2, 3])?;
    /// assert!(a.reshape_view([6]).is_ok() && a.mt()?.reshape_view([6]).is_err());
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias = "view")]
    fn reshape_view(t: &Tensor<T>, shape: impl AsRef<[usize]>) {
        let shape = inferring_shape(shape.as_ref())?;
        make!(t.context(), rush_view(t.handle(), shape.c_rank(), shape.as_ptr()))
    }

    /// Exchanges two axes.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::<f32>::zeros(&ctx, [2, 3, 4])?.transpose(0, 2)?.shape(), [4, 3, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    fn transpose(t: &Tensor<T>, first: i32, second: i32) {
        make!(t.context(), rush_transpose(t.handle(), first, second))
    }

    /// Transposes each matrix: exchanges the last two axes.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::<f32>::zeros(&ctx, [2, 3, 4])?.mt()?.shape(), [2, 4, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("t", "matrix_transpose"))]
    fn mt(t: &Tensor<T>) {
        transpose(t, -2, -1)
    }

    /// Reorders the axes, so that axis `i` of the result is axis `axes[i]`.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::<f32>::zeros(&ctx, [2, 3, 4])?.permute([1, 2, 0])?.shape(), [3, 4, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    fn permute(t: &Tensor<T>, axes: impl AsRef<[i32]>) {
        let axes = axes.as_ref();
        make!(t.context(), rush_permute(t.handle(), c_count(axes.len()), axes.as_ptr()))
    }

    /// Reverses the given axes.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [[1, 2], [3, 4]])?.flip(1)?.to_vec()?, [2, 1, 4, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    fn flip(t: &Tensor<T>, axes: impl Axes) {
        let (count, axes) = c_list(axes.list());
        make!(t.context(), rush_flip(t.handle(), count, axes))
    }

    /// Removes the given axes, which must have size 1. With `..`, all those of size 1.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::<f32>::zeros(&ctx, [1, 3, 1])?.squeeze(..)?.shape(), [3]);
    /// # Ok::<(), Error>(())
    /// ```
    fn squeeze(t: &Tensor<T>, axes: impl Axes) {
        let (count, axes) = c_list(axes.list());
        make!(t.context(), rush_squeeze(t.handle(), count, axes))
    }

    /// Adds an axis of size 1, which is axis `axis` of the result.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::<f32>::zeros(&ctx, [3])?.unsqueeze(-1)?.shape(), [3, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    fn unsqueeze(t: &Tensor<T>, axis: i32) {
        make!(t.context(), rush_unsqueeze(t.handle(), axis))
    }

    /// Repeats the tensor to a shape, by NumPy's broadcasting rules.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [1, 2])?.broadcast_to([2, 2])?.to_vec()?, [1, 2, 1, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    fn broadcast_to(t: &Tensor<T>, shape: impl AsRef<[usize]>) {
        let shape = c_shape(shape.as_ref())?;
        make!(t.context(), rush_broadcast_to(t.handle(), shape.c_rank(), shape.as_ptr()))
    }

    /// The elements `[i, i + offset]` of each matrix.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [[1, 2], [3, 4]])?.diagonal(0)?.to_vec()?, [1, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    fn diagonal(t: &Tensor<T>, offset: isize) {
        diagonal_of(t, offset, -2, -1)
    }

    /// The elements at `i` along `first` and `i + offset` along `second`, as the last axis.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::<f32>::zeros(&ctx, [3, 3, 5])?;
    /// assert_eq!(a.diagonal_of(1, 0, 1)?.shape(), [5, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    fn diagonal_of(t: &Tensor<T>, offset: isize, first: i32, second: i32) {
        make!(t.context(), rush_diagonal(t.handle(), offset as i64, first, second))
    }
);

impl<T: Element> Tensor<T> {
    /// The elements, in row-major order, in a new shape, of which one size may be [`INFER`]. It is
    /// a view where the strides allow one, and a copy otherwise.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::<f32>::zeros(&ctx, [2, 6])?;
    /// assert_eq!(a.reshape([INFER, 3])?.shape(), [4, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn reshape(&self, shape: impl AsRef<[usize]>) -> Result<Self> {
        let shape = inferring_shape(shape.as_ref())?;
        self.outliving(make!(
            self.context(),
            rush_reshape(self.handle(), shape.c_rank(), shape.as_ptr())
        )?)
    }

    /// Joins all axes from `first` on into one, as [`reshape`](Self::reshape) would.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::<f32>::zeros(&ctx, [2, 3, 4])?;
    /// assert_eq!(a.flatten(1)?.shape(), [2, 12]);
    /// assert_eq!(a.flatten(-3)?.shape(), [24]);
    /// assert!(a.flatten(-4).is_err() && a.flatten(3).is_err());
    /// assert_eq!(a.sum(..)?.flatten(0)?.shape(), [1]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn flatten(&self, first: i32) -> Result<Self> {
        let shape = self.shape();
        let rank = shape.c_rank().max(1); // As in PyTorch, a scalar becomes a vector.
        if !(-rank..rank).contains(&first) {
            let message = format!("axis {first} is outside shape {shape:?}");
            return Err(Error::new(ErrorKind::Shape, message));
        }
        let (kept, joined) = shape.split_at(first.rem_euclid(rank) as usize);
        let size = joined.iter().fold(1usize, |size, &next| size.saturating_mul(next));
        self.reshape([kept, &[size]].concat())
    }
}

fn inferring_shape(shape: &[usize]) -> Result<Dims<i64>> {
    Dims::convert(shape, |size| if size == INFER { -1 } else { crate::dims::c_size(size) })
}
