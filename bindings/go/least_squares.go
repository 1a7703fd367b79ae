package rushlight

// #include "bridge.h"
import "C"

// CutoffOptions say which singular values count as zero: those at or under either cut-off.
type CutoffOptions struct {
	_ extensible

	// RelativeCutoff is a share of the largest value. The default is max(m, n) times the epsilon of
	// the type.
	RelativeCutoff float64
	// HasRelativeCutoff makes a RelativeCutoff of 0 mean 0, not the default.
	HasRelativeCutoff bool
	// AbsoluteCutoff is in the units of the matrix.
	AbsoluteCutoff float64
	Status         *BatchStatus
}

func (o CutoffOptions) c() *C.rush_cutoff_options {
	return &C.rush_cutoff_options{
		size:                C.sizeof_rush_cutoff_options,
		relative_cutoff:     C.double(o.RelativeCutoff),
		absolute_cutoff:     C.double(o.AbsoluteCutoff),
		has_relative_cutoff: cBool(o.HasRelativeCutoff),
	}
}

// LstSq returns the shortest X that minimises |A X - B|² + damping² |X|², and the
// [Context.MatrixRank] of A. A damping of 0 gives plain least squares. a is [..., m, n], and b is
// [..., m, k] or one vector; their batch axes broadcast.
func (c *Context) LstSq(a, b *Tensor, damping float64, opts *CutoffOptions) (x, rank *Tensor) {
	o := orZero(opts)
	k := c.begin("LstSq", a, b)
	k.results(C.rush_lstsq(k.ctx, a.c(), b.c(), C.double(damping), o.c(),
		k.out(0), k.out(1), k.info(o.Status, 2)),
		&x, &rank, o.Status.target())
	return x, rank
}

// PInv returns the matrix that takes B to the X of [Context.LstSq], and the rank. A
// damping of 0 gives the Moore-Penrose pseudo-inverse, and any other Tikhonov's regularised one.
func (c *Context) PInv(a *Tensor, damping float64, opts *CutoffOptions) (inverse, rank *Tensor) {
	o := orZero(opts)
	k := c.begin("PInv", a)
	k.results(C.rush_pinv(k.ctx, a.c(), C.double(damping), o.c(), k.out(0), k.out(1), k.info(o.Status, 2)),
		&inverse, &rank, o.Status.target())
	return inverse, rank
}

// MatrixRank returns how many singular values of each matrix pass the cut-offs, as I64.
func (c *Context) MatrixRank(a *Tensor, opts *CutoffOptions) (rank *Tensor) {
	o := orZero(opts)
	k := c.begin("MatrixRank", a)
	k.results(C.rush_matrix_rank(k.ctx, a.c(), o.c(), k.out(0), k.info(o.Status, 1)),
		&rank, o.Status.target())
	return rank
}
