package rushlight

// #include "bridge.h"
import "C"

// An SVDAlgorithm is a way to compute [Context.SVD]. All meet the same error bound.
type SVDAlgorithm int32

// The algorithms. One that the device or the shape does not allow gives [ErrUnsupported].
const (
	SVDAuto             SVDAlgorithm = C.RUSH_SVD_AUTO               // the fastest for the case
	SVDJacobi           SVDAlgorithm = C.RUSH_SVD_JACOBI             // for many small matrices
	SVDQRIteration      SVDAlgorithm = C.RUSH_SVD_QR_ITERATION       // as in LAPACK's gesvd
	SVDDivideAndConquer SVDAlgorithm = C.RUSH_SVD_DIVIDE_AND_CONQUER // on the CPU
	SVDPolar            SVDAlgorithm = C.RUSH_SVD_POLAR              // on a GPU
)

// SVDOptions are the options of [Context.SVD].
type SVDOptions struct {
	_ extensible

	FullMatrices  bool         // u is [..., m, m] and vh is [..., n, n]
	SkipU, SkipVh bool         // that result is not computed, and is nil
	Algorithm     SVDAlgorithm // the one to try first
	Status        *BatchStatus
}

// SVD factors each matrix of a, [..., m, n], as u * diag(s) * vh. With k = min(m, n), u is
// [..., m, k] with orthonormal columns, s is [..., k], real and descending, and vh is [..., k, n]
// with orthonormal rows.
//
// In each row of vh, the first element of nearly the largest magnitude is real and positive, so
// devices and algorithms agree. A matrix can fail with [ErrNotFinite] or [ErrNoConvergence].
func (c *Context) SVD(a *Tensor, opts *SVDOptions) (u, s, vh *Tensor) {
	o := orZero(opts)
	options := C.rush_svd_options{
		size:          C.sizeof_rush_svd_options,
		full_matrices: cBool(o.FullMatrices),
		algorithm:     C.rush_svd_algorithm(o.Algorithm),
	}
	k := c.begin("SVD", a)
	k.results(C.rush_svd(k.ctx, a.c(), &options,
		k.outUnless(o.SkipU, 0), k.out(1), k.outUnless(o.SkipVh, 2), k.info(o.Status, 3)),
		&u, &s, &vh, o.Status.target())
	return u, s, vh
}

// A LowRank is the leading part of a singular value decomposition.
type LowRank struct {
	_ extensible

	// U is [..., m, k], S is [..., k] and Vh is [..., k, n].
	U, S, Vh *Tensor
	// Residual has, for each matrix, a bound on |A v - s u| / s over its triplets (s, u, v). It is 0
	// after a full SVD.
	Residual *Tensor
}

// Close closes all the tensors, and always returns nil.
func (r LowRank) Close() error {
	for _, t := range []*Tensor{r.U, r.S, r.Vh, r.Residual} {
		t.Close()
	}
	return nil
}

// SVDTopKOptions are the options of [Context.SVDTopK].
type SVDTopKOptions struct {
	_ extensible

	Tolerance     float64 // the Residual to reach; the default is 0.001
	Seed          uint64  // of the random start
	MaxIterations int     // the default is 100
	SkipU, SkipVh bool    // that result is not computed, and is nil
	Status        *BatchStatus
}

// SVDTopK returns the count largest singular values and their vectors, by a randomized block Krylov
// method. A matrix that misses the tolerance fails with [ErrNoConvergence]; with opts.Status, it
// keeps the results that it reached.
func (c *Context) SVDTopK(a *Tensor, count int, opts *SVDTopKOptions) (r LowRank) {
	o := orZero(opts)
	options := C.rush_svd_top_k_options{
		size:           C.sizeof_rush_svd_top_k_options,
		tolerance:      C.double(o.Tolerance),
		seed:           C.uint64_t(o.Seed),
		max_iterations: cInt32(o.MaxIterations),
	}
	k := c.begin("SVDTopK", a)
	k.results(C.rush_svd_top_k(k.ctx, a.c(), C.int64_t(count), &options,
		k.outUnless(o.SkipU, 0), k.out(1), k.outUnless(o.SkipVh, 2), k.out(3), k.info(o.Status, 4)),
		&r.U, &r.S, &r.Vh, &r.Residual, o.Status.target())
	return r
}

// A Truncation is the result of [Context.SVDTruncated].
type Truncation struct {
	_ extensible

	LowRank
	// Rank is I64, the number of values kept of each matrix. U, S and Vh are zero past it.
	Rank *Tensor
	// DiscardedWeight is the sum of the squares of all other values.
	DiscardedWeight *Tensor
}

// Close closes all the tensors, and always returns nil.
func (r Truncation) Close() error {
	r.Rank.Close()
	r.DiscardedWeight.Close()
	return r.LowRank.Close()
}

// SVDTruncatedOptions are the options of [Context.SVDTruncated]. A singular value is dropped if any
// of the cut-offs says so.
type SVDTruncatedOptions struct {
	_ extensible

	RelativeCutoff float64 // drops values of at most this times the largest
	AbsoluteCutoff float64 // drops values of at most this
	WeightCutoff   float64 // drops the smallest, up to this share of the total weight
	// With a Tolerance above 0, the values are found as by SVDTopK instead of by a full SVD.
	Tolerance     float64
	Seed          uint64
	MaxIterations int

	SkipU, SkipVh bool // that result is not computed, and is nil
	Status        *BatchStatus
}

// SVDTruncated returns the best approximation of each matrix by at most maxRank singular values,
// without those that are zero or under a cut-off. math.MaxInt sets no limit.
func (c *Context) SVDTruncated(a *Tensor, maxRank int, opts *SVDTruncatedOptions) (r Truncation) {
	o := orZero(opts)
	options := C.rush_svd_truncated_options{
		size:            C.sizeof_rush_svd_truncated_options,
		relative_cutoff: C.double(o.RelativeCutoff),
		absolute_cutoff: C.double(o.AbsoluteCutoff),
		weight_cutoff:   C.double(o.WeightCutoff),
		tolerance:       C.double(o.Tolerance),
		seed:            C.uint64_t(o.Seed),
		max_iterations:  cInt32(o.MaxIterations),
	}
	k := c.begin("SVDTruncated", a)
	k.results(C.rush_svd_truncated(k.ctx, a.c(), C.int64_t(maxRank), &options,
		k.outUnless(o.SkipU, 0), k.out(1), k.outUnless(o.SkipVh, 2), k.out(3), k.out(4), k.out(5),
		k.info(o.Status, 6)),
		&r.U, &r.S, &r.Vh, &r.Rank, &r.DiscardedWeight, &r.Residual, o.Status.target())
	return r
}
