package nn

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unsafe"

	rl "rushlight/bindings/go"
)

// bareName is that of a tensor that is a whole model.
const bareName = "tensor"

// An entry is one tensor of a model, or a failed one in the place of what could not be named.
type entry struct {
	name   string
	tensor *rl.Tensor
	buffer bool
}

// A walker finds the tensors and modes of a model.
type walker struct {
	op      string
	tensors []entry // no two have one name
	byName  map[string]int
	modes   []*Mode
	modeErr error       // about the first mode that cannot be set
	path    []reference // those that led here, as a layer may point back to its model
}

// A reference is a pointer, slice or map.
type reference struct {
	of      reflect.Type
	address unsafe.Pointer
	length  int
}

// A place is where a value is in a model.
type place struct {
	name    string
	buffer  bool
	unnamed reflect.Type // a container on the way that gives its contents no names, if any
}

func (p place) child(part string) place {
	if p.name != "" && part != "" {
		p.name += "."
	}
	p.name += part
	return p
}

func walk(op string, model any) *walker {
	w := &walker{op: op, byName: map[string]int{}}
	w.visit(reflect.ValueOf(model), place{})
	return w
}

func (w *walker) add(t *rl.Tensor, at place) {
	name := cmp.Or(at.name, bareName)
	if at.unnamed != nil {
		t = rl.Failed(errorf(w.op, rl.ErrKey, "the tensors in %q, a %v, have no names; the tag `nn:\"-\"` hides a field", at.name, at.unnamed))
	}
	i, taken := w.byName[name]
	if !taken {
		w.byName[name] = len(w.tensors)
		w.tensors = append(w.tensors, entry{name, t, at.buffer})
	} else if first := &w.tensors[i]; at.unnamed == nil && !first.tensor.SameAs(t) {
		first.tensor = rl.Failed(errorf(w.op, rl.ErrKey, "two tensors are called %q", name))
		first.buffer = first.buffer && at.buffer
	}
}

func (w *walker) refuseMode(at place, why string) {
	if w.modeErr == nil {
		w.modeErr = errorf(w.op, rl.ErrArgument, "the mode of %q cannot be set, as %s", cmp.Or(at.name, "the model"), why)
	}
}

// addressOf goes through an unsafe pointer, because Interface refuses the values
// of unexported fields.
func addressOf[T any](v reflect.Value) *T { return (*T)(v.Addr().UnsafePointer()) }

func (w *walker) visit(v reflect.Value, at place) {
	if !v.IsValid() {
		return
	}
	switch v.Type() {
	case reflect.TypeFor[rl.Tensor](), reflect.TypeFor[rl.Dict]():
		w.visitTensors(v, at)
		return
	case reflect.TypeFor[Mode]():
		if v.CanAddr() {
			w.modes = append(w.modes, addressOf[Mode](v))
		} else {
			w.refuseMode(at, "it is held by value; use a pointer")
		}
		return
	case reflect.TypeFor[rl.Context](), reflect.TypeFor[Optimizer]():
		return
	}
	if kind := v.Kind(); kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map {
		here := reference{of: v.Type(), address: v.UnsafePointer()}
		if kind == reflect.Slice {
			here.length = v.Len()
		}
		if slices.Contains(w.path, here) {
			return
		}
		w.path = append(w.path, here)
		defer func() { w.path = w.path[:len(w.path)-1] }()
	}
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		w.visit(v.Elem(), at)
	case reflect.Slice, reflect.Array:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() > reflect.Complex128; i++ {
			w.visit(v.Index(i), at.child(strconv.Itoa(i)))
		}
	case reflect.Map:
		w.visitMap(v, at)
	case reflect.Chan:
		w.visitOpaque(v.Type(), at)
	case reflect.Struct:
		if v.Type().PkgPath() == "sync/atomic" && strings.HasPrefix(v.Type().Name(), "Pointer[") {
			w.visitOpaque(v.Type(), at)
			return
		}
		for i := range v.NumField() {
			field := v.Type().Field(i)
			part, option, _ := strings.Cut(field.Tag.Get("nn"), ",")
			if part == "" && !field.Anonymous {
				part = snakeCase(field.Name)
			}
			if inner := at.child(part); part != "-" {
				inner.buffer = at.buffer || option == "buffer"
				w.visit(v.Field(i), inner)
			}
		}
	}
}

// visitTensors takes a Tensor or a Dict.
func (w *walker) visitTensors(v reflect.Value, at place) {
	switch {
	case !v.CanAddr():
		w.add(rl.Failed(errorf(w.op, rl.ErrArgument, "%q is a %v held by value; use a pointer", at.name, v.Type())), at)
	case v.Type() == reflect.TypeFor[rl.Tensor]():
		w.add(addressOf[rl.Tensor](v), at)
	default:
		d := addressOf[rl.Dict](v)
		for _, name := range d.Names() {
			if t := d.Get(name); t != nil {
				w.add(t, at.child(name))
			}
		}
	}
}

func (w *walker) visitMap(v reflect.Value, at place) {
	var compare func(a, b reflect.Value) int
	switch key := reflect.Zero(v.Type().Key()); {
	case key.Kind() == reflect.String:
		compare = func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) }
	case key.CanInt():
		compare = func(a, b reflect.Value) int { return cmp.Compare(a.Int(), b.Int()) }
	case key.CanUint():
		compare = func(a, b reflect.Value) int { return cmp.Compare(a.Uint(), b.Uint()) }
	default:
		at.unnamed = v.Type()
		for pair := v.MapRange(); pair.Next(); {
			w.visit(pair.Key(), at)
			w.visit(pair.Value(), at)
		}
		return
	}
	keys := v.MapKeys()
	slices.SortFunc(keys, compare)
	for _, key := range keys {
		w.visit(v.MapIndex(key), at.child(keyName(key)))
	}
}

// keyName ignores any String method, so that adding one does not rename what was saved.
func keyName(key reflect.Value) string {
	switch {
	case key.CanInt():
		return fmt.Sprint(key.Int())
	case key.CanUint():
		return fmt.Sprint(key.Uint())
	}
	return key.String()
}

// visitOpaque judges by its type a container whose contents cannot be read.
func (w *walker) visitOpaque(container reflect.Type, at place) {
	held := map[reflect.Type]bool{}
	collectTypes(container, held)
	if at.unnamed = container; held[reflect.TypeFor[rl.Tensor]()] {
		w.add(nil, at)
	}
	if held[reflect.TypeFor[Mode]()] {
		w.refuseMode(at, "it is in a "+container.String())
	}
}

func collectTypes(t reflect.Type, held map[reflect.Type]bool) {
	if held[t] || t == reflect.TypeFor[rl.Context]() || t == reflect.TypeFor[Optimizer]() {
		return
	}
	held[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map, reflect.Chan:
		collectTypes(t.Elem(), held)
	case reflect.Struct:
		for i := range t.NumField() {
			collectTypes(t.Field(i).Type, held)
		}
	}
}

// snakeCase turns FC1 into fc1, QKVProj into qkv_proj, and Conv2DBlock into conv2d_block.
func snakeCase(name string) string {
	letters := []rune(name)
	is := func(class func(rune) bool, i int) bool { return i < len(letters) && class(letters[i]) }
	capitalized := func(i int) bool { return is(unicode.IsUpper, i) && is(unicode.IsLower, i+1) }
	var snake strings.Builder
	for i, letter := range letters {
		if i > 0 && unicode.IsUpper(letter) && letters[i-1] != '_' {
			// One capital after a digit is a suffix of the word before it.
			suffix := is(unicode.IsDigit, i-1) && (!is(unicode.IsLetter, i+1) || capitalized(i+1))
			if !suffix && (!is(unicode.IsUpper, i-1) || capitalized(i)) {
				snake.WriteByte('_')
			}
		}
		snake.WriteRune(unicode.ToLower(letter))
	}
	return snake.String()
}
