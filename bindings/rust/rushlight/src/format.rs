use std::fmt;

use crate::system::read_text;
use crate::{Element, Tensor};

/// The values in nested brackets, then the type, shape and device.
///
/// A precision, as in `{:.3}`, is the number of significant digits. A large tensor is abridged,
/// unless the format is `{:#}`. If the values cannot be read, the reason is shown in their place.
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// let a = Tensor::new(&ctx, [0.12345, 2.5])?;
/// assert!(format!("{a:.2}").starts_with("[0.12,"));
/// # Ok::<(), Error>(())
/// ```
impl<T: Element> fmt::Display for Tensor<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let options = sized!(rush_format_options {
            digits: f.precision().map_or(0, |digits| digits.clamp(1, 17) as i32),
            summarize_above: if f.alternate() { -1 } else { 0 },
        });
        let text = read_text(|text, capacity, length| {
            call!(self.context(), rush_format(self.handle(), &options, text, capacity, length))
        });
        match text {
            Ok(text) => f.write_str(&text),
            // A `fmt::Error` would make `to_string` panic.
            Err(error) => write!(f, "<{error}>"),
        }
    }
}

/// The layout without the values, so that it never waits for a GPU.
impl<T: Element> fmt::Debug for Tensor<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tensor")
            .field("dtype", &T::DTYPE)
            .field("shape", &self.shape())
            .field("strides", &self.strides())
            .field("device", &self.device())
            .finish()
    }
}
