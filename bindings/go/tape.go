package rushlight

// #include "bridge.h"
import "C"

import "unsafe"

// A Tape is a scope that records the calls made through it, and through scopes of it, in order to
// give gradients. docs/autograd.md has the rules.
//
//	tape := ctx.Tape(w)
//	defer tape.Close()
//	loss := tape.MSELoss(tape.Linear(x, w, nil), y, LossMean)
//	gradients, err := tape.Gradients(loss, []*Tensor{w}, nil)
//
// A call through any other scope gives a constant, so goroutines that share the context do not
// disturb the tape. Closing a tensor does not either: the tape keeps what it needs. Closing the tape
// frees that, and the tensors made through it.
type Tape struct {
	_ extensible

	*Context
}

// Tape opens a tape that watches the given tensors. If that fails, every operation of the tape gives
// the error. A context from [NewContext] and its scopes have one open tape at most, so goroutines
// that record at the same time need a context each.
func (c *Context) Tape(watched ...*Tensor) *Tape {
	s := c.Scope()
	if s == nil {
		return &Tape{}
	}
	k := c.begin("Tape", watched...)
	if C.rush_tape_is_open(k.ctx) != 0 {
		k.failf(ErrArgument, "the context has an open tape: close that, or use another context")
	}
	if k.check(C.rush_tape_begin(k.ctx)); k.err == nil {
		k.level.tape, s.tape, s.level = s.scope, s.scope, k.level
	}
	if s.err = k.watch(watched); s.err != nil {
		s.Close()
	}
	return &Tape{Context: s}
}

// Watch tracks more floating-point tensors from now on. A view made earlier stays a constant.
func (t *Tape) Watch(tensors ...*Tensor) error { return t.beginOwn("Watch", tensors...).watch(tensors) }

func (k *call) watch(tensors []*Tensor) error {
	for _, t := range tensors {
		k.check(C.rush_tape_watch(k.ctx, t.c()))
	}
	return k.end(C.RUSH_OK)
}

// beginOwn starts a call that is about this tape, and so must not reach another.
func (t *Tape) beginOwn(op string, inputs ...*Tensor) *call {
	k := orZero(t).begin(op, inputs...)
	if k.level.tape == nil || k.level.tape != k.owner.tape {
		k.failf(ErrArgument, "a custom operation and its caller cannot use each other's tapes")
	}
	return k
}

// Tracks reports whether x is watched, or was computed through the tape from a tensor that is.
func (t *Tape) Tracks(x *Tensor) bool {
	k := t.beginOwn("Tracks", x)
	defer k.end(C.RUSH_OK)
	return C.rush_tape_tracks(k.ctx, x.c()) != 0
}

// Unconnected is what [Tape.Gradients] does with a source that the result was not computed from.
type Unconnected int32

// The choices.
const (
	UnconnectedError Unconnected = C.RUSH_UNCONNECTED_ERROR // fail with ErrNoGradient
	UnconnectedZeros Unconnected = C.RUSH_UNCONNECTED_ZEROS // give zeros
	UnconnectedNil   Unconnected = C.RUSH_UNCONNECTED_NULL  // give nil
)

// GradientOptions are the options of [Tape.Gradients].
type GradientOptions struct {
	_ extensible

	// Seed has the shape and type of the result, and gives the gradients of sum(result * Seed). A
	// result of more than one element needs it.
	Seed        *Tensor
	Unconnected Unconnected
	// Keep lets gradients pass through the same calls again. By default, each saved tensor is freed
	// as soon as it has been used.
	Keep bool
}

// Gradients returns the gradient of result with respect to each source. They belong to the tape: see
// [Context.Keep]. After an error, each carries it. [ErrNoGradient] names a call on the way that has
// no derivative, and [ErrOverwritten] one whose tensors were written to since.
func (t *Tape) Gradients(result *Tensor, sources []*Tensor, opts *GradientOptions) ([]*Tensor, error) {
	o := orZero(opts)
	options := C.rush_gradients_options{
		size:        C.sizeof_rush_gradients_options,
		unconnected: C.rush_unconnected(o.Unconnected),
		keep:        cBool(o.Keep),
	}
	gradients := make([]*C.rush_tensor, len(sources))
	k := t.beginOwn("Gradients", result)
	k.use(sources...)
	k.useOptional(o.Seed)
	k.expectCallbacks()
	return k.resultList(C.rush_tape_gradients(k.ctx, result.c(), o.Seed.c(), cLen(sources),
		cTensors(sources), &options, unsafe.SliceData(gradients)), gradients)
}

// NoGrad returns a scope of c whose calls no tape records, like PyTorch's no_grad. It needs its
// own Close.
func (c *Context) NoGrad() *Context {
	s := c.Scope()
	if s != nil {
		s.tape = nil
	}
	return s
}

// IsRecording reports whether an open tape records the calls made through c.
func (c *Context) IsRecording() bool {
	k := c.begin("IsRecording")
	defer k.end(C.RUSH_OK)
	return C.rush_tape_is_recording(k.ctx) != 0
}

// Detach returns a view of all of t that is a constant to the tape.
func (c *Context) Detach(t *Tensor) *Tensor {
	k := c.begin("Detach", t)
	return k.result(C.rush_detach(k.ctx, t.c(), k.out(0)))
}
