// Package nn has layers with PyTorch's names and initial values, and optimizers.
//
// A model is a struct of layers and tensors, passed by pointer:
//
//	type Net struct{ FC1, FC2 *nn.Linear }
//
//	func (n *Net) Forward(s *rushlight.Context, x *rushlight.Tensor) *rushlight.Tensor {
//		return n.FC2.Forward(s, s.ReLU(n.FC1.Forward(s, x)))
//	}
//
// # Names
//
// The name of a tensor is the path to it, with dots between: each field in snake case, exported or
// not, each position in a slice, each key in a map of strings or integers, and each name in a Dict.
// So Layer1[0].BN1.RunningMean is layer1.0.bn1.running_mean, and Conv2D is conv2d. An embedded
// struct adds nothing, a nil tensor is left out, and a model that is one tensor calls it "tensor".
//
// Two tensors with one name are an error, ErrKey. So is a tensor that can have no name, as in a
// channel or a map with other keys. A failed tensor takes its place, so saving, loading and
// optimizing all report it. Only what a function captures, or a sync.Map holds, cannot be seen.
//
// The tag `nn:"name"` gives a field another name, `nn:"-"` hides it, and `nn:",buffer"` has its
// tensors saved but not trained.
//
// # Memory and goroutines
//
// A model's tensors belong to the context of its [Builder], so build it in a scope to free it at
// once. Goroutines may share a model that is being evaluated, but not one that is being trained.
package nn

import (
	"slices"
	"unsafe"

	rl "rushlight/bindings/go"
)

// A Module computes one tensor from another. Its results belong to s, and are recorded if s is of a
// tape. Only [Sequential] requires a model to be one.
type Module interface {
	Forward(s *rl.Context, x *rl.Tensor) *rl.Tensor
}

// Mode is embedded in a layer that acts differently in training, which is how a model starts.
type Mode struct{ evaluating bool }

// Training reports false after [Eval], until [Train].
func (m *Mode) Training() bool { return !m.evaluating }

// Train sets every [Mode] in a model to training. If one cannot be set, as in a layer that an
// interface or a map holds by value, Train changes nothing and fails.
func Train(model any) error { return setModes("Train", model, false) }

// Eval is like [Train], for evaluation.
func Eval(model any) error { return setModes("Eval", model, true) }

func setModes(op string, model any, evaluating bool) error {
	w := walk(op, model)
	if w.modeErr != nil {
		return w.modeErr
	}
	for _, mode := range w.modes {
		mode.evaluating = evaluating
	}
	return nil
}

// StateDict returns a model's parameters and buffers by name. They share its memory, but belong to
// c, so closing them leaves the model whole.
func StateDict(c *rl.Context, model any) *rl.Dict {
	d := new(rl.Dict)
	for _, e := range walk("StateDict", model).tensors {
		d.Set(e.name, c.Retain(e.tensor))
	}
	return d
}

// NamedParameters returns the model's own tensors to train. One that layers share, directly or by
// Retain, has only its first name.
func NamedParameters(model any) *rl.Dict { return named("NamedParameters", model, false) }

// NamedBuffers returns the model's own tensors that are saved but not trained.
func NamedBuffers(model any) *rl.Dict { return named("NamedBuffers", model, true) }

// Parameters returns the tensors of [NamedParameters], in order.
func Parameters(model any) []*rl.Tensor { return tensorsOf(named("Parameters", model, false)) }

func tensorsOf(d *rl.Dict) (tensors []*rl.Tensor) {
	for _, name := range d.Names() {
		tensors = append(tensors, d.Get(name))
	}
	return tensors
}

func named(op string, model any, buffers bool) *rl.Dict {
	d, seen := new(rl.Dict), map[unsafe.Pointer][]*rl.Tensor{}
	for _, e := range walk(op, model).tensors {
		data := e.tensor.UnsafePointer()
		if e.buffer == buffers && !slices.ContainsFunc(seen[data], e.tensor.SameAs) {
			seen[data] = append(seen[data], e.tensor)
			d.Set(e.name, e.tensor)
		}
	}
	return d
}

// extensible lets a public struct gain fields, as in the package rushlight.
type extensible [0]func()
