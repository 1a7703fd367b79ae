package rushlight

// #include "bridge.h"
import "C"

// Concatenate joins tensors along an axis. Their types, and their other sizes, must match.
func (c *Context) Concatenate(tensors []*Tensor, axis int) *Tensor {
	k := c.begin("Concatenate", tensors...)
	return k.result(C.rush_concatenate(k.ctx, cLen(tensors), cTensors(tensors), cInt32(axis),
		k.out(0)))
}

// Stack joins tensors of one type and shape along a new axis, at that position in the result.
func (c *Context) Stack(tensors []*Tensor, axis int) *Tensor {
	k := c.begin("Stack", tensors...)
	return k.result(C.rush_stack(k.ctx, cLen(tensors), cTensors(tensors), cInt32(axis), k.out(0)))
}

// A PadMode says what [Context.Pad] puts around the elements a b c.
type PadMode int32

// The modes are those of NumPy.
const (
	PadConstant  PadMode = C.RUSH_PAD_CONSTANT  // v v | a b c | v v
	PadEdge      PadMode = C.RUSH_PAD_EDGE      // a a | a b c | c c
	PadReflect   PadMode = C.RUSH_PAD_REFLECT   // c b | a b c | b a
	PadSymmetric PadMode = C.RUSH_PAD_SYMMETRIC // b a | a b c | c b
	PadWrap      PadMode = C.RUSH_PAD_WRAP      // b c | a b c | a b
)

// PadOptions are the options of [Context.Pad]. The default is to pad with zeros.
type PadOptions struct {
	_ extensible

	Mode  PadMode
	Value Scalar // for PadConstant only
}

// Pad lengthens the last len(widths) axes. For each in turn, widths holds how many positions to add
// before and how many after.
func (c *Context) Pad(t *Tensor, widths [][2]int, opts *PadOptions) *Tensor {
	o := orZero(opts)
	var flat []int
	for _, pair := range widths {
		flat = append(flat, pair[:]...)
	}
	k := c.begin("Pad", t)
	value := k.scalar(o.Value, "Value")
	return k.result(C.rush_pad(k.ctx, t.c(), cLen(flat), cSizes(flat), C.rush_pad_mode(o.Mode),
		value, k.out(0)))
}

// Tril returns the lower triangle of each matrix: zero where column - row > offset.
func (c *Context) Tril(t *Tensor, offset int) *Tensor {
	k := c.begin("Tril", t)
	return k.result(C.rush_tril(k.ctx, t.c(), C.int64_t(offset), k.out(0)))
}

// Triu returns the upper triangle of each matrix: zero where column - row < offset.
func (c *Context) Triu(t *Tensor, offset int) *Tensor {
	k := c.begin("Triu", t)
	return k.result(C.rush_triu(k.ctx, t.c(), C.int64_t(offset), k.out(0)))
}
