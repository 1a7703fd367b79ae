package rushlight

// #include "bridge.h"
import "C"

import (
	"runtime"
	"strings"
	"unsafe"
)

// maxOutputs is the most tensors that one C function returns.
const maxOutputs = max(C.RUSH_FORMULA_MAX_TENSORS, C.RUSH_PLUGIN_MAX_COUNT)

// A call is the one C call in progress on a device. Every wrapper has this form:
//
//	k := c.begin("Add", a, b)
//	return k.result(C.rush_add(k.ctx, a.c(), b.c(), k.out(0)))
//
// begin locks the device, and result, results or end unlocks it once any message has been copied.
// A failure found in Go sets ctx to nil, and the C function then returns without reading its other
// arguments. So conversions that can fail, such as scalar, come before the statement that reads ctx.
type call struct {
	ctx   *C.rush_context
	op    string
	err   error
	cause error // what a callback returned
	level *level
	owner *Context // of the results
	held  []*handle
	// Apart from the rest, because memory passed to C must hold no Go pointers.
	outputs *[maxOutputs]*C.rush_tensor
}

// beginRead starts a call that makes no tensor, so it does not matter if the scope is closed.
func (c *Context) beginRead(op string, inputs ...*Tensor) *call {
	usable := c.orAbsent()
	l := usable.lock()
	k := &l.call
	k.ctx, k.op, k.owner = usable.device.ctx, op, usable
	if usable != c {
		k.failf(ErrArgument, "the context is nil")
	}
	k.use(inputs...)
	if usable.device.ctx == nil {
		k.failf(ErrClosed, "the context is closed")
	} else if l.tape != nil {
		l.steerTape(usable.device.ctx, c.tape)
	}
	return k
}

func (c *Context) begin(op string, inputs ...*Tensor) *call {
	k := c.beginRead(op, inputs...)
	if k.owner.err != nil {
		k.fail(k.owner.err)
	}
	if s := k.owner.scope; s != nil && s.closed.Load() {
		k.failf(ErrClosed, "the scope is closed")
	}
	return k
}

// fail keeps the first error, and disarms the call.
func (k *call) fail(err error) {
	if k.err == nil {
		k.ctx, k.err = nil, err
	}
}

func (k *call) failf(code Code, format string, args ...any) {
	k.fail(errorf(k.op, code, format, args...))
}

// use keeps tensors open until the call ends, or fails with the reason that one is unusable.
func (k *call) use(tensors ...*Tensor) {
	for _, t := range tensors {
		if t != nil && t.err != nil {
			k.fail(t.err)
		} else {
			k.hold(t.ref(), "tensor")
			runtime.KeepAlive(t) // Until now, the finalizer of its scope could have closed it.
		}
	}
}

// useOptional is use for tensors that may be nil.
func (k *call) useOptional(tensors ...*Tensor) {
	for _, t := range tensors {
		if t != nil {
			k.use(t)
		}
	}
}

// hold keeps an object open until the call ends, and returns it.
func (k *call) hold(h *handle, what string) unsafe.Pointer {
	switch {
	case h == nil:
		k.failf(ErrArgument, "a %s is nil", what)
	case !h.acquire():
		k.failf(ErrClosed, "a %s is closed", what)
	default:
		k.held = append(k.held, h)
		return h.pointer
	}
	return nil
}

// out is where C writes result i.
func (k *call) out(i int) **C.rush_tensor { return &k.outputs[i] }

// outUnless is out, or nil for a result that is not to be computed.
func (k *call) outUnless(skip bool, i int) **C.rush_tensor {
	if skip {
		k.outputs[i] = nil
		return nil
	}
	return k.out(i)
}

// end finishes a call that has no tensors as results.
func (k *call) end(status C.rush_status) error {
	k.check(status)
	err := k.err
	for i, h := range k.held {
		h.release()
		k.held[i] = nil
	}
	k.held, k.owner, k.err, k.cause = k.held[:0], nil, nil, nil
	k.level.mu.Unlock()
	return err
}

func (k *call) check(status C.rush_status) {
	if k.err == nil && status != C.RUSH_OK {
		err := errorFromC(k.op, status, C.rush_context_error(k.ctx))
		err.Cause = k.cause
		k.fail(err)
	}
}

// results finishes a call, and stores output i through targets[i], unless that is nil.
func (k *call) results(status C.rush_status, targets ...**Tensor) {
	k.check(status)
	for i, target := range targets {
		if target != nil {
			*target = k.take(k.outputs[i])
		}
	}
	k.end(status)
}

// resultList finishes a call that has any number of results, which C wrote into outputs.
func (k *call) resultList(status C.rush_status, outputs []*C.rush_tensor) ([]*Tensor, error) {
	k.check(status)
	tensors := make([]*Tensor, len(outputs))
	for i, output := range outputs {
		tensors[i] = k.take(output)
	}
	return tensors, k.end(status)
}

func (k *call) take(output *C.rush_tensor) *Tensor {
	switch {
	case k.err != nil:
		return Failed(k.err)
	case output == nil:
		return nil
	}
	return k.owner.adopt(output)
}

// result finishes a call that has one result.
func (k *call) result(status C.rush_status) (t *Tensor) {
	k.results(status, &t)
	return t
}

// text converts a string, which C would cut short at a NUL.
func (k *call) text(s, name string) *C.char {
	if strings.IndexByte(s, 0) >= 0 {
		k.failf(ErrArgument, "%s holds a NUL byte", name)
	}
	return cString(s)
}
