package rushlight

// #include "bridge.h"
import "C"

// A Norm is a matrix norm.
type Norm int32

// The norms.
const (
	NormFrobenius Norm = C.RUSH_NORM_FROBENIUS // the root of the sum of the squared magnitudes
	NormOne       Norm = C.RUSH_NORM_ONE       // the largest sum of magnitudes in a column
	NormTwo       Norm = C.RUSH_NORM_TWO       // the largest singular value
	NormInfinity  Norm = C.RUSH_NORM_INFINITY  // the largest sum of magnitudes in a row
	NormNuclear   Norm = C.RUSH_NORM_NUCLEAR   // the sum of the singular values
)

// MatrixNorm returns the norm of each matrix. Unlike [Context.VectorNorm], it fails on a NaN.
func (c *Context) MatrixNorm(a *Tensor, norm Norm, opts *BatchOptions) (norms *Tensor) {
	status := orZero(opts).Status
	k := c.begin("MatrixNorm", a)
	k.results(C.rush_matrix_norm(k.ctx, a.c(), C.rush_norm_kind(norm), k.out(0), k.info(status, 1)),
		&norms, status.target())
	return norms
}

// Cond returns the condition number of each matrix: its norm times that of its inverse. [NormOne]
// and [NormInfinity] need square matrices.
func (c *Context) Cond(a *Tensor, norm Norm, opts *BatchOptions) (numbers *Tensor) {
	status := orZero(opts).Status
	k := c.begin("Cond", a)
	k.results(C.rush_cond(k.ctx, a.c(), C.rush_norm_kind(norm), k.out(0), k.info(status, 1)),
		&numbers, status.target())
	return numbers
}
