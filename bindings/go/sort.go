package rushlight

// #include "bridge.h"
import "C"

// An Order is the direction of a sort. Both are stable, and in both NaNs come last.
type Order int32

// The directions.
const (
	Ascending Order = iota
	Descending
)

// descending converts an Order.
func (k *call) descending(order Order) bool {
	if order != Ascending && order != Descending {
		k.failf(ErrArgument, "order %d is unknown", order)
	}
	return order == Descending
}

// Sort returns the elements of t in order along an axis.
func (c *Context) Sort(t *Tensor, axis int, order Order) *Tensor {
	k := c.begin("Sort", t)
	descending := k.descending(order)
	return k.result(C.rush_sort(k.ctx, t.c(), cInt32(axis), cBool(descending), k.out(0)))
}

// ArgSort returns the I64 positions from which [Context.Sort] takes its elements. [Context.Gather]
// applies them.
func (c *Context) ArgSort(t *Tensor, axis int, order Order) *Tensor {
	k := c.begin("ArgSort", t)
	descending := k.descending(order)
	return k.result(C.rush_argsort(k.ctx, t.c(), cInt32(axis), cBool(descending), k.out(0)))
}

// TopK returns the first count results of [Context.Sort] and [Context.ArgSort], so [Descending] gives
// the largest.
func (c *Context) TopK(t *Tensor, count, axis int, order Order) (values, indices *Tensor) {
	k := c.begin("TopK", t)
	largest := k.descending(order)
	k.results(C.rush_top_k(k.ctx, t.c(), C.int64_t(count), cInt32(axis), cBool(largest),
		k.out(0), k.out(1)), &values, &indices)
	return values, indices
}
