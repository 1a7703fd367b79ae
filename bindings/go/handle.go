package rushlight

import (
	"runtime"
	"sync/atomic"
	"unsafe"
)

// A handle owns one C object. It counts the calls that are using the object, so that a Close on
// another goroutine neither waits for them nor frees it under them: the last to finish frees it.
type handle struct {
	state   atomic.Int32 // the number of users, with closedBit
	watched atomic.Bool  // whether it has a finalizer
	pointer unsafe.Pointer
	free    func(unsafe.Pointer)
}

const closedBit = 1 << 30

// acquire reports whether the object may be used. If so, release must follow.
func (h *handle) acquire() bool {
	for {
		state := h.state.Load()
		if state&closedBit != 0 {
			return false
		}
		if h.state.CompareAndSwap(state, state+1) {
			return true
		}
	}
}

func (h *handle) release() {
	if h.state.Add(-1) == closedBit {
		h.free(h.pointer)
	}
}

func (h *handle) closed() bool { return h.state.Load()&closedBit != 0 }

// close does nothing to a nil handle.
func (h *handle) close() {
	for h != nil {
		state := h.state.Load()
		if state&closedBit != 0 {
			return
		}
		if h.state.CompareAndSwap(state, state|closedBit) {
			if state == 0 {
				h.free(h.pointer)
			}
			if h.watched.Load() {
				runtime.SetFinalizer(h, nil)
			}
			return
		}
	}
}

// unscopedHandle takes over an object that no scope will hold.
func unscopedHandle(object unsafe.Pointer, free func(unsafe.Pointer)) *handle {
	h := &handle{pointer: object, free: free}
	h.closeWhenUnreachable()
	return h
}

// closeWhenUnreachable is the backstop for a handle that no scope holds.
func (h *handle) closeWhenUnreachable() {
	h.watched.Store(true)
	runtime.SetFinalizer(h, (*handle).close)
}
