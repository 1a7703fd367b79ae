package rushlight

// #include "bridge.h"
import "C"

import (
	"runtime"
	"runtime/cgo"
	"unsafe"
)

// WrapOptions are the options of [WrapSlice] and [Context.WrapPointer].
type WrapOptions struct {
	_ extensible

	// Strides has one step for each dimension, in elements. The default is dense and row-major.
	Strides []int
	// ReadOnly refuses writes. Strides that may reach an element twice imply it.
	ReadOnly bool
	// Release runs on a goroutine of its own, once the last tensor that uses the memory is closed and
	// the work queued on it is done. It does not run if wrapping fails.
	Release func()
}

// WrapSlice returns a CPU tensor that shares the memory of data, with no copy. The memory is pinned
// until the tensor and its views are closed. Do not change it while an operation uses it; the race
// detector cannot see that mistake.
//
// The element at index zero is data[0], so strides must not be negative. With the default strides,
// the shape must have exactly len(data) elements.
func WrapSlice[T Element](c *Context, data []T, shape []int, opts *WrapOptions) *Tensor {
	o := orZero(opts)
	k := c.begin("WrapSlice")
	if c.Device() != "cpu" {
		k.failf(ErrWrongDevice, "a slice is in host memory, but the context is on %s", c.Device())
	}
	if !fitsSlice(shape, o.Strides, len(data)) {
		k.failf(ErrShape, "shape %v with strides %v does not fit %d elements", shape, o.Strides, len(data))
	}
	return k.wrap(unsafe.Pointer(unsafe.SliceData(data)), DTypeOf[T](), shape, o)
}

// fitsSlice divides instead of multiplying, so that nothing overflows.
func fitsSlice(shape, strides []int, length int) bool {
	if strides != nil && len(strides) != len(shape) {
		return false
	}
	for _, size := range shape {
		if size <= 0 {
			return size == 0 && (length == 0 || strides != nil)
		}
	}
	if strides == nil {
		for _, size := range shape {
			if length%size != 0 {
				return false
			}
			length /= size
		}
		return length == 1
	}
	room := length - 1
	for i, stride := range strides {
		if stride < 0 || stride > 0 && shape[i]-1 > room/stride {
			return false
		}
		room -= (shape[i] - 1) * stride
	}
	return room >= 0
}

// WrapPointer returns a tensor of memory on the device of c, with no copy. data is the address of
// the element at index zero, aligned for the type, and strides may have any sign. Nothing can check
// that the memory is large enough. It must stay valid until opts.Release would run.
func (c *Context) WrapPointer(data unsafe.Pointer, dtype DType, shape []int, opts *WrapOptions) *Tensor {
	o := orZero(opts)
	k := c.begin("WrapPointer")
	if o.Strides != nil && len(o.Strides) != len(shape) {
		k.failf(ErrShape, "shape %v and strides %v differ in length", shape, o.Strides)
	}
	return k.wrap(data, dtype, shape, o)
}

// A loan is memory that C has the use of.
type loan struct {
	pinner  runtime.Pinner
	release func()
}

func (k *call) wrap(data unsafe.Pointer, dtype DType, shape []int, o WrapOptions) *Tensor {
	l := &loan{release: o.Release}
	l.pinner.Pin(data) // It ignores memory outside the Go heap.
	h := cgo.NewHandle(l)
	status := C.rush_go_wrap(k.ctx, dtype.c(), cLen(shape), cSizes(shape), cSizes(o.Strides),
		(*C.char)(data), cBool(o.ReadOnly), C.uintptr_t(h), k.out(0))
	if status != C.RUSH_OK {
		l.pinner.Unpin()
		h.Delete()
	}
	return k.result(status)
}

//export rushGoRelease
func rushGoRelease(h C.uintptr_t) {
	l := cgo.Handle(h).Value().(*loan)
	cgo.Handle(h).Delete()
	l.pinner.Unpin()
	if l.release != nil {
		// Here a context may be locked, and a panic would unwind through C.
		go l.release()
	}
}
