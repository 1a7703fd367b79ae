use std::ffi::{CStr, CString, c_char};
use std::fmt;

use crate::sys;

/// The result of an operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. Nothing has leaked, and the context can be used again.
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// let a = Tensor::<f32>::ones(&ctx, [2, 3])?;
/// let error = a.matmul(&a).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Shape);
/// assert!(error.to_string().contains("[2, 3]"));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: Box<str>,
}

impl Error {
    /// A failure of your own, for code that is to fail as operations do.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<Box<str>>) -> Self {
        let message = message.into();
        Self { kind, message }
    }

    /// The same, for the closures of a [`CustomOperation`](crate::CustomOperation).
    pub fn callback(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Callback, message.to_string())
    }

    /// The class of the failure, to match on.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The cause, for a person: the function, the argument, and the shapes or values.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

macro_rules! error_kinds {
    ($($(#[$doc:meta])* $kind:ident = $status:ident,)+) => {
        /// The class of an [`Error`], or of one matrix's failure in [`Statuses`](crate::Statuses).
        /// It displays as the name of the C constant.
        ///
        /// ```
        /// # use rushlight::*;
        /// assert_eq!(ErrorKind::Singular.to_string(), "RUSH_ERR_SINGULAR");
        /// # Ok::<(), Error>(())
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[repr(i32)]
        pub enum ErrorKind {
            $($(#[$doc])* $kind = sys::$status,)+
            /// A status from an installed library that is newer than this crate. It is hidden so
            /// that no program matches on it, as a later version has a name for that status.
            #[doc(hidden)]
            Unknown = -1,
        }

        impl ErrorKind {
            pub(crate) fn from_status(status: sys::rush_status) -> Self {
                match status {
                    $(sys::$status => Self::$kind,)+
                    _ => Self::Unknown,
                }
            }
        }
    };
}

error_kinds! {
    /// A value is outside what the function accepts.
    Argument = RUSH_ERR_ARGUMENT,
    /// Shapes, ranks, axes or lengths do not fit, or a size overflows.
    Shape = RUSH_ERR_SHAPE,
    /// A value does not fit the element type, or the operation is not defined for the type.
    DType = RUSH_ERR_DTYPE,
    /// A tensor is on another device, or belongs to another GPU context.
    WrongDevice = RUSH_ERR_WRONG_DEVICE,
    /// Host or device memory ran out, or the context's limit was reached.
    NoMemory = RUSH_ERR_NO_MEMORY,
    /// The GPU that was asked for is absent or cannot be used.
    NoDevice = RUSH_ERR_NO_DEVICE,
    /// The input of a factorization holds a NaN or an infinity.
    NotFinite = RUSH_ERR_NOT_FINITE,
    /// An iteration reached its cap.
    NoConvergence = RUSH_ERR_NO_CONVERGENCE,
    /// A matrix is exactly singular.
    Singular = RUSH_ERR_SINGULAR,
    /// A matrix is not positive definite.
    NotPositiveDefinite = RUSH_ERR_NOT_POSITIVE_DEFINITE,
    /// The destination of a write is read-only.
    ReadOnly = RUSH_ERR_READ_ONLY,
    /// An index is out of range.
    Index = RUSH_ERR_INDEX,
    /// An integer was divided by zero.
    DivideByZero = RUSH_ERR_DIVIDE_BY_ZERO,
    /// A library that the operation needs could not be loaded.
    NoLibrary = RUSH_ERR_NO_LIBRARY,
    /// The GPU or one of its libraries reported a failure.
    DeviceFailure = RUSH_ERR_DEVICE_FAILURE,
    /// The text of a kernel did not compile.
    Compile = RUSH_ERR_COMPILE,
    /// The request is valid, but past a limit of this device or library.
    Unsupported = RUSH_ERR_UNSUPPORTED,
    /// A file, or a folder on its path, does not exist.
    NoFile = RUSH_ERR_NO_FILE,
    /// The system could not read or write a file.
    Io = RUSH_ERR_IO,
    /// A file is damaged, or is not of a format that holds tensors.
    Format = RUSH_ERR_FORMAT,
    /// The names of tensors are not the ones expected.
    Key = RUSH_ERR_KEY,
    /// A call has no derivative, or the result does not depend on a source.
    NoGradient = RUSH_ERR_NO_GRADIENT,
    /// A tensor that a gradient depends on was written to after the tape recorded it.
    Overwritten = RUSH_ERR_OVERWRITTEN,
    /// A callback failed for a reason of its own.
    Callback = RUSH_ERR_CALLBACK,
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: any number has a name, in static text.
        f.pad(unsafe { borrow_text(sys::rush_status_name(*self as i32)) })
    }
}

impl std::error::Error for ErrorKind {}

/// A name from the C library.
///
/// # Safety
///
/// `text` is NUL-terminated, and does not change during `'a`.
pub(crate) unsafe fn borrow_text<'a>(text: *const c_char) -> &'a str {
    // SAFETY: the caller's promise.
    let text = unsafe { CStr::from_ptr(text) };
    text.to_str().unwrap_or("(not UTF-8)")
}

/// The argument `name` as text for the C library.
pub(crate) fn c_text(text: &str, name: &str) -> Result<CString> {
    CString::new(text).map_err(|error| {
        let message = format!("{name} holds a NUL at byte {}", error.nul_position());
        Error::new(ErrorKind::Argument, message)
    })
}
