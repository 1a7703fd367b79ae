//! Named tensors, and the files that hold them.

use std::ffi::CString;
use std::path::Path;
use std::{fmt, ptr};

use crate::element::dtype_name;
use crate::error::{borrow_text, c_text};
use crate::{Context, DType, Element, Error, ErrorKind, Result, Tensor, sys};

/// Named tensors of any types, in order, and metadata: what a safetensors, npy, npz or PyTorch file
/// holds. `docs/files.md` in the repository describes the formats.
///
/// Like a [`Tensor`], it is a value: no write to it shows in a tensor that was put in or taken out.
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// let mut weights = Dict::new(&ctx)?;
/// weights.insert("fc.bias", &Tensor::new(&ctx, [1.0f32, 2.0])?)?;
/// let bytes = weights.to_bytes(&SaveOptions::default())?;
/// let again = Dict::from_bytes(&ctx, &bytes, &LoadOptions::default().prefix("fc."))?;
/// assert_eq!(again.get::<f32>("bias")?.to_vec()?, [1.0, 2.0]);
/// # Ok::<(), Error>(())
/// ```
pub struct Dict {
    raw: *mut sys::rush_dict,
    context: Context,
}

// SAFETY: a C dict may be released on any thread, and its tensors are used under the context's lock.
unsafe impl Send for Dict {}
// SAFETY: any number of threads may read a C dict, and a change needs `&mut`.
unsafe impl Sync for Dict {}

impl Drop for Dict {
    fn drop(&mut self) {
        // SAFETY: this is the only owner.
        unsafe { sys::rush_dict_release(self.raw) }
    }
}

/// Options of [`Dict::load_with`] and [`Dict::from_bytes`].
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    prefix: String,
    skip_unsupported: bool,
}

impl LoadOptions {
    /// Loads only the tensors whose names begin with this, and removes it from their names.
    pub fn prefix(self, prefix: &str) -> Self {
        Self { prefix: prefix.into(), ..self }
    }

    /// Leaves out arrays that no tensor can hold, such as sparse ones, in place of failing.
    pub fn skip_unsupported(self, skip_unsupported: bool) -> Self {
        Self { skip_unsupported, ..self }
    }
}

/// A format to write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(i32)]
pub enum FileFormat {
    /// By the end of the path: `.safetensors`, `.npy`, `.npz`, `.pt` or `.pth`. In memory, safetensors.
    #[default]
    Auto = sys::RUSH_FILE_AUTO,
    /// The only format that keeps metadata.
    Safetensors = sys::RUSH_FILE_SAFETENSORS,
    /// Exactly one tensor, without its name.
    Npy = sys::RUSH_FILE_NPY,
    /// As `numpy.savez` writes.
    Npz = sys::RUSH_FILE_NPZ,
    /// As `torch.save` writes a `state_dict`.
    PyTorch = sys::RUSH_FILE_PYTORCH,
}

/// Options of [`Dict::save_with`] and [`Dict::to_bytes`].
#[derive(Clone, Copy, Debug, Default)]
pub struct SaveOptions {
    format: FileFormat,
    compress: bool,
}

impl SaveOptions {
    /// The format, whatever the path ends in.
    pub fn format(self, format: FileFormat) -> Self {
        Self { format, ..self }
    }

    /// Compresses, which only npz can. It needs zlib at run time.
    pub fn compress(self, compress: bool) -> Self {
        Self { compress, ..self }
    }

    fn raw(&self) -> sys::rush_save_options {
        sys::rush_save_options {
            size: size_of::<sys::rush_save_options>(),
            format: self.format as i32,
            compress: self.compress.into(),
        }
    }
}

/// Options of [`Dict::copy_from`].
#[derive(Clone, Debug, Default)]
pub struct DictCopyOptions {
    prefix: String,
    allow_missing: bool,
    allow_unexpected: bool,
    cast: bool,
}

impl DictCopyOptions {
    /// Text, such as `"model."`, before each name in the source. Names without it are ignored.
    pub fn prefix(self, prefix: &str) -> Self {
        Self { prefix: prefix.into(), ..self }
    }

    /// A tensor that the source lacks keeps its values.
    pub fn allow_missing(self, allow_missing: bool) -> Self {
        Self { allow_missing, ..self }
    }

    /// A tensor that only the source has is ignored.
    pub fn allow_unexpected(self, allow_unexpected: bool) -> Self {
        Self { allow_unexpected, ..self }
    }

    /// Types may differ, and values are converted.
    pub fn cast(self, cast: bool) -> Self {
        Self { cast, ..self }
    }
}

fn c_path(path: &Path) -> Result<CString> {
    CString::new(path.as_os_str().as_encoded_bytes())
        .map_err(|_| Error::new(ErrorKind::Argument, "path holds a NUL"))
}

/// Takes a reference of its own to `raw`, if that is a tensor of `T`.
///
/// # Safety
///
/// `raw` is live, `context` can use it, and nothing will write to it while it is shared.
unsafe fn typed<T: Element>(
    context: &Context,
    raw: *mut sys::rush_tensor,
    name: impl fmt::Debug,
) -> Result<Tensor<T>> {
    // SAFETY: the caller's promise.
    let dtype = unsafe { sys::rush_tensor_dtype(raw) };
    if dtype != T::DTYPE as i32 {
        let message = format!("{name:?} is {}, not {}", dtype_name(dtype), T::DTYPE);
        return Err(Error::new(ErrorKind::DType, message));
    }
    // SAFETY: the same, and retaining gives us a reference.
    Ok(unsafe { Tensor::from_handle(context, sys::rush_tensor_retain(raw)) })
}

impl Dict {
    /// An empty dict, for tensors on the device of `ctx`.
    pub fn new(ctx: &Context) -> Result<Self> {
        let mut raw = ptr::null_mut();
        call!(ctx, rush_dict_new(&mut raw))?;
        Ok(Self { raw, context: ctx.clone() })
    }

    /// Reads a file onto the device of `ctx`. Its content tells the format, and none of it is run.
    pub fn load(ctx: &Context, path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(ctx, path, &LoadOptions::default())
    }

    /// [`load`](Self::load) with options.
    pub fn load_with(ctx: &Context, path: impl AsRef<Path>, options: &LoadOptions) -> Result<Self> {
        let path = c_path(path.as_ref())?;
        Self::read(ctx, options, |options, out| call!(ctx, rush_load(path.as_ptr(), options, out)))
    }

    /// The same from the bytes of a file.
    pub fn from_bytes(ctx: &Context, bytes: &[u8], options: &LoadOptions) -> Result<Self> {
        Self::read(ctx, options, |options, out| {
            call!(ctx, rush_load_memory(bytes.as_ptr().cast(), bytes.len(), options, out))
        })
    }

    fn read(
        ctx: &Context,
        options: &LoadOptions,
        load: impl FnOnce(&sys::rush_load_options, &mut *mut sys::rush_dict) -> Result<()>,
    ) -> Result<Self> {
        let prefix = c_text(&options.prefix, "prefix")?;
        let options = sys::rush_load_options {
            size: size_of::<sys::rush_load_options>(),
            prefix: prefix.as_ptr(),
            skip_unsupported: options.skip_unsupported.into(),
            reserved: 0,
        };
        let mut raw = ptr::null_mut();
        load(&options, &mut raw)?;
        Ok(Self { raw, context: ctx.clone() })
    }

    /// Writes a file of the format that the path ends in. A failure leaves any old file whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_with(path, &SaveOptions::default())
    }

    /// [`save`](Self::save) with options.
    pub fn save_with(&self, path: impl AsRef<Path>, options: &SaveOptions) -> Result<()> {
        let path = c_path(path.as_ref())?;
        call!(self.context, rush_save(self.raw, path.as_ptr(), &options.raw()))
    }

    /// The bytes of such a file.
    pub fn to_bytes(&self, options: &SaveOptions) -> Result<Vec<u8>> {
        let (options, mut length) = (options.raw(), 0);
        call!(self.context, rush_save_memory(self.raw, &options, ptr::null_mut(), 0, &mut length))?;
        let mut bytes = Vec::<u8>::new();
        bytes.try_reserve_exact(length).map_err(|_| {
            Error::new(ErrorKind::NoMemory, format!("out of memory for {length} bytes"))
        })?;
        let (data, capacity) = (bytes.as_mut_ptr().cast(), length);
        call!(self.context, rush_save_memory(self.raw, &options, data, capacity, &mut length))?;
        // SAFETY: the call wrote that many bytes.
        unsafe { bytes.set_len(length) };
        Ok(bytes)
    }

    /// The number of tensors.
    pub fn len(&self) -> usize {
        // SAFETY: the dict is live.
        unsafe { sys::rush_dict_count(self.raw) as usize }
    }

    /// Whether it has no tensors.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The names of the tensors, in order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        // SAFETY: the index is in range, and a name lasts as long as the dict.
        (0..self.len()).map(|i| unsafe { borrow_text(sys::rush_dict_name(self.raw, i as i64)) })
    }

    pub(crate) fn find(&self, name: &str) -> Option<*mut sys::rush_tensor> {
        let name = CString::new(name).ok()?;
        // SAFETY: the dict is live.
        Some(unsafe { sys::rush_dict_get(self.raw, name.as_ptr()) }).filter(|raw| !raw.is_null())
    }

    /// The element type of the tensor called `name`, if there is one.
    pub fn dtype(&self, name: &str) -> Option<DType> {
        use DType::*;
        // SAFETY: the dict keeps the tensor alive.
        let dtype = unsafe { sys::rush_tensor_dtype(self.find(name)?) };
        [Bool, U8, U16, U32, U64, I8, I16, I32, I64, F16, Bf16, F32, F64, C64, C128]
            .into_iter()
            .find(|&known| known as i32 == dtype)
    }

    /// The tensor called `name`, with no copy. It fails if there is none, or its type is not `T`.
    pub fn get<T: Element>(&self, name: &str) -> Result<Tensor<T>> {
        let missing = || Error::new(ErrorKind::Key, format!("no tensor is called {name:?}"));
        // SAFETY: the dict keeps it alive, and `copy_from` writes to no tensor that is shared.
        unsafe { typed(&self.context, self.find(name).ok_or_else(missing)?, name) }
    }

    /// Puts a tensor under `name`, in the place of any other. It moves to the dict's device.
    pub fn insert<T: Element>(&mut self, name: &str, tensor: &Tensor<T>) -> Result<()> {
        let tensor = tensor.to(&self.context)?;
        // SAFETY: `to` gives no borrowed tensor, and a write to a shared one copies it.
        unsafe { self.insert_handle(name, tensor.handle()) }
    }

    /// The keys and values of the metadata, in order. A checkpoint's strings are here.
    pub fn metadata(&self) -> impl Iterator<Item = (&str, &str)> {
        // SAFETY: the dict is live.
        let count = unsafe { sys::rush_dict_metadata_count(self.raw) };
        // SAFETY: the index is in range, and replacing a value needs `&mut`.
        (0..count).map(|i| unsafe {
            let key = sys::rush_dict_metadata_key(self.raw, i);
            (borrow_text(key), borrow_text(sys::rush_dict_metadata(self.raw, key)))
        })
    }

    /// Puts `value` under `key` in the metadata.
    pub fn set_metadata(&mut self, key: &str, value: &str) -> Result<()> {
        let (key, value) = (c_text(key, "key")?, c_text(value, "value")?);
        call!(self.context, rush_dict_set_metadata(self.raw, key.as_ptr(), value.as_ptr()))
    }

    /// Gives each tensor the values of its namesake in `source`, like PyTorch's `load_state_dict`.
    /// A mismatch changes no value, and its error names every missing, unexpected or misshapen key.
    pub fn copy_from(&mut self, source: &Dict, options: &DictCopyOptions) -> Result<()> {
        let prefix = c_text(&options.prefix, "prefix")?;
        self.make_writable()?;
        let options = sys::rush_dict_copy_options {
            size: size_of::<sys::rush_dict_copy_options>(),
            prefix: prefix.as_ptr(),
            allow_missing: options.allow_missing.into(),
            allow_unexpected: options.allow_unexpected.into(),
            cast: options.cast.into(),
            reserved: 0,
        };
        call!(self.context, rush_dict_copy(self.raw, source.raw, &options))
    }

    /// Copies each tensor that is shared, so that all may be written until the borrow ends.
    fn make_writable(&mut self) -> Result<()> {
        for i in 0..self.len() as i64 {
            // SAFETY: the index is in range. The copy is ours, until the dict has its own reference.
            unsafe {
                let (old, mut copy) = (sys::rush_dict_tensor(self.raw, i), ptr::null_mut());
                if sys::rush_tensor_is_unique(old) == 0 || sys::rush_tensor_is_read_only(old) != 0 {
                    let (ctx, name) = (self.context.lock(), sys::rush_dict_name(self.raw, i));
                    let mut status = sys::rush_contiguous(ctx.raw(), old, &mut copy);
                    if status == sys::RUSH_OK {
                        status = sys::rush_dict_set(ctx.raw(), self.raw, name, copy);
                    }
                    sys::rush_tensor_release(copy);
                    ctx.check(status)?;
                }
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// `tensor` is live, is not borrowed, and is not written while it is shared.
    pub(crate) unsafe fn insert_handle(
        &mut self,
        name: &str,
        tensor: *mut sys::rush_tensor,
    ) -> Result<()> {
        let name = c_text(name, "name")?;
        call!(self.context, rush_dict_set(self.raw, name.as_ptr(), tensor))
    }

    /// The context that its tensors belong to.
    pub fn context(&self) -> &Context {
        &self.context
    }
}

impl fmt::Debug for Dict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.names()).finish()
    }
}

/// Files.
impl<T: Element> Tensor<T> {
    /// Reads a file that holds exactly one tensor, of type `T`, as an npy file does.
    pub fn load(ctx: &Context, path: impl AsRef<Path>) -> Result<Self> {
        let (name, mut raw) = (c_path(path.as_ref())?, ptr::null_mut());
        call!(ctx, rush_load_tensor(name.as_ptr(), std::ptr::null(), &mut raw))?;
        // SAFETY: the tensor is new, and the reference is ours to release.
        unsafe {
            let tensor = typed(ctx, raw, name);
            sys::rush_tensor_release(raw);
            tensor
        }
    }

    /// Saves the tensor as [`Dict::save`] does. In a format with names, it is called `"tensor"`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = c_path(path.as_ref())?;
        call!(self.context(), rush_save_tensor(self.raw(), path.as_ptr(), ptr::null()))
    }
}
