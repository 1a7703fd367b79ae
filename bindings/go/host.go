package rushlight

// #include "bridge.h"
import "C"

import (
	"math"
	"runtime"
	"unsafe"
)

// FromSlice copies row-major data into a new tensor. With a nil shape, as when none is given, the
// result is a vector. An empty one that is not nil has rank 0.
func FromSlice[T Element](c *Context, data []T, shape ...int) *Tensor {
	if shape == nil {
		shape = []int{len(data)}
	}
	return c.fromHost("FromSlice", DTypeOf[T](), shape, asBytes(data))
}

// FromValue returns a tensor of rank 0.
func FromValue[T Element](c *Context, value T) *Tensor {
	return c.fromHost("FromValue", DTypeOf[T](), nil, asBytes([]T{value}))
}

func (c *Context) fromHost(op string, dtype DType, shape []int, data []byte) *Tensor {
	k := c.begin(op)
	return k.result(C.rush_go_from_host(k.ctx, dtype.c(), cLen(shape), cSizes(shape),
		cData(data), C.size_t(len(data)), k.out(0)))
}

// ToSlice returns the elements of t in row-major order. T must be its element type. Like every read,
// it waits for a GPU and reports any fault that the queued work met.
func ToSlice[T Element](t *Tensor) ([]T, error) {
	if err := t.checkType("ToSlice", DTypeOf[T]()); err != nil {
		return nil, err
	}
	data, ok := tryMake[T](t.Len())
	if !ok {
		return nil, errorf("ToSlice", ErrNoMemory, "shape %v is too large for memory", t.Shape())
	}
	if err := t.toHost("ToSlice", asBytes(data)); err != nil {
		return nil, err
	}
	return data, nil
}

// tryMake reports false for a length that memory cannot hold, as that of a broadcast view may be. It
// asks the system first, because Go cannot recover from running out of memory.
func tryMake[T any](n int) (s []T, ok bool) {
	const worthAsking = 1 << 20
	var element T
	if n >= worthAsking && C.rush_go_has_room(C.size_t(n), C.size_t(unsafe.Sizeof(element))) == 0 {
		return nil, false
	}
	defer dropPanic()
	return make([]T, n), true
}

// CopyToSlice is [ToSlice] into existing memory, which must have exactly the tensor's length.
func CopyToSlice[T Element](destination []T, t *Tensor) error {
	if err := t.checkType("CopyToSlice", DTypeOf[T]()); err != nil {
		return err
	}
	return t.toHost("CopyToSlice", asBytes(destination))
}

func (t *Tensor) checkType(op string, wanted DType) error {
	// In this order, a Close in between is reported as such.
	dtype := t.DType()
	if err := t.check(op); err != nil {
		return err
	}
	if dtype != wanted {
		return errorf(op, ErrDType, "the tensor is %v, but the slice is %v", dtype, wanted)
	}
	return nil
}

func (t *Tensor) toHost(op string, data []byte) error {
	k := t.maker.beginRead(op, t)
	return k.end(C.rush_go_to_host(k.ctx, t.c(), cData(data), C.size_t(len(data))))
}

// asBytes is the memory of s.
func asBytes[T any](s []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(element)))
}

func cData(data []byte) *C.char { return (*C.char)(unsafe.Pointer(unsafe.SliceData(data))) }

func (t *Tensor) item(op string) (value C.rush_scalar, dtype DType, err error) {
	dtype = t.DType()
	if err := t.check(op); err != nil {
		return value, 0, err
	}
	k := t.maker.beginRead(op, t)
	err = k.end(C.rush_item(k.ctx, t.c(), &value))
	return value, dtype, err
}

// Int returns the only element of a tensor of integers or Bool.
func (t *Tensor) Int() (int64, error) {
	value, dtype, err := t.item("Int")
	switch {
	case err != nil:
		return 0, err
	case dtype == U64 && value.real != 0:
		return 0, errorf("Int", ErrDType, "the value is above %d", int64(math.MaxInt64))
	case dtype > I64:
		return 0, errorf("Int", ErrDType, "the tensor is %v, not of integers", dtype)
	}
	return int64(value.integer), nil
}

// Float returns the only element of a tensor of any type that is not complex.
func (t *Tensor) Float() (float64, error) {
	value, dtype, err := t.item("Float")
	if err == nil && (dtype == C64 || dtype == C128) {
		return 0, errorf("Float", ErrDType, "the tensor is %v, which is complex", dtype)
	}
	return realPart(value), err
}

// Complex returns the only element of a tensor of any type.
func (t *Tensor) Complex() (complex128, error) {
	value, _, err := t.item("Complex")
	return complex(realPart(value), float64(value.imag)), err
}

// realPart avoids a needless addition, which would turn -0 into 0.
func realPart(s C.rush_scalar) float64 {
	if s.integer == 0 {
		return float64(s.real)
	}
	return float64(s.integer) + float64(s.real)
}

// Transfer copies t, from any context, to the device of c. The copy is ordered after the work that
// is queued on the other context, which must still be open if it is a GPU's.
func (c *Context) Transfer(t *Tensor) *Tensor {
	if err := t.check("Transfer"); err != nil {
		return Failed(err)
	}
	source := t.maker.device
	defer runtime.KeepAlive(source) // Its finalizer would release the context that C is using.
	var k *call
	switch {
	case source.name == "cpu":
		k = c.begin("Transfer", t)
		return k.result(C.rush_transfer(k.ctx, nil, t.c(), k.out(0)))
	case source == c.orAbsent().device:
		k = c.begin("Transfer", t)
	case source.id < c.orAbsent().device.id:
		defer t.maker.lock().mu.Unlock()
		k = c.begin("Transfer", t)
	default:
		k = c.begin("Transfer", t)
		defer t.maker.lock().mu.Unlock()
	}
	if source.ctx == nil {
		k.failf(ErrClosed, "the tensor's context is closed")
	}
	return k.result(C.rush_transfer(k.ctx, source.ctx, t.c(), k.out(0)))
}
