//! The tensor itself: ownership, and properties.

use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::{fmt, slice};

use crate::element::dtype_name;
use crate::error::borrow_text;
use crate::{Context, DType, Dims, Element, Error, ErrorKind, Result, sys};

/// An array of `T` with any number of dimensions, on one device.
///
/// A tensor is a value. [`clone`](Clone::clone) and views such as [`transpose`](Self::transpose)
/// share its memory and cost no copy. A write needs `&mut`, and first copies the elements if they
/// are shared, as [`Arc::make_mut`](std::sync::Arc::make_mut) does. So no write ever shows in
/// another tensor. To write into part of a tensor, take its [`view_mut`](Self::view_mut).
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// let mut a = Tensor::new(&ctx, [[1, 2], [3, 4]])?;
/// let row = a.slice(0)?;
/// a.view_mut()?.slice((.., 1))?.fill(0)?;
/// assert_eq!(a.to_vec()?, [1, 0, 3, 0]);
/// assert_eq!(row.to_vec()?, [1, 2]);
/// # Ok::<(), Error>(())
/// ```
pub struct Tensor<T> {
    /// One reference to a C tensor of type `T`. Nothing writes to its elements while it can be
    /// reached by `&`.
    handle: NonNull<sys::rush_tensor>,
    context: Context,
    /// It is inside a `TensorView` or `TensorMut`, so its memory may change or vanish when that
    /// borrow ends. Whatever would keep a reference to the memory must copy it instead.
    borrowed: bool,
    /// It was copied for a write during a pause. A tape that tracks it does so only to refuse a
    /// gradient through it, so watching it starts afresh.
    pub(crate) overwritten: bool,
    element: PhantomData<T>,
}

// SAFETY: a C tensor may be released on any thread, and is used only under its context's lock.
unsafe impl<T: Element> Send for Tensor<T> {}
// SAFETY: any number of threads may read a C tensor, and a write needs `&mut` and sole ownership.
unsafe impl<T: Element> Sync for Tensor<T> {}

impl<T> Drop for Tensor<T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the reference is ours. The memory is not reused before queued work is done.
        unsafe { sys::rush_tensor_release(self.handle.as_ptr()) }
    }
}

impl<T: Element> Clone for Tensor<T> {
    /// Shares the memory. Only the tensor inside a [`TensorView`](crate::TensorView) or a
    /// [`TensorMut`](crate::TensorMut) is copied, and this panics if that fails.
    fn clone(&self) -> Self {
        self.to(&self.context).expect("cloning a borrowed tensor")
    }
}

/// Ownership.
impl<T: Element> Tensor<T> {
    /// # Safety
    ///
    /// `handle` is a reference that the caller owns, to a tensor of `T` that `context` can use.
    #[inline]
    pub(crate) unsafe fn from_handle(context: &Context, handle: *mut sys::rush_tensor) -> Self {
        // SAFETY: the caller's promise.
        let handle = unsafe {
            debug_assert_eq!(sys::rush_tensor_dtype(handle), T::DTYPE as i32);
            NonNull::new_unchecked(handle)
        };
        let context = context.clone();
        Self { handle, context, borrowed: false, overwritten: false, element: PhantomData }
    }

    /// Takes a reference of its own to `handle`, if that is a tensor of `T`.
    ///
    /// # Safety
    ///
    /// `handle` is live, `context` can use it, and nothing will write to it while it is shared.
    pub(crate) unsafe fn retain_typed(
        context: &Context,
        handle: *mut sys::rush_tensor,
        name: impl fmt::Debug,
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        let dtype = unsafe { sys::rush_tensor_dtype(handle) };
        if dtype != T::DTYPE as i32 {
            let message = format!("{name:?} is {}, not {}", dtype_name(dtype), T::DTYPE);
            return Err(Error::new(ErrorKind::DType, message));
        }
        // SAFETY: the same, and retaining gives us a reference.
        Ok(unsafe { Self::from_handle(context, sys::rush_tensor_retain(handle)) })
    }

    /// The C tensor itself: for its properties, a view, or a write.
    #[inline]
    pub(crate) fn handle(&self) -> *mut sys::rush_tensor {
        self.handle.as_ptr()
    }

    /// Another reference, for a context that can use it. If this tensor is borrowed, the result
    /// must not outlive the borrow.
    pub(crate) fn share(&self, context: &Context) -> Self {
        // SAFETY: the handle is live, and retaining gives us a reference.
        unsafe { Self::from_handle(context, sys::rush_tensor_retain(self.handle())) }
    }

    pub(crate) fn is_borrowed(&self) -> bool {
        self.borrowed
    }

    pub(crate) fn into_borrowed(mut self) -> Self {
        self.borrowed = true;
        self
    }

    /// Makes `view`, which shares this tensor's memory, fit to outlive it.
    #[inline]
    pub(crate) fn outliving(&self, view: Self) -> Result<Self> {
        if self.borrowed { view.contiguous() } else { Ok(view) }
    }

    /// The tensor, ready to be written until the borrow ends.
    #[inline]
    pub(crate) fn writable(&mut self) -> Result<&Self> {
        self.writable_with(Self::contiguous)
    }

    /// The same, where `copy` chooses the layout. Its result must share no memory.
    #[inline]
    pub(crate) fn writable_with(&mut self, copy: fn(&Self) -> Result<Self>) -> Result<&Self> {
        if !self.is_unique() || self.is_read_only() {
            *self = self.context.unpaused(|| copy(self))?;
            self.overwritten = true;
        }
        self.overwritten = self.overwritten && self.context.is_paused();
        Ok(self)
    }

    pub(crate) fn is_read_only(&self) -> bool {
        // SAFETY: the handle is live.
        unsafe { sys::rush_tensor_is_read_only(self.handle()) != 0 }
    }

    /// Whether no other tensor shares this one's memory. If one does, a write copies first.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::<f32>::zeros(&ctx, [2, 3])?;
    /// let transposed = a.mt()?;
    /// assert!(!a.is_unique());
    /// drop(transposed);
    /// assert!(a.is_unique());
    /// # Ok::<(), Error>(())
    /// ```
    #[inline]
    pub fn is_unique(&self) -> bool {
        // SAFETY: the handle is live.
        !self.borrowed && unsafe { sys::rush_tensor_is_unique(self.handle()) != 0 }
    }

    /// A dense, row-major copy. It always copies.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::<f32>::zeros(&ctx, [2, 3])?.mt()?;
    /// assert!(!a.is_contiguous() && a.contiguous()?.is_contiguous());
    /// # Ok::<(), Error>(())
    /// ```
    pub fn contiguous(&self) -> Result<Self> {
        make!(self.context(), rush_contiguous(self.handle()))
    }

    /// The same values on another context. From one CPU context to another the memory is shared,
    /// and otherwise it is copied, after the work that is queued on it.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let device = Context::new("auto")?;
    /// let there = Tensor::new(&ctx, [1.0, 2.0])?.to(&device)?;
    /// assert_eq!(there.context(), &device);
    /// assert_eq!(there.to(&ctx)?.as_slice(), Some(&[1.0, 2.0][..]));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn to(&self, context: &Context) -> Result<Self> {
        if *context == self.context || (context.is_cpu() && self.context.is_cpu()) {
            return self.outliving(self.share(context));
        }
        if self.context.is_cpu() {
            return make!(context, rush_transfer(ptr::null_mut(), self.handle()));
        }
        let (to, from) = context.lock_with(&self.context);
        let mut out = ptr::null_mut();
        // SAFETY: both contexts are locked, and on success the result is ours.
        unsafe {
            let status = sys::rush_transfer(to.raw(), from.raw(), self.handle(), &mut out);
            to.check(status).map(|()| Self::from_handle(context, out))
        }
    }
}

/// Properties.
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// let a = Tensor::<f32>::zeros(&ctx, [2, 3])?;
/// assert_eq!((a.rank(), a.len(), a.dtype(), a.device()), (2, 6, DType::F32, "cpu"));
/// assert_eq!(a.shape(), [2, 3]);
/// assert_eq!(a.flip(0)?.strides(), [-3, 1]);
/// # Ok::<(), Error>(())
/// ```
impl<T: Element> Tensor<T> {
    /// The context that runs operations on this tensor.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// `"cpu"` or `"cuda:N"`.
    pub fn device(&self) -> &str {
        // SAFETY: the name lasts as long as the tensor.
        unsafe { borrow_text(sys::rush_tensor_device(self.handle())) }
    }

    /// The element type as a value.
    pub fn dtype(&self) -> DType {
        T::DTYPE
    }

    /// The number of dimensions.
    pub fn rank(&self) -> usize {
        // SAFETY: the handle is live.
        unsafe { sys::rush_tensor_rank(self.handle()) as usize }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        // SAFETY: the handle is live.
        unsafe { sys::rush_tensor_count(self.handle()) as usize }
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The size of each dimension.
    pub fn shape(&self) -> Dims<usize> {
        // SAFETY: the array has one entry a dimension, and lasts as long as the tensor.
        let sizes =
            unsafe { slice::from_raw_parts(sys::rush_tensor_shape(self.handle()), self.rank()) };
        Dims::convert(sizes, |size| size as usize).expect("a tensor's rank is valid")
    }

    /// The step of each dimension, in elements. It may be negative, or zero.
    pub fn strides(&self) -> Dims<isize> {
        // SAFETY: as in `shape`.
        let steps =
            unsafe { slice::from_raw_parts(sys::rush_tensor_strides(self.handle()), self.rank()) };
        Dims::convert(steps, |step| step as isize).expect("a tensor's rank is valid")
    }

    /// The shape as an array, or an error if the rank is not its length.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let [rows, columns] = Tensor::<f32>::zeros(&ctx, [2, 3])?.dims()?;
    /// assert_eq!((rows, columns), (2, 3));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn dims<const RANK: usize>(&self) -> Result<[usize; RANK]> {
        let shape = self.shape();
        (*shape).try_into().map_err(|_| {
            let message = format!("the tensor has shape {shape:?}, but must have rank {RANK}");
            Error::new(ErrorKind::Shape, message)
        })
    }

    /// Whether the elements lie densely in row-major order.
    pub fn is_contiguous(&self) -> bool {
        // SAFETY: the handle is live.
        unsafe { sys::rush_tensor_is_contiguous(self.handle()) != 0 }
    }

    /// The address, on the tensor's device, of the element at index zero, for reading. On a GPU,
    /// use it on [`Context::cuda_stream`] or after [`Context::synchronize`].
    pub fn as_ptr(&self) -> *const T {
        // SAFETY: the handle is live.
        unsafe { sys::rush_tensor_data(self.handle()).cast() }
    }
}
