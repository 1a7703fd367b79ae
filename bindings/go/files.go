package rushlight

// #include "bridge.h"
import "C"

import (
	"runtime"
	"slices"
	"unsafe"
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
		return &Tensor{err: errorf("Get", ErrKey, "no tensor is called %q", name)}
	}
	return d.tensors[name]
}

// Names returns the names of the tensors, in the order in which they were first set.
func (d *Dict) Names() []string { return slices.Clone(orZero(d).names) }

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

// LoadOptions are the options of [Context.Load] and [Context.LoadBytes].
type LoadOptions struct {
	Prefix          string // load only the tensors whose names begin with this, and remove it
	SkipUnsupported bool   // leave out arrays that no tensor can hold, such as sparse ones
}

// Load reads a file. Its content tells the format, and none of it is run. Like any results, the
// tensors belong to c if that is a scope.
func (c *Context) Load(path string, opts *LoadOptions) (*Dict, error) {
	k := c.begin("Load")
	cPath := k.text(path, "path")
	return k.load(orZero(opts), func(options *C.rush_load_options, out **C.rush_dict) C.rush_status {
		return C.rush_load(k.ctx, cPath, options, out)
	})
}

// LoadBytes is [Context.Load] from the bytes of a file.
func (c *Context) LoadBytes(data []byte, opts *LoadOptions) (*Dict, error) {
	k := c.begin("LoadBytes")
	return k.load(orZero(opts), func(options *C.rush_load_options, out **C.rush_dict) C.rush_status {
		return C.rush_go_load_memory(k.ctx, cData(data), C.size_t(len(data)), options, out)
	})
}

func (k *call) load(opts LoadOptions, read func(*C.rush_load_options, **C.rush_dict) C.rush_status) (*Dict, error) {
	options := C.rush_load_options{
		size:             C.sizeof_rush_load_options,
		prefix:           k.text(opts.Prefix, "Prefix"),
		skip_unsupported: cBool(opts.SkipUnsupported),
	}
	var pinner runtime.Pinner
	pinner.Pin(options.prefix)
	defer pinner.Unpin()
	var dict *C.rush_dict
	if status := read(&options, &dict); status != C.RUSH_OK {
		return nil, k.end(status)
	}
	defer C.rush_dict_release(dict)
	d := &Dict{Metadata: map[string]string{}}
	for i := range C.rush_dict_count(dict) {
		t := C.rush_tensor_retain(C.rush_dict_tensor(dict, i))
		d.Set(C.GoString(C.rush_dict_name(dict, i)), k.owner.adopt(t))
	}
	for i := range C.rush_dict_metadata_count(dict) {
		key := C.rush_dict_metadata_key(dict, i)
		d.Metadata[C.GoString(key)] = C.GoString(C.rush_dict_metadata(dict, key))
	}
	return d, k.end(C.RUSH_OK)
}

// LoadTensor reads a file that holds exactly one tensor, as an npy file does.
func (c *Context) LoadTensor(path string) *Tensor {
	k := c.begin("LoadTensor")
	cPath := k.text(path, "path")
	return k.result(C.rush_load_tensor(k.ctx, cPath, nil, k.out(0)))
}

// A FileFormat is a format to write.
type FileFormat int32

// The formats.
const (
	FileAuto        FileFormat = C.RUSH_FILE_AUTO        // by the path's end; in memory, safetensors
	FileSafetensors FileFormat = C.RUSH_FILE_SAFETENSORS // .safetensors
	FileNpy         FileFormat = C.RUSH_FILE_NPY         // .npy: one tensor, without its name
	FileNpz         FileFormat = C.RUSH_FILE_NPZ         // .npz
	FilePyTorch     FileFormat = C.RUSH_FILE_PYTORCH     // .pt or .pth
)

// SaveOptions are the options of [Context.Save], [Context.SaveBytes] and [Context.SaveTensor].
type SaveOptions struct {
	Format   FileFormat
	Compress bool // for npz alone; it needs zlib at run time
}

func (o SaveOptions) c() *C.rush_save_options {
	return &C.rush_save_options{
		size: C.sizeof_rush_save_options, format: C.rush_file_format(o.Format), compress: cBool(o.Compress),
	}
}

// Save writes a file. A failure leaves any old file whole.
func (c *Context) Save(d *Dict, path string, opts *SaveOptions) error {
	k := c.begin("Save")
	dict, cPath := k.dict(d), k.text(path, "path")
	defer C.rush_dict_release(dict)
	return k.end(C.rush_save(k.ctx, dict, cPath, orZero(opts).c()))
}

// SaveBytes returns the bytes of such a file.
func (c *Context) SaveBytes(d *Dict, opts *SaveOptions) ([]byte, error) {
	k := c.begin("SaveBytes")
	dict, options := k.dict(d), orZero(opts).c()
	defer C.rush_dict_release(dict)
	var length C.size_t
	k.check(C.rush_save_memory(k.ctx, dict, options, nil, 0, &length))
	data, ok := tryMake[byte](int(length))
	if !ok {
		k.failf(ErrNoMemory, "out of memory for %d bytes", length)
	}
	if err := k.end(C.rush_save_memory(k.ctx, dict, options, unsafe.Pointer(cData(data)), length, &length)); err != nil {
		return nil, err
	}
	return data[:length], nil
}

// SaveTensor saves one tensor as [Context.Save] does. In a format with names, it is called "tensor".
func (c *Context) SaveTensor(t *Tensor, path string, opts *SaveOptions) error {
	k := c.begin("SaveTensor", t)
	cPath := k.text(path, "path")
	return k.end(C.rush_save_tensor(k.ctx, t.c(), cPath, orZero(opts).c()))
}

// CopyDictOptions are the options of [Context.CopyDict].
type CopyDictOptions struct {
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
