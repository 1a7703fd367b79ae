//! Writing into an existing tensor.

use std::slice;

use crate::{
    Conjugate, Element, Error, ErrorKind, IndexElement, MixesWith, Number, Result, Tensor,
    TensorMut,
};

/// Gives the same methods to `Tensor` and `TensorMut`, which differ only in their `writable`.
macro_rules! write_methods {
    ($(#[$attribute:meta])* impl<T: $bound:ident> Writable<T> $methods:tt) => {
        $(#[$attribute])*
        impl<T: $bound> Tensor<T> $methods
        impl<T: $bound> TensorMut<'_, T> $methods
    };
}
#[allow(unused_imports, reason = "only the conversions, which are optional, use it by name")]
pub(crate) use write_methods;

write_methods!(
    /// Writes. Each first copies the tensor if its memory is shared.
    impl<T: Element> Writable<T> {
        /// Sets every element to `value`.
        ///
        /// ```
        /// # use rushlight::*; let ctx = Context::cpu()?;
        /// let mut a = Tensor::zeros(&ctx, [2])?;
        /// a.fill(7)?;
        /// assert_eq!(a.to_vec()?, [7, 7]);
        /// # Ok::<(), Error>(())
        /// ```
        pub fn fill(&mut self, value: T) -> Result<()> {
            let t = self.writable()?;
            call!(t.context(), rush_fill(t.handle(), &value.to_scalar()))
        }

        /// Copies in the elements of `source`, broadcast.
        ///
        /// ```
        /// # use rushlight::*; let ctx = Context::cpu()?;
        /// let mut a = Tensor::zeros(&ctx, [2, 2])?;
        /// a.assign(&Tensor::new(&ctx, [1, 2])?)?;
        /// assert_eq!(a.to_vec()?, [1, 2, 1, 2]);
        /// # Ok::<(), Error>(())
        /// ```
        #[doc(alias("copy", "copy_"))]
        pub fn assign(&mut self, source: &Tensor<T>) -> Result<()> {
            let t = self.writable()?;
            call!(t.context(), rush_copy(t.handle(), source.raw()))
        }

        /// The elements, to change in place. The tensor must be on the CPU and contiguous.
        ///
        /// ```
        /// # use rushlight::*; let ctx = Context::cpu()?;
        /// let mut a = Tensor::new(&ctx, [2, 1])?;
        /// a.as_mut_slice()?.sort();
        /// assert_eq!(a.to_vec()?, [1, 2]);
        /// # Ok::<(), Error>(())
        /// ```
        pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
            // Checked first, so that the outcome does not depend on whether the memory is shared.
            if !self.is_contiguous() {
                let message = format!("strides {:?} are not contiguous", self.strides());
                return Err(Error::new(ErrorKind::Shape, message));
            }
            self.require_untracked()?;
            let t = self.writable()?;
            // SAFETY: the elements are dense, and ours alone while `self` is borrowed.
            Ok(unsafe { slice::from_raw_parts_mut(t.host_ptr()?, t.len()) })
        }

        /// As [`as_ptr`](Tensor::as_ptr), for writing until the tensor is next used. If this has to
        /// copy, the strides change.
        pub fn as_mut_ptr(&mut self) -> Result<*mut T> {
            self.require_untracked()?;
            Ok(self.writable()?.as_ptr().cast_mut())
        }
    }
);

write_methods!(
    /// Arithmetic in place. Each first copies the tensor if its memory is shared.
    impl<T: Number> Writable<T> {
        /// Adds `alpha * x`, broadcast. It stands in for `+=`, which could not return an error.
        ///
        /// ```
        /// # use rushlight::*; let ctx = Context::cpu()?;
        /// let mut y = Tensor::new(&ctx, [1.0, 1.0])?;
        /// y.axpy(&Tensor::new(&ctx, [2.0, 3.0])?, 10.0)?;
        /// assert_eq!(y.to_vec()?, [21.0, 31.0]);
        /// # Ok::<(), Error>(())
        /// ```
        pub fn axpy<U: Element>(&mut self, x: &Tensor<U>, alpha: T) -> Result<()>
        where
            T: MixesWith<U>,
        {
            let y = self.writable()?;
            call!(y.context(), rush_axpy(y.handle(), x.raw(), &alpha.to_scalar()))
        }

        /// Writes `alpha * a.matmul(b) + beta * self`. With a `beta` of 0, `self` is not read.
        ///
        /// ```
        /// # use rushlight::*; let ctx = Context::cpu()?;
        /// let mut c = Tensor::new(&ctx, [[1.0]])?;
        /// let a = Tensor::new(&ctx, [[1.0, 2.0]])?;
        /// c.gemm(&a, &a.mt()?, 2.0, 100.0)?;
        /// assert_eq!(c.item()?, 110.0);
        /// # Ok::<(), Error>(())
        /// ```
        pub fn gemm(&mut self, a: &Tensor<T>, b: &Tensor<T>, alpha: T, beta: T) -> Result<()> {
            self.gemm_with(a, b, alpha, beta, Conjugate::Neither)
        }

        /// As [`gemm`](Self::gemm), with the complex conjugates of some operands.
        ///
        /// ```
        /// # use rushlight::*; let ctx = Context::cpu()?;
        /// let mut c = Tensor::zeros(&ctx, [1, 1])?;
        /// let z = Tensor::new(&ctx, [[Complex64::new(0.0, 2.0)]])?;
        /// let i = Tensor::new(&ctx, [[Complex64::ONE + Complex64::I]])?;
        /// c.gemm_with(&z, &i, Complex64::ONE, Complex64::ZERO, Conjugate::Left)?;
        /// assert_eq!(c.item()?, Complex64::new(2.0, -2.0));
        /// # Ok::<(), Error>(())
        /// ```
        pub fn gemm_with(
            &mut self,
            a: &Tensor<T>,
            b: &Tensor<T>,
            alpha: T,
            beta: T,
            conjugate: Conjugate,
        ) -> Result<()> {
            let c = self.writable()?;
            let (alpha, beta) = (alpha.to_scalar(), beta.to_scalar());
            let (left, right) = conjugate.flags();
            call!(c.context(), rush_gemm(c.handle(), a.raw(), b.raw(), &alpha, &beta, left, right))
        }

        /// Adds each element of `source` at the position along `axis` that `indices` gives for it.
        /// An index may repeat. Indices of shape `[n, 1]` add whole rows.
        ///
        /// ```
        /// # use rushlight::*; let ctx = Context::cpu()?;
        /// let mut totals = Tensor::zeros(&ctx, [2])?;
        /// let bins = Tensor::new(&ctx, [1, 0, 1])?;
        /// let values = Tensor::new(&ctx, [1.0, 2.0, 4.0])?;
        /// totals.scatter_add(&bins, &values, 0)?;
        /// assert_eq!(totals.to_vec()?, [2.0, 5.0]);
        /// # Ok::<(), Error>(())
        /// ```
        pub fn scatter_add<I: IndexElement>(
            &mut self,
            indices: &Tensor<I>,
            source: &Tensor<T>,
            axis: i32,
        ) -> Result<()> {
            let t = self.writable()?;
            call!(t.context(), rush_scatter_add(t.handle(), indices.raw(), source.raw(), axis))
        }
    }
);
