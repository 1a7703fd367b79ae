package rushlight

// #include "bridge.h"
import "C"

import (
	"runtime"
	"unsafe"
)

// MaxRank is the most dimensions that a tensor can have.
const MaxRank = C.RUSH_MAX_RANK

// A Tensor is an array with a shape and an element type, on one device; or else the error of the
// operation that should have made it. The properties of a tensor that has failed, is closed or is
// nil are all zero values, and [Tensor.Err] says why.
type Tensor struct {
	handle *handle // nil if err is set
	err    error
	// The context that made it, and through that any scope that it has been passed to.
	maker *Context
}

// Failed returns a tensor that carries err, so that a function of yours can fail as operations do.
func Failed(err error) *Tensor { return &Tensor{err: err} }

// ref returns nil for a tensor that is nil or has failed.
func (t *Tensor) ref() *handle {
	if t == nil {
		return nil
	}
	return t.handle
}

// c returns the C tensor, which is valid only while the handle is acquired.
func (t *Tensor) c() *C.rush_tensor {
	if h := t.ref(); h != nil {
		return (*C.rush_tensor)(h.pointer)
	}
	return nil
}

// Err returns nil if t can be used. Otherwise it returns the first error in the operations that led
// to t, or one that wraps [ErrClosed]. It does not wait for a GPU.
func (t *Tensor) Err() error { return t.check("Err") }

func (t *Tensor) check(op string) error {
	defer runtime.KeepAlive(t) // The finalizer of its scope would close it.
	switch {
	case t != nil && t.err != nil:
		return t.err
	case t.ref() == nil:
		return errorf(op, ErrArgument, "the tensor is nil")
	case t.handle.closed():
		return errorf(op, ErrClosed, "the tensor is closed")
	}
	return nil
}

// Close frees the tensor, once operations in progress have finished with it. Its views stay valid.
// Close may be called more than once, and on any tensor, and always returns nil.
func (t *Tensor) Close() error {
	t.ref().close()
	return nil
}

// Retain returns a second reference to t, with no copy, which is closed separately. Like any result,
// it belongs to c if that is a scope. Unless both are on the CPU, t and c must come from one call of
// [NewContext].
func (c *Context) Retain(t *Tensor) *Tensor {
	k := c.begin("Retain", t)
	if k.err == nil && t.maker.device != c.device && (t.maker.Device() != "cpu" || c.Device() != "cpu") {
		k.failf(ErrWrongDevice, "t belongs to another context, on %s", t.maker.Device())
	}
	if k.err == nil {
		*k.out(0) = C.rush_tensor_retain(t.c())
	}
	return k.result(C.RUSH_OK)
}

// SameAs reports whether t and u are one tensor, as a result of [Context.Retain] and its argument
// are. A view is another tensor, with a gradient of its own.
func (t *Tensor) SameAs(u *Tensor) bool {
	return t == u || t.c() == u.c() && t.Err() == nil && u.Err() == nil
}

// property reads something that never changes, so it needs no lock.
func property[T any](t *Tensor, get func() T) (value T) {
	if h := t.ref(); h != nil && h.acquire() {
		defer h.release()
		value = get()
	}
	return value
}

// perAxis copies an array that has one number for each dimension.
func (t *Tensor) perAxis(first *C.int64_t) []int {
	values := make([]int, C.rush_tensor_rank(t.c()))
	for i, n := range unsafe.Slice(first, len(values)) {
		values[i] = int(n)
	}
	return values
}

// DType returns the element type.
func (t *Tensor) DType() DType {
	return property(t, func() DType { return DType(C.rush_tensor_dtype(t.c())) })
}

// Rank returns the number of dimensions.
func (t *Tensor) Rank() int {
	return property(t, func() int { return int(C.rush_tensor_rank(t.c())) })
}

// Shape returns the size of each dimension, in a new slice.
func (t *Tensor) Shape() []int {
	return property(t, func() []int { return t.perAxis(C.rush_tensor_shape(t.c())) })
}

// Strides returns the step of each dimension, in elements, in a new slice.
func (t *Tensor) Strides() []int {
	return property(t, func() []int { return t.perAxis(C.rush_tensor_strides(t.c())) })
}

// Len returns the number of elements, over all dimensions.
func (t *Tensor) Len() int {
	return property(t, func() int { return int(C.rush_tensor_count(t.c())) })
}

// Device returns "cpu" or "cuda:N".
func (t *Tensor) Device() string {
	return property(t, func() string { return C.GoString(C.rush_tensor_device(t.c())) })
}

// IsContiguous reports whether the elements lie densely in row-major order.
func (t *Tensor) IsContiguous() bool {
	return property(t, func() bool { return C.rush_tensor_is_contiguous(t.c()) != 0 })
}

// IsReadOnly reports whether writes are refused, as they are for a broadcast view.
func (t *Tensor) IsReadOnly() bool {
	return property(t, func() bool { return C.rush_tensor_is_read_only(t.c()) != 0 })
}

// IsUnique reports whether no view, and no result of [Context.Retain], shares the tensor's memory.
func (t *Tensor) IsUnique() bool {
	return property(t, func() bool { return C.rush_tensor_is_unique(t.c()) != 0 })
}

// UnsafePointer returns the address, on the tensor's device, of the element at index zero. It is
// valid while t is open and reachable. On a GPU, use it on the context's stream, or after
// [Context.Synchronize].
func (t *Tensor) UnsafePointer() unsafe.Pointer {
	return property(t, func() unsafe.Pointer { return C.rush_tensor_data(t.c()) })
}
