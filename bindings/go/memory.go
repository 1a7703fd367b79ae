package rushlight

// #include "bridge.h"
import "C"

import (
	"math"
	"runtime/cgo"
	"sync/atomic"
	"unsafe"
)

// MemoryStats is what a context and its scopes hold on their device. Sizes are as rounded up by the
// cache, and include work space but not wrapped memory.
type MemoryStats struct {
	_ struct{} // It may gain numbers, so a literal needs keys.

	LiveBytes         uint64 // in tensors that are alive
	CachedBytes       uint64 // kept for reuse
	PeakBytes         uint64 // the highest that LiveBytes has been
	LiveTensors       uint64 // views included
	SystemAllocations uint64 // how often the cache has asked the system for memory
}

// MemoryStats returns the present use of memory.
func (c *Context) MemoryStats() (MemoryStats, error) {
	s := C.rush_memory_stats{size: C.sizeof_rush_memory_stats}
	k := c.begin("MemoryStats")
	err := k.end(C.rush_memory_query(k.ctx, &s))
	return MemoryStats{
		LiveBytes:         uint64(s.live_bytes),
		CachedBytes:       uint64(s.cached_bytes),
		PeakBytes:         uint64(s.peak_bytes),
		LiveTensors:       uint64(s.live_tensors),
		SystemAllocations: uint64(s.system_allocations),
	}, err
}

// TrimMemory returns all cached memory to the system.
func (c *Context) TrimMemory() error {
	k := c.begin("TrimMemory")
	return k.end(C.rush_memory_trim(k.ctx))
}

// SetMemoryLimit changes the limit on live and cached bytes; 0 removes it. Live tensors stay.
func (c *Context) SetMemoryLimit(bytes uint64) error {
	k := c.begin("SetMemoryLimit")
	return k.end(C.rush_memory_set_limit(k.ctx, cBytes(bytes)))
}

// cBytes saturates where size_t has 32 bits.
func cBytes(n uint64) C.size_t { return C.size_t(min(n, math.MaxUint)) }

// An Allocator supplies host memory, which must lie outside the Go heap or be pinned. Its methods
// may run on any goroutine, until the context and its last tensor and formula are closed, and must
// not call this package. A panic cannot pass through C, so it is dropped: in Allocate, it counts as
// nil.
type Allocator interface {
	// Allocate returns memory of the given size and alignment, or nil.
	Allocate(bytes, alignment uintptr) unsafe.Pointer
	// Free takes back what Allocate returned for the same size.
	Free(memory unsafe.Pointer, bytes uintptr)
}

// A registeredAllocator stays known to C while its context is open or any of its blocks is out.
type registeredAllocator struct {
	Allocator
	users atomic.Int64
}

func registerAllocator(a Allocator) cgo.Handle {
	r := &registeredAllocator{Allocator: a}
	r.users.Store(1)
	return cgo.NewHandle(r)
}

func releaseAllocator(h cgo.Handle) {
	if h != 0 && h.Value().(*registeredAllocator).users.Add(-1) == 0 {
		h.Delete()
	}
}

func dropPanic() { _ = recover() }

//export rushGoAllocate
func rushGoAllocate(h C.uintptr_t, bytes, alignment C.size_t) unsafe.Pointer {
	defer dropPanic()
	a := cgo.Handle(h).Value().(*registeredAllocator)
	memory := a.Allocate(uintptr(bytes), uintptr(alignment))
	if memory != nil {
		a.users.Add(1)
	}
	return memory
}

//export rushGoFree
func rushGoFree(h C.uintptr_t, memory unsafe.Pointer, bytes C.size_t) {
	defer releaseAllocator(cgo.Handle(h))
	defer dropPanic()
	cgo.Handle(h).Value().(*registeredAllocator).Free(memory, uintptr(bytes))
}
