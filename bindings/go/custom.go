package rushlight

// #include "bridge.h"
import "C"

import (
	"errors"
	"fmt"
	"runtime/cgo"
	"unsafe"
)

// A CustomOperation is an operation with a derivative of your own, for [Context.ApplyCustom].
//
// Its functions run on the caller's goroutine, and get a scope s that is closed once their results
// have been taken. They see no tape of their caller, and may open one. They may use any tensor and
// scope, but a goroutine that they wait for must keep to s and its tensors: the context is busy for
// all others. An error or a panic becomes the error of the call. They must not end their goroutine,
// as runtime.Goexit and testing.T.Fatal do.
type CustomOperation struct {
	_ extensible

	Name    string // for messages
	Outputs int    // how many tensors Forward returns; the default is 1
	Forward func(s *Context, inputs []*Tensor) ([]*Tensor, error)
	// Backward returns one gradient for each input, with its type, and with its shape or one that it
	// broadcasts to. A nil gradient means zero. Without Backward, there is no derivative.
	Backward func(s *Context, saved *CustomCall) ([]*Tensor, error)
}

// A CustomCall is what the Backward of a [CustomOperation] is given.
type CustomCall struct {
	_ extensible

	Inputs, Outputs []*Tensor
	// OutputGradients are read-only. Each is zeros for an output that was not used, and nil for one
	// that is not floating-point.
	OutputGradients []*Tensor
	// Needed says, for each input, whether its gradient is wanted.
	Needed []bool
}

const maxCustomOutputs = 1 << 16

// An application is what C knows, through a cgo.Handle, as the user data of a custom operation.
type application struct {
	CustomOperation
	device *device
}

// ApplyCustom runs the operation's Forward. It returns one tensor for each output, and at least one,
// even after a failure.
func (c *Context) ApplyCustom(operation *CustomOperation, inputs ...*Tensor) []*Tensor {
	o := orZero(operation)
	k := c.begin("ApplyCustom", inputs...)
	if o.Forward == nil {
		k.failf(ErrArgument, "the operation has no Forward")
	}
	if o.Outputs < 0 || o.Outputs > maxCustomOutputs {
		k.failf(ErrArgument, "Outputs is %d, but must be from 0 to %d", o.Outputs, maxCustomOutputs)
		o.Outputs = 1
	}
	k.expectCallbacks()
	name, outputs := k.text(o.Name, "Name"), make([]*C.rush_tensor, max(o.Outputs, 1))
	h := cgo.NewHandle(&application{o, k.owner.device})
	results, _ := k.resultList(C.rush_go_custom_apply(k.ctx, name, C.uintptr_t(h), cBool(o.Backward != nil),
		cLen(inputs), cTensors(inputs), cLen(outputs), &outputs[0]), outputs)
	return results
}

// expectCallbacks keeps the C context until the call ends, even if a callback closes it.
func (k *call) expectCallbacks() { k.hold(k.owner.device.handle, "context") }

//export rushGoRunCustom
func rushGoRunCustom(h C.uintptr_t, ctx *C.rush_context, call *C.rush_custom_call) C.rush_status {
	a := cgo.Handle(h).Value().(*application)
	l := a.device.enterCallback()
	s := a.device.context().Scope()
	s.level = l
	message, code, err := a.run(s, call)
	s.Close()
	l.leaveCallback()
	if err == nil {
		return C.RUSH_OK
	}
	l.outer.call.cause = err
	return C.rush_context_fail(ctx, C.rush_status(code), cString(message))
}

//export rushGoReleaseCustom
func rushGoReleaseCustom(h C.uintptr_t) { cgo.Handle(h).Delete() }

// run stops any panic, which must not unwind through C. Even an error's methods may cause one.
func (a *application) run(s *Context, call *C.rush_custom_call) (message string, code Code, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v", value)
			message, code = err.Error(), ErrCallback
		}
	}()
	if err = a.compute(s, call); err == nil {
		return "", 0, nil
	}
	if !errors.As(err, &code) || code <= 0 {
		code = ErrCallback
	}
	return err.Error(), code, err
}

func (a *application) compute(s *Context, call *C.rush_custom_call) (err error) {
	var results []*Tensor
	inputs, count := s.borrow(call.inputs, call.input_count), int(call.output_count)
	forward := call.outputs == nil
	if forward {
		results, err = a.Forward(s, inputs)
	} else {
		count = len(inputs)
		saved := &CustomCall{
			Inputs:          inputs,
			Outputs:         s.borrow(call.outputs, call.output_count),
			OutputGradients: s.borrow(call.output_gradients, call.output_count),
		}
		for _, needed := range unsafe.Slice(call.needed, count) {
			saved.Needed = append(saved.Needed, needed != 0)
		}
		results, err = a.Backward(s, saved)
	}
	if err != nil {
		return err
	}
	if len(results) != count {
		return fmt.Errorf("it returned %d tensors, but must return %d", len(results), count)
	}
	for i, t := range results {
		if t == nil && !forward {
			continue
		}
		retained := property(t, func() *C.rush_tensor { return C.rush_tensor_retain(t.c()) })
		if retained == nil {
			return t.check(fmt.Sprintf("result %d", i))
		}
		unsafe.Slice(call.results, count)[i] = retained
	}
	return nil
}

// borrow gives the scope references of its own to tensors that C lends.
func (c *Context) borrow(first **C.rush_tensor, count C.int32_t) []*Tensor {
	tensors := make([]*Tensor, count)
	for i, t := range unsafe.Slice(first, count) {
		if t != nil {
			tensors[i] = c.adopt(C.rush_tensor_retain(t))
		}
	}
	return tensors
}
