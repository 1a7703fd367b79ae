//! Getting data in and out.

use std::ffi::c_void;
use std::{ptr, slice};

use crate::allocator::contain_panic;
use crate::dims::c_shape;
use crate::sealed::Sealed;
use crate::{Context, Dims, Element, Error, ErrorKind, Result, Tensor};

/// An element, or arrays of them nested to any depth: what [`Tensor::new`] takes.
pub trait Nested: Sealed {
    /// The innermost type.
    type Element: Element;

    #[doc(hidden)]
    fn append_shape(shape: &mut Vec<usize>);
}

impl<T: Element> Nested for T {
    type Element = T;

    fn append_shape(_: &mut Vec<usize>) {}
}

impl<A: Sealed, const N: usize> Sealed for [A; N] {}

impl<A: Nested, const N: usize> Nested for [A; N] {
    type Element = A::Element;

    fn append_shape(shape: &mut Vec<usize>) {
        shape.push(N);
        A::append_shape(shape);
    }
}

/// Where someone else's elements are.
pub(crate) struct Memory<T> {
    /// The element at index zero.
    data: *const T,
    shape: Dims<i64>,
    /// `None`: dense and row-major.
    strides: Option<Dims<i64>>,
}

type Release = (unsafe extern "C" fn(*mut c_void), *mut c_void);

impl<T: Element> Memory<T> {
    pub(crate) fn dense(data: *const T, length: usize, shape: &[usize]) -> Result<Self> {
        let count = shape.iter().try_fold(1usize, |count, &size| count.checked_mul(size));
        if count != Some(length) {
            let message = format!("data has {length} elements, which does not fit shape {shape:?}");
            return Err(Error::new(ErrorKind::Shape, message));
        }
        Ok(Self { data, shape: c_shape(shape)?, strides: None })
    }

    pub(crate) fn strided(data: *const T, shape: &[usize], strides: &[isize]) -> Result<Self> {
        if strides.len() != shape.len() {
            let message = format!("shape {shape:?} and strides {strides:?} differ in length");
            return Err(Error::new(ErrorKind::Shape, message));
        }
        Ok(Self {
            data,
            shape: c_shape(shape)?,
            strides: Some(Dims::convert(strides, |stride| stride as i64)?),
        })
    }

    /// # Safety
    ///
    /// The memory is on the context's device and holds valid elements. While a reference to the
    /// result is in use, nothing else writes to it, nor reads it if it is `writable`.
    pub(crate) unsafe fn wrap(
        &self,
        ctx: &Context,
        writable: bool,
        release: Option<Release>,
    ) -> Result<Tensor<T>> {
        let options = sized!(rush_wrap_options {
            strides: self.strides.as_deref().map_or(ptr::null(), <[_]>::as_ptr),
            release: release.map(|(function, _)| function),
            release_user: release.map_or(ptr::null_mut(), |(_, user)| user),
            read_only: (!writable).into(),
        });
        let (shape, data) = (&self.shape, self.data.cast_mut().cast());
        make!(ctx, rush_wrap(T::DTYPE as i32, shape.c_rank(), shape.as_ptr(), data, &options))
    }
}

/// Data in.
impl<T: Element> Tensor<T> {
    /// Copies a number, or nested arrays, whose lengths become the shape.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [[1, 2, 3], [4, 5, 6]])?.shape(), [2, 3]);
    /// assert_eq!(Tensor::new(&ctx, 0.5)?.rank(), 0);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn new<A: Nested<Element = T>>(ctx: &Context, values: A) -> Result<Self> {
        let mut shape = Vec::new();
        A::append_shape(&mut shape);
        let length = size_of::<A>() / size_of::<T>();
        // SAFETY: nested arrays hold their elements in row-major order, without padding.
        let data = unsafe { slice::from_raw_parts(ptr::from_ref(&values).cast(), length) };
        Self::from_slice(ctx, shape, data)
    }

    /// Copies row-major data.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::from_slice(&ctx, [2, 2], &[1, 2, 3, 4])?;
    /// assert_eq!(a.slice((1, 0))?.item()?, 3);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn from_slice(ctx: &Context, shape: impl AsRef<[usize]>, data: &[T]) -> Result<Self> {
        let shape = Memory::dense(data.as_ptr(), data.len(), shape.as_ref())?.shape;
        let (bytes, data) = (size_of_val(data), data.as_ptr().cast());
        make!(ctx, rush_from_host(T::DTYPE as i32, shape.c_rank(), shape.as_ptr(), data, bytes))
    }

    /// Takes over row-major data. On the CPU nothing is copied.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let data = vec![1.0f32; 6];
    /// let address = data.as_ptr();
    /// assert_eq!(Tensor::from_vec(&ctx, [2, 3], data)?.as_ptr(), address);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn from_vec(ctx: &Context, shape: impl AsRef<[usize]>, data: Vec<T>) -> Result<Self> {
        let locate =
            |data: &mut Vec<T>| Memory::dense(data.as_mut_ptr(), data.len(), shape.as_ref());
        // SAFETY: a `Vec` owns its elements alone.
        unsafe { Self::adopt_host(ctx, data, true, locate) }
    }

    /// Keeps `owner`, such as an `Arc<[T]>` or a mapped file, and reads row-major data from it. On
    /// the CPU nothing is copied until a write. It is dropped with the last tensor that uses it,
    /// which may be inside a call, so its `Drop` must not use the context.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let weights: std::sync::Arc<[f32]> = [1.0, 2.0].into();
    /// let mut a = Tensor::from_owner(&ctx, [2], weights.clone())?;
    /// assert_eq!(a.as_ptr(), weights.as_ptr());
    /// a.fill(0.0)?;
    /// assert_eq!(*weights, [1.0, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn from_owner<O>(ctx: &Context, shape: impl AsRef<[usize]>, owner: O) -> Result<Self>
    where
        O: AsRef<[T]> + Send + 'static,
    {
        let locate = |owner: &mut O| {
            let data = (*owner).as_ref();
            Memory::dense(data.as_ptr(), data.len(), shape.as_ref())
        };
        // SAFETY: the slice stays valid while the owner is neither moved nor used.
        unsafe { Self::adopt_host(ctx, owner, false, locate) }
    }

    /// A tensor over memory on the context's device, such as another library's GPU buffer. `data`
    /// is the element at index zero, and `strides` count elements. `owner` is dropped once the last
    /// tensor that uses the memory is gone and the work queued on it is done.
    ///
    /// # Safety
    ///
    /// Until `owner` is dropped, every element that `shape` and `strides` reach is a valid `T` that
    /// may be read and written, and only Rushlight uses it. On a GPU, earlier writes are finished
    /// or are queued on the context's stream.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let mut data = vec![1, 2, 3, 4];
    /// let a = unsafe { Tensor::from_raw_parts(&ctx, data.as_mut_ptr(), &[2, 2], &[1, 2], data)? };
    /// assert_eq!(a.to_vec()?, [1, 3, 2, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    pub unsafe fn from_raw_parts(
        ctx: &Context,
        data: *mut T,
        shape: &[usize],
        strides: &[isize],
        owner: impl Send + 'static,
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Self::adopt(ctx, owner, true, |_| Memory::strided(data, shape, strides)) }
    }

    /// As [`Self::adopt`], for host memory, which is copied if the context is on a GPU.
    pub(crate) unsafe fn adopt_host<O: Send + 'static>(
        ctx: &Context,
        owner: O,
        writable: bool,
        locate: impl FnOnce(&mut O) -> Result<Memory<T>>,
    ) -> Result<Self> {
        let host = if ctx.is_cpu() { ctx } else { &Context::cpu()? };
        // SAFETY: the caller's promise.
        unsafe { Self::adopt(host, owner, writable, locate) }?.to(ctx)
    }

    /// # Safety
    ///
    /// What `locate` gives suits [`Memory::wrap`] for as long as the owner is left alone.
    unsafe fn adopt<O: Send + 'static>(
        ctx: &Context,
        owner: O,
        writable: bool,
        locate: impl FnOnce(&mut O) -> Result<Memory<T>>,
    ) -> Result<Self> {
        unsafe extern "C" fn release<O>(owner: *mut c_void) {
            // SAFETY: it is the box made below, and this runs once.
            contain_panic(|| drop(unsafe { Box::from_raw(owner.cast::<O>()) }));
        }

        // Boxed first, because the elements may be inside the owner.
        let owner = Box::into_raw(Box::new(owner));
        // SAFETY: the caller's promise. The box passes to C only on success.
        unsafe {
            locate(&mut *owner)
                .and_then(|memory| memory.wrap(ctx, writable, Some((release::<O>, owner.cast()))))
                .inspect_err(|_| drop(Box::from_raw(owner)))
        }
    }
}

/// Data out. On a GPU these wait for queued work, and report any fault that it met.
impl<T: Element> Tensor<T> {
    /// Copies the elements to the host, in row-major order.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [[1, 2], [3, 4]])?.mt()?.to_vec()?, [1, 3, 2, 4]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let length = self.len();
        let mut values = Vec::<T>::new();
        // A broadcast view can have far more elements than there is memory.
        values.try_reserve_exact(length).map_err(|_| {
            let message = format!("out of memory: no room for {length} elements on the host");
            Error::new(ErrorKind::NoMemory, message)
        })?;
        let (data, bytes) = (values.as_mut_ptr().cast(), length * size_of::<T>());
        call!(self.context(), rush_to_host(self.handle(), data, bytes))?;
        // SAFETY: the call wrote every element.
        unsafe { values.set_len(length) };
        Ok(values)
    }

    /// Copies the elements, in row-major order, into a slice of the same length.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let mut values = [0; 2];
    /// Tensor::new(&ctx, [5, 6])?.copy_to_slice(&mut values)?;
    /// assert_eq!(values, [5, 6]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn copy_to_slice(&self, values: &mut [T]) -> Result<()> {
        let bytes = size_of_val(values);
        call!(self.context(), rush_to_host(self.handle(), values.as_mut_ptr().cast(), bytes))
    }

    /// The value of a tensor that has exactly one element.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// assert_eq!(Tensor::new(&ctx, [1.5f64, 2.0])?.sum(..)?.item()?, 3.5);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn item(&self) -> Result<T> {
        if self.len() != 1 {
            let shape = self.shape();
            let message = format!("the tensor has shape {shape:?}, but must have one element");
            return Err(Error::new(ErrorKind::Shape, message));
        }
        let mut value = T::default();
        self.copy_to_slice(slice::from_mut(&mut value))?;
        Ok(value)
    }

    /// The elements without a copy, if the tensor is on the CPU and contiguous.
    ///
    /// ```
    /// # use rushlight::*; let ctx = Context::cpu()?;
    /// let a = Tensor::new(&ctx, [[1, 2], [3, 4]])?;
    /// assert_eq!(a.as_slice(), Some(&[1, 2, 3, 4][..]));
    /// assert_eq!(a.mt()?.as_slice(), None);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn as_slice(&self) -> Option<&[T]> {
        let data = self.host_ptr().ok().filter(|_| self.is_contiguous())?;
        // SAFETY: the elements are dense, and nothing writes to them while `self` is borrowed.
        Some(unsafe { slice::from_raw_parts(data, self.len()) })
    }

    /// The element at index zero, if it is on the host. Never null, as Rust's views require.
    pub(crate) fn host_ptr(&self) -> Result<*mut T> {
        if !self.context().is_cpu() {
            let message = format!("the tensor is on {}, but must be on the CPU", self.device());
            return Err(Error::new(ErrorKind::WrongDevice, message));
        }
        Ok(if self.is_empty() { ptr::dangling_mut() } else { self.as_ptr().cast_mut() })
    }
}
