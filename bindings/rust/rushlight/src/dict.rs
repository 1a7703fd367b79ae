//! Named tensors.

use std::ffi::CString;
use std::{fmt, ptr};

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
/// let bytes = weights.to_bytes()?;
/// let again = Dict::from_bytes_with(&ctx, &bytes, LoadOptions::new().prefix("fc."))?;
/// assert_eq!(again.get::<f32>("bias")?.to_vec()?, [1.0, 2.0]);
/// # Ok::<(), Error>(())
/// ```
pub struct Dict {
    pub(crate) raw: *mut sys::rush_dict,
    pub(crate) context: Context,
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

options!(
    /// Options of [`Dict::copy_from_with`] and
    /// [`load_state_dict_with`](crate::nn::Module::load_state_dict_with).
    pub struct DictCopyOptions {
        pub(crate) prefix: String,
        allow_missing: bool,
        allow_unexpected: bool,
        pub(crate) cast: Option<bool>,
    }
);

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

    /// Types may differ, and values are converted. The default for a module, not for a dict.
    pub fn cast(self, cast: bool) -> Self {
        Self { cast: Some(cast), ..self }
    }
}

impl Dict {
    /// An empty dict, for tensors on the device of `ctx`.
    pub fn new(ctx: &Context) -> Result<Self> {
        let mut raw = ptr::null_mut();
        call!(ctx, rush_dict_new(&mut raw))?;
        Ok(Self { raw, context: ctx.clone() })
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

    /// Whether a tensor is called `name`.
    pub fn contains(&self, name: &str) -> bool {
        self.find(name).is_some()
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
        unsafe { Tensor::retain_typed(&self.context, self.find(name).ok_or_else(missing)?, name) }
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
    pub fn copy_from(&mut self, source: &Dict) -> Result<()> {
        self.copy_from_with(source, DictCopyOptions::new())
    }

    /// [`copy_from`](Self::copy_from) with options.
    pub fn copy_from_with(&mut self, source: &Dict, options: DictCopyOptions) -> Result<()> {
        let prefix = c_text(&options.prefix, "prefix")?;
        self.context.clone().unpaused(|| self.make_writable())?;
        let options = sized!(rush_dict_copy_options {
            prefix: prefix.as_ptr(),
            allow_missing: options.allow_missing.into(),
            allow_unexpected: options.allow_unexpected.into(),
            cast: options.cast.unwrap_or(false).into(),
        });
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
