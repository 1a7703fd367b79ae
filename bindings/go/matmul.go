package rushlight

// #include "bridge.h"
import "C"

// MatMul returns the product of a, [..., m, k], and b, [..., k, n], with the leading axes
// broadcast. As in NumPy, a vector a is one row and a vector b one column. To transpose an operand,
// pass a view from [Context.T].
func (c *Context) MatMul(a, b *Tensor) *Tensor {
	k := c.begin("MatMul", a, b)
	return k.result(C.rush_matmul(k.ctx, a.c(), b.c(), k.out(0)))
}

// GemmOptions are the options of [Context.Gemm].
type GemmOptions struct {
	_ extensible

	// These take the complex conjugate of an operand, without transposing it.
	ConjugateA, ConjugateB bool
}

// Gemm writes alpha*MatMul(a, b) + beta*destination into destination, which is not read if beta is
// 0.
func (c *Context) Gemm(destination, a, b *Tensor, alpha, beta Scalar, opts *GemmOptions) error {
	k := c.begin("Gemm", destination, a, b)
	o := orZero(opts)
	cAlpha, cBeta := k.scalar(alpha, "alpha"), k.scalar(beta, "beta")
	return k.end(C.rush_gemm(k.ctx, destination.c(), a.c(), b.c(), cAlpha, cBeta,
		cBool(o.ConjugateA), cBool(o.ConjugateB)))
}

// TensorDot sums products over pairs of axes: aAxes[i] of a with bAxes[i] of b. The result has the
// other axes of a, then those of b. With no axes it is the outer product.
func (c *Context) TensorDot(a, b *Tensor, aAxes, bAxes []int) *Tensor {
	k := c.begin("TensorDot", a, b)
	return k.result(C.rush_tensordot(k.ctx, a.c(), b.c(), cLen(aAxes), cAxes(aAxes), cLen(bAxes),
		cAxes(bAxes), k.out(0)))
}

// Trace returns the sum of the elements [i, i+offset] of each matrix, in the type of [Context.Sum].
func (c *Context) Trace(a *Tensor, offset int) *Tensor {
	k := c.begin("Trace", a)
	return k.result(C.rush_trace(k.ctx, a.c(), C.int64_t(offset), k.out(0)))
}
