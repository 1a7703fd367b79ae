//! Element types, and the families of them that operations take.

use std::fmt;

#[cfg(feature = "half")]
use half::{bf16, f16};
use num_complex::{Complex32, Complex64};

use crate::error::borrow_text;
use crate::sealed::Sealed;
use crate::sys;

/// An element type as a value. It displays as its short name.
///
/// ```
/// # use rushlight::*;
/// assert_eq!(Complex64::DTYPE, DType::C128);
/// assert_eq!((DType::C128.to_string().as_str(), DType::C128.size()), ("c128", 16));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(i32)]
pub enum DType {
    /// [`bool`].
    Bool = sys::RUSH_BOOL,
    /// [`u8`].
    U8 = sys::RUSH_U8,
    /// [`u16`].
    U16 = sys::RUSH_U16,
    /// [`u32`].
    U32 = sys::RUSH_U32,
    /// [`u64`].
    U64 = sys::RUSH_U64,
    /// [`i8`].
    I8 = sys::RUSH_I8,
    /// [`i16`].
    I16 = sys::RUSH_I16,
    /// [`i32`].
    I32 = sys::RUSH_I32,
    /// [`i64`].
    I64 = sys::RUSH_I64,
    /// `half::f16`.
    F16 = sys::RUSH_F16,
    /// `half::bf16`.
    Bf16 = sys::RUSH_BF16,
    /// [`f32`].
    F32 = sys::RUSH_F32,
    /// [`f64`].
    F64 = sys::RUSH_F64,
    /// [`Complex32`], which has 64 bits in all.
    C64 = sys::RUSH_C64,
    /// [`Complex64`], which has 128 bits in all.
    C128 = sys::RUSH_C128,
}

impl DType {
    /// The bytes in one element.
    pub fn size(self) -> usize {
        // SAFETY: it takes any number.
        unsafe { sys::rush_dtype_size(self as i32) }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(dtype_name(*self as i32))
    }
}

pub(crate) fn dtype_name(dtype: sys::rush_dtype) -> &'static str {
    // SAFETY: any number has a name, in static text.
    unsafe { borrow_text(sys::rush_dtype_name(dtype)) }
}

/// A type that a tensor can hold. All can be viewed, copied and cast. The subtraits say what else:
///
/// | Trait | `bool` | `u8`, `i32`, `i64` | `f16`, `bf16` | `f32`, `f64` | `Complex32`, `Complex64` |
/// |---|---|---|---|---|---|
/// | [`Compute`] | ✓ | ✓ | ✓ | ✓ | ✓ |
/// | [`Ordered`] | ✓ | ✓ | ✓ | ✓ | |
/// | [`Number`] | | ✓ | ✓ | ✓ | ✓ |
/// | [`RealNumber`] | | ✓ | ✓ | ✓ | |
/// | [`Integer`] | | ✓ | | | |
/// | [`Float`] | | | ✓ | ✓ | ✓ |
/// | [`RealFloat`] | | | ✓ | ✓ | |
/// | [`Linalg`] | | | | ✓ | ✓ |
///
/// `i8`, `i16`, `u16`, `u32` and `u64` have none of those.
pub trait Element:
    Sealed + Copy + Default + fmt::Debug + PartialEq + Send + Sync + 'static
{
    /// The type as a value.
    const DTYPE: DType;

    #[doc(hidden)]
    fn to_scalar(self) -> sys::rush_scalar;
}

/// `bool` and the [`Number`] types: those that can be compared and summed.
pub trait Compute: Element {
    /// The type of a sum or product: `i64` for `bool` and integers, and otherwise the type itself.
    type Sum: Number;
}

/// The [`Compute`] types that have an order: all but the complex ones.
pub trait Ordered: Compute {}

/// The types with arithmetic: [`Integer`] and [`Float`].
pub trait Number: Compute + MixesWith<Self::Real> {
    /// The type of a magnitude: that of the parts for a complex type, or else the type itself.
    type Real: RealNumber;
}

/// The [`Number`] types that are not complex.
pub trait RealNumber: Number<Real = Self> + Ordered {}

/// `u8`, `i32` and `i64`. Their arithmetic wraps.
pub trait Integer: RealNumber + Compute<Sum = i64> {}

/// `i32` and `i64`: the types of a tensor of positions.
pub trait IndexElement: Integer {}

/// The floating-point types, real and complex.
pub trait Float: Number + Compute<Sum = Self> {}

/// The real floating-point types.
pub trait RealFloat: Float + RealNumber {}

/// `f32`, `f64`, [`Complex32`] and [`Complex64`]: the types of factorizations and transforms.
///
/// ```
/// # use rushlight::*; let ctx = Context::cpu()?;
/// fn whiten<T: Linalg>(a: &Tensor<T>) -> Result<Tensor<T>> {
///     let Svd { u, s, vh } = a.svd()?;
///     (&u * s.sign())?.matmul(&vh)
/// }
/// assert_eq!(whiten(&Tensor::new(&ctx, [[4.0f32]])?)?.item()?, 1.0);
/// # Ok::<(), Error>(())
/// ```
///
/// ```compile_fail
/// # use rushlight::*; let ctx = Context::cpu()?;
/// Tensor::<i32>::ones(&ctx, [2, 2])?.svd()?;
/// # Ok::<(), Error>(())
/// ```
pub trait Linalg: Float + Number<Real = <Self as Linalg>::Part> {
    /// `f32` or `f64`. It is [`Number::Real`], with all that generic code can know of it here.
    type Part: RealFloat + Linalg<Part = Self::Part, Complex = Self::Complex>;
    /// The complex type of the same precision.
    type Complex: Linalg<Part = Self::Part, Complex = Self::Complex>;
}

/// A tensor of this type takes an operand of `U` without a cast: its own type, or its parts'.
pub trait MixesWith<U>: Sealed {}

impl<T: Element> MixesWith<T> for T {}
impl MixesWith<f32> for Complex32 {}
impl MixesWith<f64> for Complex64 {}

#[inline]
fn integer(integer: i64) -> sys::rush_scalar {
    sys::rush_scalar { integer, ..Default::default() }
}

#[inline]
fn complex(real: f64, imag: f64) -> sys::rush_scalar {
    sys::rush_scalar { integer: 0, real, imag }
}

/// A scalar is the sum of its fields, so the top bit can travel in `real`.
fn unsigned(value: u64) -> sys::rush_scalar {
    const TOP_BIT: u64 = 1 << 63;
    sys::rush_scalar {
        integer: (value & !TOP_BIT) as i64,
        real: (value & TOP_BIT) as f64,
        imag: 0.0,
    }
}

macro_rules! elements {
    ($($type:ty = $dtype:ident),+; |$value:ident| $scalar:expr) => {$(
        impl Sealed for $type {}
        impl Element for $type {
            const DTYPE: DType = DType::$dtype;

            #[inline]
            fn to_scalar(self) -> sys::rush_scalar {
                let $value = self;
                $scalar
            }
        }
    )+};
}

elements!(bool = Bool, u8 = U8, u16 = U16, u32 = U32; |x| integer(x.into()));
elements!(i8 = I8, i16 = I16, i32 = I32; |x| integer(x.into()));
elements!(i64 = I64; |x| integer(x));
elements!(u64 = U64; |x| unsigned(x));
#[cfg(feature = "half")]
elements!(f16 = F16, bf16 = Bf16; |x| complex(x.into(), 0.0));
elements!(f32 = F32; |x| complex(x.into(), 0.0));
elements!(f64 = F64; |x| complex(x, 0.0));
elements!(Complex32 = C64; |z| complex(z.re.into(), z.im.into()));
elements!(Complex64 = C128; |z| complex(z.re, z.im));

macro_rules! numbers {
    ($type:ty, sum $sum:ty, real $real:ty: $($family:ident),+) => {
        impl Compute for $type {
            type Sum = $sum;
        }
        impl Number for $type {
            type Real = $real;
        }
        $(impl $family for $type {})+
    };
}

impl Compute for bool {
    type Sum = i64;
}
impl Ordered for bool {}
numbers!(u8, sum i64, real Self: Ordered, RealNumber, Integer);
numbers!(i32, sum i64, real Self: Ordered, RealNumber, Integer, IndexElement);
numbers!(i64, sum i64, real Self: Ordered, RealNumber, Integer, IndexElement);
#[cfg(feature = "half")]
numbers!(f16, sum Self, real Self: Ordered, RealNumber, Float, RealFloat);
#[cfg(feature = "half")]
numbers!(bf16, sum Self, real Self: Ordered, RealNumber, Float, RealFloat);
numbers!(f32, sum Self, real Self: Ordered, RealNumber, Float, RealFloat);
numbers!(f64, sum Self, real Self: Ordered, RealNumber, Float, RealFloat);
numbers!(Complex32, sum Self, real f32: Float);
numbers!(Complex64, sum Self, real f64: Float);

macro_rules! linalg {
    ($part:ty, $complex:ty: $($type:ty),+) => {$(
        impl Linalg for $type {
            type Part = $part;
            type Complex = $complex;
        }
    )+};
}

linalg!(f32, Complex32: f32, Complex32);
linalg!(f64, Complex64: f64, Complex64);
