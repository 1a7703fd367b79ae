package rushlight

// #include "bridge.h"
import "C"

import (
	"runtime"
	"slices"
)

// A Dict is named tensors in order, and metadata: what a safetensors, npy, npz or PyTorch file
// holds. docs/files.md describes the formats. The zero value is empty and ready to use. Like a map,
// it must not be changed while another goroutine uses it.
type Dict struct {
	Metadata map[string]string // a checkpoint's strings are here; only safetensors saves it
	names    []string
	tensors  map[string]*Tensor
}

// Set puts t itself under a name, in the place of any other tensor.
func (d *Dict) Set(name string, t *Tensor) {
	if d.tensors == nil {
		d.tensors = map[string]*Tensor{}
	}
	if !d.Has(name) {
		d.names = append(d.names, name)
	}
	d.tensors[name] = t
}

// Has reports whether a tensor has this name.
func (d *Dict) Has(name string) bool {
	_, found := orZero(d).tensors[name]
	return found
}

// Get returns the tensor of this name, or else one that has failed with [ErrKey].
func (d *Dict) Get(name string) *Tensor {
	if !d.Has(name) {
		return Failed(errorf("Get", ErrKey, "no tensor is called %q", name))
	}
	return d.tensors[name]
}

// Names returns the names of the tensors, in the order in which they were first set.
func (d *Dict) Names() []string { return slices.Clone(orZero(d).names) }

// Len returns the number of tensors.
func (d *Dict) Len() int { return len(orZero(d).names) }

// Close closes every tensor, and always returns nil.
func (d *Dict) Close() error {
	for _, t := range orZero(d).tensors {
		t.Close()
	}
	return nil
}

// dict makes a C dict of d, which the caller releases.
func (k *call) dict(d *Dict) (dict *C.rush_dict) {
	if d == nil {
		k.failf(ErrArgument, "a dict is nil")
		return nil
	}
	k.check(C.rush_dict_new(k.ctx, &dict))
	for _, name := range d.names {
		k.use(d.tensors[name])
		cName := k.text(name, "a name")
		k.check(C.rush_dict_set(k.ctx, dict, cName, d.tensors[name].c()))
	}
	keys := make([]string, 0, len(d.Metadata))
	for key := range d.Metadata {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	for _, key := range keys {
		cKey, value := k.text(key, "a key"), k.text(d.Metadata[key], "a value")
		k.check(C.rush_dict_set_metadata(k.ctx, dict, cKey, value))
	}
	return dict
}

// CopyDictOptions are the options of [Context.CopyDict].
type CopyDictOptions struct {
	_ extensible

	Prefix          string // before each name in the source; names without it are ignored
	AllowMissing    bool   // a tensor that the source lacks keeps its values
	AllowUnexpected bool   // a tensor that only the source has is ignored
	Cast            bool   // types may differ, and values are converted
}

// CopyDict writes each tensor of source into its namesake in destination, like PyTorch's
// load_state_dict. A mismatch changes nothing, and its error names the keys that do not fit.
func (c *Context) CopyDict(destination, source *Dict, opts *CopyDictOptions) error {
	k, o := c.begin("CopyDict"), orZero(opts)
	to, from := k.dict(destination), k.dict(source)
	defer C.rush_dict_release(to)
	defer C.rush_dict_release(from)
	options := C.rush_dict_copy_options{
		size:             C.sizeof_rush_dict_copy_options,
		prefix:           k.text(o.Prefix, "Prefix"),
		allow_missing:    cBool(o.AllowMissing),
		allow_unexpected: cBool(o.AllowUnexpected),
		cast:             cBool(o.Cast),
	}
	var pinner runtime.Pinner
	pinner.Pin(options.prefix)
	defer pinner.Unpin()
	return k.end(C.rush_dict_copy(k.ctx, to, from, &options))
}
