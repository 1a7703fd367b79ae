//! The files that hold tensors. `docs/files.md` in the repository describes the formats.

use std::ffi::CString;
use std::path::Path;
use std::ptr;

use crate::error::c_text;
use crate::outputs::Results;
use crate::{Context, Dict, Element, Error, ErrorKind, Result, Tensor, sys};

options!(
    /// Options of [`Dict::load_with`], [`Dict::from_bytes`] and [`Tensor::load_with`].
    pub struct LoadOptions {
        prefix: String,
        skip_unsupported: bool,
    }
);

impl LoadOptions {
    /// Loads only the tensors whose names begin with this, and removes it from their names.
    pub fn prefix(self, prefix: &str) -> Self {
        Self { prefix: prefix.into(), ..self }
    }

    /// Leaves out arrays that no tensor can hold, such as sparse ones, in place of failing.
    pub fn skip_unsupported(self, skip_unsupported: bool) -> Self {
        Self { skip_unsupported, ..self }
    }

    fn with_raw(&self, load: impl FnOnce(&sys::rush_load_options) -> Result<()>) -> Result<()> {
        let prefix = c_text(&self.prefix, "prefix")?;
        let skip = self.skip_unsupported.into();
        load(&sized!(rush_load_options { prefix: prefix.as_ptr(), skip_unsupported: skip }))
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

options!(
    /// Options of [`Dict::save_with`], [`Dict::to_bytes`] and [`Tensor::save_with`].
    pub struct SaveOptions {
        format: FileFormat,
        compress: bool,
    }
);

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
        sized!(rush_save_options { format: self.format as i32, compress: self.compress.into() })
    }
}

pub(crate) fn c_path(path: &Path) -> Result<CString> {
    CString::new(path.as_os_str().as_encoded_bytes())
        .map_err(|_| Error::new(ErrorKind::Argument, "path holds a NUL"))
}

/// Files.
impl Dict {
    /// Reads a file onto the device of `ctx`. Its content tells the format, and none of it is run.
    pub fn load(ctx: &Context, path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(ctx, path, LoadOptions::new())
    }

    /// [`load`](Self::load) with options.
    pub fn load_with(ctx: &Context, path: impl AsRef<Path>, options: LoadOptions) -> Result<Self> {
        let (path, mut raw) = (c_path(path.as_ref())?, ptr::null_mut());
        options.with_raw(|options| call!(ctx, rush_load(path.as_ptr(), options, &mut raw)))?;
        Ok(Self { raw, context: ctx.clone() })
    }

    /// As [`load`](Self::load), from the bytes of a file.
    pub fn from_bytes(ctx: &Context, bytes: &[u8]) -> Result<Self> {
        Self::from_bytes_with(ctx, bytes, LoadOptions::new())
    }

    /// [`from_bytes`](Self::from_bytes) with options.
    pub fn from_bytes_with(ctx: &Context, bytes: &[u8], options: LoadOptions) -> Result<Self> {
        let mut raw = ptr::null_mut();
        options.with_raw(|options| {
            call!(ctx, rush_load_memory(bytes.as_ptr().cast(), bytes.len(), options, &mut raw))
        })?;
        Ok(Self { raw, context: ctx.clone() })
    }

    /// Writes a file of the format that the path ends in. A failure leaves any old file whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_with(path, SaveOptions::new())
    }

    /// [`save`](Self::save) with options.
    pub fn save_with(&self, path: impl AsRef<Path>, options: SaveOptions) -> Result<()> {
        let path = c_path(path.as_ref())?;
        call!(self.context, rush_save(self.raw, path.as_ptr(), &options.raw()))
    }

    /// The bytes of a safetensors file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.to_bytes_with(SaveOptions::new())
    }

    /// [`to_bytes`](Self::to_bytes) with options, such as another format.
    pub fn to_bytes_with(&self, options: SaveOptions) -> Result<Vec<u8>> {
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
}

/// Files.
impl<T: Element> Tensor<T> {
    /// Reads a file that holds exactly one tensor, of type `T`, as an npy file does.
    pub fn load(ctx: &Context, path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(ctx, path, LoadOptions::new())
    }

    /// [`load`](Self::load) with options, such as a prefix that picks one tensor of many.
    pub fn load_with(ctx: &Context, path: impl AsRef<Path>, options: LoadOptions) -> Result<Self> {
        let (path, mut results) = (c_path(path.as_ref())?, Results::new(ctx, 1));
        let out = results.handles.as_mut_ptr();
        options.with_raw(|options| call!(ctx, rush_load_tensor(path.as_ptr(), options, out)))?;
        // SAFETY: the tensor is new.
        unsafe { Self::retain_typed(ctx, results.handles[0], path) }
    }

    /// Saves the tensor as [`Dict::save`] does. In a format with names, it is called `"tensor"`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_with(path, SaveOptions::new())
    }

    /// [`save`](Self::save) with options.
    pub fn save_with(&self, path: impl AsRef<Path>, options: SaveOptions) -> Result<()> {
        let path = c_path(path.as_ref())?;
        call!(self.context(), rush_save_tensor(self.raw(), path.as_ptr(), &options.raw()))
    }
}
