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
// not, each position in a slice, and each key in a map of strings. So Layer1[0].BN1.RunningMean is
// layer1.0.bn1.running_mean. An embedded struct adds nothing, and a nil tensor is left out.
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
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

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

// Train sets every [Mode] in a model to training.
func Train(model any) { (&walker{mode: func(m *Mode) { m.evaluating = false }}).start(model) }

// Eval sets every [Mode] in a model to evaluation.
func Eval(model any) { (&walker{mode: func(m *Mode) { m.evaluating = true }}).start(model) }

// StateDict returns the model's own parameters and buffers by name, not copies of them.
func StateDict(model any) *rl.Dict {
	d := new(rl.Dict)
	(&walker{tensor: func(name string, t *rl.Tensor, _ bool) { d.Set(name, t) }}).start(model)
	return d
}

// NamedParameters returns the tensors to train. One that layers share has only its first name.
func NamedParameters(model any) *rl.Dict { return named(model, false) }

// NamedBuffers returns the tensors that are saved but not trained.
func NamedBuffers(model any) *rl.Dict { return named(model, true) }

// Parameters returns the tensors of [NamedParameters], in order.
func Parameters(model any) (parameters []*rl.Tensor) {
	d := NamedParameters(model)
	for _, name := range d.Names() {
		parameters = append(parameters, d.Get(name))
	}
	return parameters
}

func named(model any, buffers bool) *rl.Dict {
	d, seen := new(rl.Dict), map[*rl.Tensor]bool{}
	(&walker{tensor: func(name string, t *rl.Tensor, buffer bool) {
		if buffer == buffers && !seen[t] {
			seen[t] = true
			d.Set(name, t)
		}
	}}).start(model)
	return d
}

// A walker finds the tensors and modes of a model. Either function may be nil.
type walker struct {
	tensor func(name string, t *rl.Tensor, buffer bool)
	mode   func(*Mode)
	path   []reflect.Value // the pointers that led here, as a layer may point back to its model
}

func (w *walker) start(model any) { w.walk(reflect.ValueOf(model), "", false) }

// walk reaches values through UnsafePointer, because Interface refuses those of unexported fields.
func (w *walker) walk(v reflect.Value, name string, buffer bool) {
	if !v.IsValid() {
		return
	}
	switch v.Type() {
	case reflect.TypeFor[*rl.Tensor]():
		if w.tensor != nil && !v.IsNil() {
			w.tensor(name, (*rl.Tensor)(v.UnsafePointer()), buffer)
		}
		return
	case reflect.TypeFor[Mode]():
		if w.mode != nil && v.CanAddr() {
			w.mode((*Mode)(v.Addr().UnsafePointer()))
		}
		return
	case reflect.TypeFor[rl.Context](), reflect.TypeFor[Optimizer]():
		return
	}
	switch v.Kind() {
	case reflect.Interface:
		w.walk(v.Elem(), name, buffer)
	case reflect.Pointer:
		if !slices.ContainsFunc(w.path, v.Equal) {
			w.path = append(w.path, v)
			w.walk(v.Elem(), name, buffer)
			w.path = w.path[:len(w.path)-1]
		}
	case reflect.Slice, reflect.Array:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() > reflect.Complex128; i++ {
			w.walk(v.Index(i), join(name, strconv.Itoa(i)), buffer)
		}
	case reflect.Map:
		if v.Type().Key().Kind() == reflect.String {
			keys := v.MapKeys()
			slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
			for _, key := range keys {
				w.walk(v.MapIndex(key), join(name, key.String()), buffer)
			}
		}
	case reflect.Struct:
		for i := range v.NumField() {
			field := v.Type().Field(i)
			part, option, _ := strings.Cut(field.Tag.Get("nn"), ",")
			if part == "" && !field.Anonymous {
				part = snakeCase(field.Name)
			}
			if part != "-" {
				w.walk(v.Field(i), join(name, part), buffer || option == "buffer")
			}
		}
	}
}

func join(path, part string) string {
	if path == "" || part == "" {
		return path + part
	}
	return path + "." + part
}

// snakeCase turns FC1 into fc1, and QKVProj into qkv_proj.
func snakeCase(name string) string {
	var snake strings.Builder
	letters := []rune(name)
	for i, letter := range letters {
		if i > 0 && unicode.IsUpper(letter) && letters[i-1] != '_' &&
			(!unicode.IsUpper(letters[i-1]) || i+1 < len(letters) && unicode.IsLower(letters[i+1])) {
			snake.WriteByte('_')
		}
		snake.WriteRune(unicode.ToLower(letter))
	}
	return snake.String()
}

// extensible lets a public struct gain fields, as in the package rushlight.
type extensible [0]func()
