package rushlight

// #include "bridge.h"
import "C"

// SolveOptions are the options of the solves of square systems.
type SolveOptions struct {
	_ extensible

	Adjoint bool // solve Aᴴ * X = B
	Vectors bool // b and x are batches of vectors, [..., n], whatever their rank
	Status  *BatchStatus
}

func (o SolveOptions) c() *C.rush_solve_options {
	return &C.rush_solve_options{
		size:    C.sizeof_rush_solve_options,
		adjoint: cBool(o.Adjoint),
		vectors: cBool(o.Vectors),
	}
}

// Solve returns X in A * X = B, by LU with partial pivoting. a is [..., n, n], and b is [..., n, k]
// or one vector; their batch axes broadcast. Only an exactly singular matrix gives [ErrSingular].
func (c *Context) Solve(a, b *Tensor, opts *SolveOptions) (x *Tensor) {
	o := orZero(opts)
	k := c.begin("Solve", a, b)
	k.results(C.rush_solve(k.ctx, a.c(), b.c(), o.c(), k.out(0), k.info(o.Status, 1)),
		&x, o.Status.target())
	return x
}

// LUSolve is [Context.Solve], given the results of [Context.LU].
func (c *Context) LUSolve(lu, pivots, b *Tensor, opts *SolveOptions) (x *Tensor) {
	o := orZero(opts)
	k := c.begin("LUSolve", lu, pivots, b)
	k.results(C.rush_lu_solve(k.ctx, lu.c(), pivots.c(), b.c(), o.c(), k.out(0), k.info(o.Status, 1)),
		&x, o.Status.target())
	return x
}

// CholeskySolve is [Context.Solve], given the result of [Context.Cholesky] for the same triangle.
func (c *Context) CholeskySolve(factor, b *Tensor, triangle Triangle, opts *SolveOptions) (x *Tensor) {
	o := orZero(opts)
	k := c.begin("CholeskySolve", factor, b)
	upper := k.upper(triangle)
	k.results(C.rush_cholesky_solve(k.ctx, factor.c(), b.c(), upper, o.c(), k.out(0), k.info(o.Status, 1)),
		&x, o.Status.target())
	return x
}

// TriangularSolveOptions are the options of [Context.TriangularSolve].
type TriangularSolveOptions struct {
	_ extensible

	UnitDiagonal     bool // the diagonal is not read, and is taken as ones
	Adjoint, Vectors bool // as in SolveOptions
	Status           *BatchStatus
}

// TriangularSolve is [Context.Solve] for one triangle of a. The rest is not read.
func (c *Context) TriangularSolve(a, b *Tensor, triangle Triangle, opts *TriangularSolveOptions) (x *Tensor) {
	o := orZero(opts)
	options := SolveOptions{Adjoint: o.Adjoint, Vectors: o.Vectors}.c()
	k := c.begin("TriangularSolve", a, b)
	upper := k.upper(triangle)
	k.results(C.rush_triangular_solve(k.ctx, a.c(), b.c(), upper, cBool(o.UnitDiagonal), options,
		k.out(0), k.info(o.Status, 1)),
		&x, o.Status.target())
	return x
}

// Inverse returns the inverse of each matrix. An exactly singular one gives [ErrSingular].
func (c *Context) Inverse(a *Tensor, opts *BatchOptions) (inverse *Tensor) {
	status := orZero(opts).Status
	k := c.begin("Inverse", a)
	k.results(C.rush_inverse(k.ctx, a.c(), k.out(0), k.info(status, 1)), &inverse, status.target())
	return inverse
}

// Det returns the determinant of each matrix, which is 0 for a singular one.
func (c *Context) Det(a *Tensor, opts *BatchOptions) (det *Tensor) {
	status := orZero(opts).Status
	k := c.begin("Det", a)
	k.results(C.rush_det(k.ctx, a.c(), k.out(0), k.info(status, 1)), &det, status.target())
	return det
}

// SlogDet returns the determinant of each matrix as sign * exp(logAbs). A singular one gives 0 and
// -Inf.
func (c *Context) SlogDet(a *Tensor, opts *BatchOptions) (sign, logAbs *Tensor) {
	status := orZero(opts).Status
	k := c.begin("SlogDet", a)
	k.results(C.rush_slogdet(k.ctx, a.c(), k.out(0), k.out(1), k.info(status, 2)),
		&sign, &logAbs, status.target())
	return sign, logAbs
}
