package rushlight_test

import (
	"errors"
	"io"
	"strings"
	"sync"
	"testing"

	rl "rushlight/bindings/go"
)

// gradient is that of the sum of y.
func gradient(tape *rl.Tape, y, x *rl.Tensor) *rl.Tensor {
	gradients, _ := tape.Gradients(tape.Sum(y, rl.AllAxes()), []*rl.Tensor{x}, &rl.GradientOptions{Keep: true})
	return gradients[0]
}

func TestTapeRecordsOnlyItsOwnCalls(t *testing.T) {
	s := scope(t)
	x, unused := vector(s, 2, 3), vector(s, 1)
	tape := s.Tape(x)
	defer tape.Close()
	inner, paused := tape.Scope(), tape.NoGrad()
	defer inner.Close()
	defer paused.Close()
	for _, constant := range []*rl.Tensor{s.Multiply(x, x), paused.Multiply(x, x), tape.Detach(tape.Multiply(x, x))} {
		y := inner.Multiply(constant, x)
		wantValues(t, s, gradient(tape, y, x), 4, 9)
		if tape.Tracks(constant) || !tape.Tracks(y) {
			t.Error("the tape tracks the wrong tensors")
		}
	}
	if s.IsRecording() || paused.IsRecording() || !inner.IsRecording() {
		t.Error("the wrong scopes record")
	}
	wantCode(t, s.Tape(x).Negative(x).Err(), rl.ErrArgument)

	wantOK(t, tape.Watch(unused))
	y, sources := tape.Multiply(x, x), []*rl.Tensor{x, unused}
	wantCode(t, gradient(tape, y, unused).Err(), rl.ErrNoGradient)
	got := must(tape.Gradients(y, sources, &rl.GradientOptions{Seed: vector(s, 1, 10), Unconnected: rl.UnconnectedNil, Keep: true}))
	if wantValues(t, s, got[0], 4, 60); got[1] != nil {
		t.Error("an unconnected source has a gradient")
	}
	wantOK(t, s.Fill(x, 0))
	wantCode(t, gradient(tape, y, x).Err(), rl.ErrOverwritten)
	tape.Close()
	wantCode(t, tape.Watch(x), rl.ErrClosed)
	wantCode(t, s.Tape(s.Zeros(rl.I32)).Watch(x), rl.ErrDType)
	next := s.Tape(x)
	defer next.Close()
	if inner.IsRecording() || !next.IsRecording() {
		t.Error("the next tape records the wrong scopes")
	}
}

func TestTapeOutlivesClosedTensorsAndIsCollected(t *testing.T) {
	s := scope(t)
	x, w := vector(s, 2, 3), vector(s, 5, 7)
	before := live(s)
	func() {
		tape := s.Tape(x, w)
		product := tape.Multiply(x, w)
		y := tape.Multiply(product, x)
		product.Close()
		w.Close()
		tape.Full(rl.F64, -1, 2) // It would reuse their memory.
		wantValues(t, tape.Context, gradient(tape, y, x), 20, 42)
	}()
	eventually(t, "the forgotten tape is closed", func() bool { return live(s) == before-1 })
}

// cube reads a captured tensor and uses the outer scope, both of whose context is busy with the call.
func cube(outer *rl.Context) *rl.CustomOperation {
	three := rl.FromValue(outer, 3.0)
	return &rl.CustomOperation{
		Name: "cube",
		Forward: func(s *rl.Context, in []*rl.Tensor) ([]*rl.Tensor, error) {
			squared := make(chan *rl.Tensor)
			go func() { squared <- s.Multiply(in[0], in[0]) }()
			return []*rl.Tensor{outer.Multiply(<-squared, in[0])}, nil
		},
		Backward: func(s *rl.Context, saved *rl.CustomCall) ([]*rl.Tensor, error) {
			factor, err := three.Float()
			slope := s.MultiplyScalar(s.Divide(saved.Outputs[0], saved.Inputs[0]), factor)
			return []*rl.Tensor{s.Multiply(slope, saved.OutputGradients[0])}, err
		},
	}
}

func TestCustomOperationsNestWhileOthersShareTheContext(t *testing.T) {
	s := scope(t)
	x, inner := vector(s, 2, 3), cube(s)
	recomputed := &rl.CustomOperation{
		Outputs: 2,
		Forward: func(s *rl.Context, in []*rl.Tensor) ([]*rl.Tensor, error) {
			return append(s.ApplyCustom(inner, in[0]), s.Zeros(rl.I64)), nil
		},
		Backward: func(s *rl.Context, saved *rl.CustomCall) ([]*rl.Tensor, error) {
			if !saved.Needed[0] || saved.Needed[1] || saved.OutputGradients[1] != nil {
				t.Errorf("backward was given %v", saved)
			}
			tape := s.Tape(saved.Inputs[0])
			defer tape.Close()
			y := tape.ApplyCustom(inner, saved.Inputs[0])[0]
			gradients, err := tape.Gradients(y, saved.Inputs[:1], &rl.GradientOptions{Seed: saved.OutputGradients[0]})
			return []*rl.Tensor{tape.Keep(gradients[0]), nil}, err
		},
	}
	var others sync.WaitGroup
	defer others.Wait()
	for range 3 {
		others.Add(1)
		go func() {
			defer others.Done()
			for range 10 {
				wantValues(t, s, s.ApplyCustom(inner, x)[0], 8, 27)
			}
		}()
	}
	for range 10 {
		tape := s.Tape(x)
		y := tape.ApplyCustom(recomputed, x, vector(s, 0))[0]
		wantValues(t, s, gradient(tape, tape.Add(y, y), x), 24, 54)
		tape.Close()
	}
}

func TestCustomOperationFailures(t *testing.T) {
	s := scope(t)
	x := vector(s, 2, 3)
	for _, c := range []struct {
		text string
		code rl.Code
		run  func(s *rl.Context) ([]*rl.Tensor, error)
	}{
		{"panic: oh no", rl.ErrCallback, func(*rl.Context) ([]*rl.Tensor, error) { panic("oh no") }},
		{"EOF", rl.ErrCallback, func(*rl.Context) ([]*rl.Tensor, error) { return nil, io.EOF }},
		{"0 tensors", rl.ErrCallback, func(*rl.Context) ([]*rl.Tensor, error) { return nil, nil }},
		{"Reshape", rl.ErrShape, func(s *rl.Context) ([]*rl.Tensor, error) { return []*rl.Tensor{s.Reshape(x, 3)}, nil }},
	} {
		forward, backward := cube(s), cube(s)
		forward.Forward = func(s *rl.Context, _ []*rl.Tensor) ([]*rl.Tensor, error) { return c.run(s) }
		backward.Backward = func(s *rl.Context, _ *rl.CustomCall) ([]*rl.Tensor, error) { return c.run(s) }
		tape := s.Tape(x)
		for _, err := range []error{s.ApplyCustom(forward, x)[0].Err(), gradient(tape, tape.ApplyCustom(backward, x)[0], x).Err()} {
			wantCode(t, err, c.code)
			if text := err.Error(); !strings.Contains(text, c.text) || !strings.Contains(text, "cube") ||
				errors.Is(err, io.EOF) != (c.text == "EOF") {
				t.Errorf("got %v, want %s", err, c.text)
			}
		}
		tape.Close()
	}
	wantCode(t, s.ApplyCustom(nil, x)[0].Err(), rl.ErrArgument)
}

func TestCallbackMayCloseItsTapeAndContext(t *testing.T) {
	ctx := open(t, device)
	x := vector(ctx, 2, 3)
	defer x.Close()
	tape := ctx.Tape(x)
	closing := &rl.CustomOperation{
		Forward: func(_ *rl.Context, in []*rl.Tensor) ([]*rl.Tensor, error) { return in, nil },
		Backward: func(_ *rl.Context, saved *rl.CustomCall) ([]*rl.Tensor, error) {
			wantCode(t, tape.Watch(x), rl.ErrArgument)
			return saved.OutputGradients, errors.Join(tape.Close(), ctx.Close())
		},
	}
	wantCode(t, gradient(tape, tape.ApplyCustom(closing, x)[0], x).Err(), rl.ErrClosed)
}

func TestNilContextGivesErrors(t *testing.T) {
	x := vector(scope(t), 1)
	for _, c := range []*rl.Context{nil, {}} {
		for _, y := range []*rl.Tensor{
			c.Add(x, x), c.Scope().Keep(c.Retain(x)), c.Transfer(x), vector(c, 1), c.AccumulatedR(nil),
			rl.WrapSlice(c, []float64{1}, []int{1}, nil), gradient(c.Tape(x), x, x), c.ApplyCustom(cube(c), x)[0],
		} {
			wantCode(t, y.Err(), rl.ErrArgument)
		}
		wantCode(t, c.Save(new(rl.Dict), "unused.npz", nil), rl.ErrArgument)
		wantOK(t, c.Close())
	}
}
