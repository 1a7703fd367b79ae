package rushlight

// #include "bridge.h"
import "C"

import (
	"math"
	"unsafe"
)

// cString is like C.CString, but the garbage collector owns the copy.
func cString(s string) *C.char {
	return (*C.char)(unsafe.Pointer(&append([]byte(s), 0)[0]))
}

// cInt32 saturates, so that an axis or count that is out of range stays so.
func cInt32(n int) C.int32_t {
	return C.int32_t(max(math.MinInt32, min(n, math.MaxInt32)))
}

func cBool(b bool) C.int32_t {
	if b {
		return 1
	}
	return 0
}

func cLen[T any](s []T) C.int32_t { return cInt32(len(s)) }

// cArray converts each element, and returns nil if there are none.
func cArray[From, To any](s []From, convert func(From) To) *To {
	if len(s) == 0 {
		return nil
	}
	array := make([]To, len(s))
	for i, x := range s {
		array[i] = convert(x)
	}
	return &array[0]
}

func cSizes(sizes []int) *C.int64_t {
	return cArray(sizes, func(n int) C.int64_t { return C.int64_t(n) })
}

// cAxes gives NULL, which may mean all axes, only for a nil slice.
func cAxes(axes []int) *C.int32_t {
	if axes != nil && len(axes) == 0 {
		return new(C.int32_t)
	}
	return cArray(axes, cInt32)
}

func cTensors(tensors []*Tensor) **C.rush_tensor { return cArray(tensors, (*Tensor).c) }

// orZero gives the defaults for nil options.
func orZero[T any](opts *T) (o T) {
	if opts != nil {
		o = *opts
	}
	return o
}

// readText calls a function that fills a buffer as snprintf does, until the text fits.
func readText(fill func(text *C.char, capacity C.size_t, length *C.size_t) C.rush_status) (string, C.rush_status) {
	for capacity := C.size_t(4096); ; {
		var length C.size_t
		text := make([]C.char, capacity)
		if status := fill(&text[0], capacity, &length); status != C.RUSH_OK {
			return "", status
		}
		if length < capacity {
			return C.GoString(&text[0]), C.RUSH_OK
		}
		capacity = length + 1
	}
}
