//! The shapes that most wrappers share.

/// Calls a C function with the context, locked, as its first argument, and gives a `Result<()>`.
///
/// This is `unsafe` inside, so each use must keep these rules. They are the same for nearly every
/// function, and are stated here once:
///
/// - A pointer is to a live value, and a count is at most the length of its array.
/// - A tensor that is written comes from `writable`, and is passed by `handle`.
/// - A tensor that a tape could save is passed by `raw`, called within the argument.
/// - No argument uses the context or runs the caller's code, since the lock is held by then.
///
/// Shapes, axes, devices and values need no check: the C library refuses what is wrong.
macro_rules! call {
    // A `match` keeps the temporaries of each argument alive.
    (@evaluate $stand_ins:ident, $function:ident($($ready:expr),+) $next:expr, $($rest:expr,)*) => {
        match $next {
            argument => call!(@evaluate $stand_ins, $function($($ready,)+ argument) $($rest,)*),
        }
    };
    (@evaluate $stand_ins:ident, $function:ident($($ready:expr),+)) => {
        $stand_ins.during(|| $crate::sys::$function($($ready),+))
    };
    ($ctx:expr, $function:ident($($argument:expr),* $(,)?)) => {{
        let locked = $ctx.lock();
        let stand_ins = $crate::input::StandIns::begin(&locked);
        // SAFETY: the lock gives this thread the context. For the arguments, see above.
        let status = unsafe { call!(@evaluate stand_ins, $function(locked.raw()) $($argument,)*) };
        locked.check(status)
    }};
}

/// As `call!`, for a function with tensor results: `make!(ctx, |q, r| rush_qr(.., q, r, ..))` gives
/// a tuple. Without names, one result is passed after the other arguments.
///
/// Each result must have the element type that the header promises, and must be new: a view has to
/// go through `view_methods!`.
macro_rules! make {
    ($ctx:expr, |$($result:ident),+| $function:ident($($argument:expr),* $(,)?)) => {{
        let ctx: &$crate::Context = $ctx;
        $(
            let mut $result = std::ptr::null_mut();
            let $result = &raw mut $result;
        )+
        call!(ctx, $function($($argument),*)).map(|()| {
            // SAFETY: the call succeeded, so each result is a reference that is ours.
            unsafe { ($($crate::Tensor::from_handle(ctx, *$result)),+) }
        })
    }};
    ($ctx:expr, $function:ident($($argument:expr),* $(,)?)) => {
        make!($ctx, |out| $function($($argument,)* out))
    };
}

/// Stands in for a literal of a C struct that begins with its size, and so may gain fields.
macro_rules! sized {
    (@value $field:ident) => { $field };
    (@value $field:ident $value:expr) => { $value };
    ($name:ident { $($field:ident $(: $value:expr)?),+ $(,)? }) => {{
        let mut raw = $crate::sys::$name::default();
        $(raw.$field = sized!(@value $field $($value)?);)+
        raw
    }};
}

/// Declares a builder of options, whose setters are written by hand. Most hold a C struct.
macro_rules! options {
    ($(#[$attribute:meta])* pub struct $name:ident(sys::$raw:ident);) => {
        options!(@declare $(#[$attribute])* #[derive(Copy)] $name ($crate::sys::$raw););
    };
    ($(#[$attribute:meta])* pub struct $name:ident $fields:tt) => {
        options!(@declare $(#[$attribute])* $name $fields);
    };
    (@declare $(#[$attribute:meta])* $name:ident $($fields:tt)+) => {
        $(#[$attribute])*
        #[derive(Clone, Debug, Default)]
        #[must_use]
        pub struct $name $($fields)+

        impl $name {
            /// The defaults.
            pub fn new() -> Self {
                Self::default()
            }
        }
    };
}

/// Makes each function a method of `Tensor`, where any failure fails the call, and of `PerMatrix`,
/// which also gives a status for each matrix. The function passes `info` to C unchanged.
macro_rules! matrix_methods {
    ($(
        $(#[$attribute:meta])*
        fn $name:ident(
            $a:ident: &Tensor<T>, $info:ident: Info $(, $parameter:ident: $type:ty)* $(,)?
        ) -> Result<$output:ty> $body:block
    )+) => {
        $(fn $name<T: Linalg>($a: &Tensor<T>, $info: Info $(, $parameter: $type)*)
            -> Result<$output> $body)+

        impl<T: Linalg> Tensor<T> {$(
            $(#[$attribute])*
            pub fn $name(&self $(, $parameter: $type)*) -> Result<$output> {
                $name(self, std::ptr::null_mut() $(, $parameter)*)
            }
        )+}

        impl<T: Linalg> $crate::PerMatrix<'_, T> {$(
            #[doc = concat!("[`Tensor::", stringify!($name), "`], with a status for each matrix.")]
            pub fn $name(self $(, $parameter: $type)*) -> Result<($output, $crate::Statuses)> {
                self.run(|a, info| $name(a, info $(, $parameter)*))
            }
        )+}
    };
}
