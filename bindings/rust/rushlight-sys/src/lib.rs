//! The C API of Rushlight, a small tensor library for CPU and CUDA. The `rushlight` crate is the
//! safe interface to it.
//!
//! The headers in `capi/include/rushlight/`, which are part of this package, document each item. A
//! dependent's build script finds them through `DEP_RUSHLIGHT_INCLUDE`.
//!
//! A struct that begins with its `size` may gain fields, so it has no literal. Start from its
//! `default()`, which sets the size and leaves all else zero, and assign the fields that you need.
//!
//! | Feature | Effect |
//! |---|---|
//! | `cuda` (default) | Includes the CUDA back end, which needs no toolkit to build |
//! | `system` | Links an installed library, found by pkg-config, and compiles no C |
//! | `bindgen` | Generates these declarations from the headers, with libclang |
#![no_std]
#![allow(missing_docs, non_camel_case_types, clippy::undocumented_unsafe_blocks)]

macro_rules! default_with_size {
    ($name:ident) => {
        impl Default for $name {
            fn default() -> Self {
                // SAFETY: each field is a number, a raw pointer or an optional function.
                Self { size: size_of::<Self>(), ..unsafe { core::mem::zeroed() } }
            }
        }
    };
}

#[cfg(feature = "bindgen")]
include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
#[cfg(not(feature = "bindgen"))]
include!("bindings.rs");
