package rushlight

// #include "bridge.h"
import "C"

// QROptions are the options of [Context.QR].
type QROptions struct {
	_ extensible

	FullMatrices bool // q is [..., m, m] and r is [..., m, n]
	SkipQ, SkipR bool // that result is not computed, and is nil
	Status       *BatchStatus
}

// QR factors each matrix of a, [..., m, n], as q * r. With k = min(m, n), q is [..., m, k] with
// orthonormal columns, and r is [..., k, n], zero below a real, non-negative diagonal.
func (c *Context) QR(a *Tensor, opts *QROptions) (q, r *Tensor) {
	o := orZero(opts)
	options := C.rush_qr_options{size: C.sizeof_rush_qr_options, full_matrices: cBool(o.FullMatrices)}
	k := c.begin("QR", a)
	k.results(C.rush_qr(k.ctx, a.c(), &options,
		k.outUnless(o.SkipQ, 0), k.outUnless(o.SkipR, 1), k.info(o.Status, 2)),
		&q, &r, o.Status.target())
	return q, r
}

// A Triangle is one half of a square matrix, with the diagonal.
type Triangle int32

// The triangles.
const (
	Lower Triangle = iota
	Upper
)

// upper converts a Triangle.
func (k *call) upper(triangle Triangle) C.int32_t {
	if triangle != Lower && triangle != Upper {
		k.failf(ErrArgument, "triangle %d is unknown", triangle)
	}
	return cBool(triangle == Upper)
}

// Cholesky factors each Hermitian positive definite matrix of a as L * Lᴴ or Uᴴ * U, and returns L
// or U. It reads only that triangle of a. A matrix can fail with [ErrNotPositiveDefinite].
func (c *Context) Cholesky(a *Tensor, triangle Triangle, opts *BatchOptions) (factor *Tensor) {
	status := orZero(opts).Status
	k := c.begin("Cholesky", a)
	upper := k.upper(triangle)
	k.results(C.rush_cholesky(k.ctx, a.c(), upper, k.out(0), k.info(status, 1)),
		&factor, status.target())
	return factor
}

// LU factors each matrix of a as P * A = L * U, with partial pivoting. lu holds U on and above the
// diagonal, and below it L, whose diagonal is all ones. P exchanges row i with row pivots[i], an I32,
// for i = 0, 1, ... in turn. A pivot of exactly zero gives [ErrSingular].
func (c *Context) LU(a *Tensor, opts *BatchOptions) (lu, pivots *Tensor) {
	status := orZero(opts).Status
	k := c.begin("LU", a)
	k.results(C.rush_lu(k.ctx, a.c(), k.out(0), k.out(1), k.info(status, 2)),
		&lu, &pivots, status.target())
	return lu, pivots
}

// EighOptions are the options of [Context.Eigh].
type EighOptions struct {
	_ extensible

	Triangle    Triangle // the one that is read
	SkipVectors bool     // they are not computed, and are nil
	Status      *BatchStatus
}

// Eigh returns the eigenvalues of each Hermitian matrix of a, real and ascending, and its orthonormal
// eigenvectors as columns. Their signs follow the rule of [Context.SVD].
func (c *Context) Eigh(a *Tensor, opts *EighOptions) (values, vectors *Tensor) {
	o := orZero(opts)
	k := c.begin("Eigh", a)
	upper := k.upper(o.Triangle)
	k.results(C.rush_eigh(k.ctx, a.c(), upper, k.out(0), k.outUnless(o.SkipVectors, 1), k.info(o.Status, 2)),
		&values, &vectors, o.Status.target())
	return values, vectors
}
