package rushlight

// #include "bridge.h"
import "C"

import "math"

// Open ends for [Context.Slice] and [Context.SliceStep].
const (
	Start = math.MinInt // before the first element
	End   = math.MaxInt // after the last element
)

// Reshape returns the elements of t, in row-major order, in a new shape. One size may be -1, to be
// inferred. The result is a view where the strides allow one, and a copy otherwise.
func (c *Context) Reshape(t *Tensor, shape ...int) *Tensor {
	k := c.begin("Reshape", t)
	return k.result(C.rush_reshape(k.ctx, t.c(), cLen(shape), cSizes(shape), k.out(0)))
}

// View is [Context.Reshape], but fails with [ErrShape] where that would copy.
func (c *Context) View(t *Tensor, shape ...int) *Tensor {
	k := c.begin("View", t)
	return k.result(C.rush_view(k.ctx, t.c(), cLen(shape), cSizes(shape), k.out(0)))
}

// Transpose returns a view with two axes exchanged.
func (c *Context) Transpose(t *Tensor, axis0, axis1 int) *Tensor {
	k := c.begin("Transpose", t)
	return k.result(C.rush_transpose(k.ctx, t.c(), cInt32(axis0), cInt32(axis1), k.out(0)))
}

// T returns a view with the last two axes exchanged, which transposes each matrix of a batch.
func (c *Context) T(t *Tensor) *Tensor {
	k := c.begin("T", t)
	return k.result(C.rush_transpose(k.ctx, t.c(), -2, -1, k.out(0)))
}

// Permute returns a view whose axis i is axis axes[i] of t.
func (c *Context) Permute(t *Tensor, axes ...int) *Tensor {
	k := c.begin("Permute", t)
	return k.result(C.rush_permute(k.ctx, t.c(), cLen(axes), cAxes(axes), k.out(0)))
}

// Slice returns a view of the positions from start up to stop along an axis. As in Python, a
// negative position counts from the end, and one past either end is clamped.
func (c *Context) Slice(t *Tensor, axis, start, stop int) *Tensor {
	k := c.begin("Slice", t)
	return k.result(C.rush_slice(k.ctx, t.c(), cInt32(axis), C.int64_t(start), C.int64_t(stop), 1,
		k.out(0)))
}

// SliceStep is [Context.Slice] with a step, which may be negative.
func (c *Context) SliceStep(t *Tensor, axis, start, stop, step int) *Tensor {
	k := c.begin("SliceStep", t)
	return k.result(C.rush_slice(k.ctx, t.c(), cInt32(axis), C.int64_t(start), C.int64_t(stop),
		C.int64_t(step), k.out(0)))
}

// Select returns a view of one position along an axis, without that axis. A negative index counts
// from the end, and one out of range gives [ErrIndex].
func (c *Context) Select(t *Tensor, axis, index int) *Tensor {
	k := c.begin("Select", t)
	return k.result(C.rush_select(k.ctx, t.c(), cInt32(axis), C.int64_t(index), k.out(0)))
}

// Flip returns a view with the given axes reversed, or all of them if axes is nil, as when none is
// given. An empty list that is not nil reverses none.
func (c *Context) Flip(t *Tensor, axes ...int) *Tensor {
	k := c.begin("Flip", t)
	return k.result(C.rush_flip(k.ctx, t.c(), cLen(axes), cAxes(axes), k.out(0)))
}

// Squeeze returns a view without the given axes, which must have size 1. If axes is nil, as when none
// is given, it removes every axis of size 1. An empty list that is not nil removes none.
func (c *Context) Squeeze(t *Tensor, axes ...int) *Tensor {
	k := c.begin("Squeeze", t)
	return k.result(C.rush_squeeze(k.ctx, t.c(), cLen(axes), cAxes(axes), k.out(0)))
}

// Unsqueeze returns a view with a new axis of size 1, at that position in the result.
func (c *Context) Unsqueeze(t *Tensor, axis int) *Tensor {
	k := c.begin("Unsqueeze", t)
	return k.result(C.rush_unsqueeze(k.ctx, t.c(), cInt32(axis), k.out(0)))
}

// BroadcastTo returns a read-only view of t repeated to a shape.
func (c *Context) BroadcastTo(t *Tensor, shape ...int) *Tensor {
	k := c.begin("BroadcastTo", t)
	return k.result(C.rush_broadcast_to(k.ctx, t.c(), cLen(shape), cSizes(shape), k.out(0)))
}

// Diagonal returns a view of the elements at position i of axis0 and i+offset of axis1. Both axes
// are removed, and the diagonal becomes the last axis.
func (c *Context) Diagonal(t *Tensor, offset, axis0, axis1 int) *Tensor {
	k := c.begin("Diagonal", t)
	return k.result(C.rush_diagonal(k.ctx, t.c(), C.int64_t(offset), cInt32(axis0), cInt32(axis1),
		k.out(0)))
}
