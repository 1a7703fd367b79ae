package rushlight

// #include "bridge.h"
import "C"

import (
	"runtime"
	"unsafe"
)

// LoadOptions are the options of [Context.Load], [Context.LoadBytes] and [Context.LoadTensor].
type LoadOptions struct {
	_ extensible

	Prefix          string // load only the tensors whose names begin with this, and remove it
	SkipUnsupported bool   // leave out arrays that no tensor can hold, such as sparse ones
}

// Load reads a file. Its content tells the format, and none of it is run. Like any results, the
// tensors belong to c if that is a scope.
func (c *Context) Load(path string, opts *LoadOptions) (*Dict, error) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	var dict *C.rush_dict
	k := c.begin("Load")
	cPath, options := k.text(path, "path"), k.loadOptions(opts, &pinner)
	k.check(C.rush_load(k.ctx, cPath, options, &dict))
	return k.endLoading(dict)
}

// LoadBytes is [Context.Load] from the bytes of a file.
func (c *Context) LoadBytes(data []byte, opts *LoadOptions) (*Dict, error) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	var dict *C.rush_dict
	k := c.begin("LoadBytes")
	options := k.loadOptions(opts, &pinner)
	k.check(C.rush_go_load_memory(k.ctx, cData(data), C.size_t(len(data)), options, &dict))
	return k.endLoading(dict)
}

func (k *call) loadOptions(opts *LoadOptions, pinner *runtime.Pinner) *C.rush_load_options {
	o := orZero(opts)
	prefix := k.text(o.Prefix, "Prefix")
	pinner.Pin(prefix)
	return &C.rush_load_options{
		size: C.sizeof_rush_load_options, prefix: prefix, skip_unsupported: cBool(o.SkipUnsupported),
	}
}

// endLoading ends a call that has given a C dict, and releases that.
func (k *call) endLoading(dict *C.rush_dict) (*Dict, error) {
	if k.err != nil {
		return nil, k.end(C.RUSH_OK)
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
func (c *Context) LoadTensor(path string, opts *LoadOptions) *Tensor {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	k := c.begin("LoadTensor")
	cPath, options := k.text(path, "path"), k.loadOptions(opts, &pinner)
	return k.result(C.rush_load_tensor(k.ctx, cPath, options, k.out(0)))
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
	_ extensible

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
