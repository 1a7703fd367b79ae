package rushlight

// #include "bridge.h"
import "C"

import (
	"runtime"
	"runtime/cgo"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A Context runs operations on one device, and caches its memory. Make one with [NewContext]. The
// operations of a nil or zero Context fail with [ErrArgument].
//
// [Context.Scope] derives a Context that also owns the tensors made through it, so a function that
// takes a *Context works with either kind.
type Context struct {
	_ [0]sync.Mutex // has go vet report a copy, which would not keep a scope from its finalizer

	device *device
	level  *level
	// Both are nil in a context from NewContext.
	scope  *scope
	parent *Context
	tape   *scope // of the Tape that records its calls, if any
	err    error  // why that tape could not be opened
}

// A device is the C context that a Context and all its scopes share.
type device struct {
	name, simd string
	// Two devices are locked in the order of their ids.
	id uint64
	// Closes ctx. Unlike the device, it is part of no cycle, so it can have a finalizer.
	handle *handle

	ctx *C.rush_context // nil once closed; the innermost level's lock guards it
	top *level
}

func (d *device) context() *Context { return &Context{device: d, level: d.top} }

// absent stands in for a nil or zero Context, so that its calls fail in the usual way.
var absent = (&device{top: newLevel(nil)}).context()

func (c *Context) orAbsent() *Context {
	if c == nil || c.device == nil {
		return absent
	}
	return c
}

var lastDeviceID atomic.Uint64

// ContextOptions are the options of [NewContext].
type ContextOptions struct {
	_ extensible

	// Threads is the most threads for Rushlight's own CPU kernels. The default is
	// $RUSHLIGHT_THREADS, or else every processor that the process may use.
	Threads int
	// MemoryLimit is the most bytes, live and cached together, to hold on the device.
	MemoryLimit uint64
	// DisableCache allocates exact sizes and frees at once. It is slow, and meant for memory checkers.
	DisableCache bool
	// Allocator supplies all host memory of the context and its tensors.
	Allocator Allocator
	// AllowTF32 lets a GPU round the inputs of F32 and C64 matrix products to TF32.
	AllowTF32 bool
	// AdoptStream queues the work of a GPU on Stream, a cudaStream_t, which may be 0 for the default
	// stream. It stays the caller's, and must outlive the context and its tensors.
	AdoptStream bool
	Stream      uintptr
}

// NewContext opens a device: "cpu", "cuda" (GPU 0), "cuda:N", or "auto" (the first usable GPU, or
// else the CPU). A GPU that is absent or unusable gives [ErrNoDevice].
func NewContext(name string, opts *ContextOptions) (*Context, error) {
	if strings.IndexByte(name, 0) >= 0 {
		return nil, errorf("NewContext", ErrArgument, "name holds a NUL byte")
	}
	o := orZero(opts)
	options := C.rush_context_options{
		size:          C.sizeof_rush_context_options,
		memory_limit:  cBytes(o.MemoryLimit),
		adopt_stream:  cBool(o.AdoptStream),
		threads:       cInt32(o.Threads),
		allow_tf32:    cBool(o.AllowTF32),
		disable_cache: cBool(o.DisableCache),
	}
	var allocator cgo.Handle
	if o.Allocator != nil {
		allocator = registerAllocator(o.Allocator)
	}
	var ctx *C.rush_context
	var reason [4096]C.char
	status := C.rush_go_context_new(cString(name), options, C.uintptr_t(o.Stream),
		C.uintptr_t(allocator), &reason[0], C.size_t(len(reason)), &ctx)
	if status != C.RUSH_OK {
		releaseAllocator(allocator)
		return nil, errorFromC("NewContext", status, &reason[0])
	}

	d := &device{
		name: C.GoString(C.rush_context_device(ctx)),
		simd: C.GoString(C.rush_context_simd(ctx)),
		id:   lastDeviceID.Add(1),
		ctx:  ctx,
		top:  newLevel(nil),
		handle: &handle{free: func(unsafe.Pointer) {
			C.rush_context_release(ctx)
			releaseAllocator(allocator)
		}},
	}
	d.handle.closeWhenUnreachable()
	return d.context(), nil
}

// Close frees the tensors of a scope. For a context from [NewContext], it waits for any operation
// in progress and closes the device, for all its scopes too. Its tensors must still be closed, which
// may be done later; until then, those on the CPU remain valid inputs to other contexts.
//
// Close may be called more than once, and always returns nil.
func (c *Context) Close() error {
	switch {
	case c.orAbsent() != c:
	case c.scope != nil:
		c.scope.close()
		runtime.SetFinalizer(c, nil)
		if c.tape == c.scope {
			c.beginRead("Close").end(C.RUSH_OK) // Any call ends a tape whose scope is closed.
		}
	default:
		defer c.lock().mu.Unlock()
		c.device.ctx = nil
		c.device.handle.close()
	}
	return nil
}

// Device returns "cpu" or "cuda:N".
func (c *Context) Device() string { return c.orAbsent().device.name }

// SIMD returns the level of the CPU kernels: "plain", "neon", "avx2" or "avx512".
func (c *Context) SIMD() string { return c.orAbsent().device.simd }

// Synchronize waits for all queued work, and reports any fault that it met. The CPU queues nothing.
func (c *Context) Synchronize() error {
	k := c.begin("Synchronize")
	return k.end(C.rush_synchronize(k.ctx))
}
