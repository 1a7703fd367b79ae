package rushlight

// #include "bridge.h"
import "C"

import "unsafe"

// DLPackOptions are the options of [Context.FromDLPack] and [Context.ToDLPack].
type DLPackOptions struct {
	_ extensible

	// Legacy means a DLManagedTensor, from before DLPack 1.0, and not a DLManagedTensorVersioned.
	Legacy bool
	// ReadOnly forbids the receiver to write. A legacy export cannot say so, and fails.
	ReadOnly bool
	// UseStream makes the receiver's stream wait for the giver's. Stream is the other library's
	// cudaStream_t. Without it, an export waits for the context, and an import takes the data to be
	// ready.
	UseStream bool
	Stream    uintptr
}

func (o DLPackOptions) c() C.rush_go_dlpack_options {
	return C.rush_go_dlpack_options{
		stream:     C.uintptr_t(o.Stream),
		use_stream: cBool(o.UseStream),
		read_only:  cBool(o.ReadOnly),
		legacy:     cBool(o.Legacy),
	}
}

// FromDLPack returns a tensor of another library's memory, with no copy. It takes managed over: the
// deleter runs when the tensor and its views are closed, or at once after any error, when it must
// not use c. Nothing can check that managed is valid.
func (c *Context) FromDLPack(managed unsafe.Pointer, opts *DLPackOptions) *Tensor {
	k := c.begin("FromDLPack")
	return k.result(C.rush_go_from_dlpack(k.ctx, managed, orZero(opts).c(), k.out(0)))
}

// ToDLPack returns a struct that shares the memory of t, and keeps it until the receiver calls the
// struct's deleter. No scope owns it.
func (c *Context) ToDLPack(t *Tensor, opts *DLPackOptions) (unsafe.Pointer, error) {
	var managed unsafe.Pointer
	k := c.begin("ToDLPack", t)
	err := k.end(C.rush_go_to_dlpack(k.ctx, t.c(), orZero(opts).c(), &managed))
	return managed, err
}
