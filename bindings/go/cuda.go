package rushlight

// #include "bridge.h"
import "C"

import (
	"math"
	"runtime"
	"unsafe"
)

// A CUDAModule is a set of your own kernels, loaded on one GPU. Any context on that GPU may launch
// them, and no scope owns it. On the CPU, all that concerns CUDA fails with [ErrWrongDevice].
type CUDAModule struct{ handle *handle }

// CompileCUDA compiles CUDA C++ with NVRTC for the context's GPU, and loads it. options are NVRTC's,
// such as "-DN=4", and must not name an architecture. A mistake gives [ErrCompile], with the start
// of the compiler's log.
func (c *Context) CompileCUDA(source string, options ...string) (*CUDAModule, error) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	k := c.begin("CompileCUDA")
	cSource := k.text(source, "source")
	cOptions := cArray(options, func(option string) *C.char {
		text := k.text(option, "an option")
		pinner.Pin(text)
		return text
	})
	var module *C.rush_cuda_module
	err := k.end(C.rush_cuda_compile(k.ctx, cSource, cLen(options), cOptions, &module))
	return newCUDAModule(module, err)
}

// LoadCUDA loads PTX, a cubin or a fatbin. Load only images that you trust.
func (c *Context) LoadCUDA(image []byte) (*CUDAModule, error) {
	var module *C.rush_cuda_module
	copied := cArray(image, func(b byte) byte { return b }) // See rush_go_from_host.
	k := c.begin("LoadCUDA")
	err := k.end(C.rush_cuda_load(k.ctx, unsafe.Pointer(copied), C.size_t(len(image)), &module))
	return newCUDAModule(module, err)
}

func newCUDAModule(module *C.rush_cuda_module, err error) (*CUDAModule, error) {
	if err != nil {
		return nil, err
	}
	return &CUDAModule{unscopedHandle(unsafe.Pointer(module), freeCUDAModule)}, nil
}

func freeCUDAModule(m unsafe.Pointer) { C.rush_cuda_module_release((*C.rush_cuda_module)(m)) }

// Close unloads the module once its GPU is idle. It may be called more than once, and always
// returns nil.
func (m *CUDAModule) Close() error {
	orZero(m).handle.close()
	return nil
}

// A LaunchConfig is the size of a launch. A y or z of 0 means 1.
type LaunchConfig struct {
	_ extensible

	Grid        [3]int // the blocks along x, y and z; with an x of 0, nothing runs
	Block       [3]int // the threads of a block
	SharedBytes int    // the dynamic shared memory of a block
}

// A KernelArg is one argument of [Context.LaunchCUDA]. A kernel gets a tensor as the address of its
// first element, so it must be contiguous.
type KernelArg struct {
	tensor  *Tensor
	written bool
	value   []byte // nil for a tensor
}

// InputArg passes a tensor that the kernel only reads.
func InputArg(t *Tensor) KernelArg { return KernelArg{tensor: t} }

// OutputArg passes a tensor that the kernel may write, and read.
func OutputArg(t *Tensor) KernelArg { return KernelArg{tensor: t, written: true} }

// ValueArg passes the bytes of a number or struct, which must be laid out as the kernel expects: a
// C int is an int32, not an int.
func ValueArg[T any](value T) KernelArg {
	return KernelArg{value: append([]byte{}, asBytes([]T{value})...)}
}

// LaunchCUDA queues the kernel that the module declares extern "C" with this name. The tensors may
// be closed as soon as it returns.
//
// This is as unsafe as C. Types, bounds and overlap are the caller's to get right, and a kernel that
// faults leaves its GPU unusable until the process restarts.
func (c *Context) LaunchCUDA(m *CUDAModule, name string, config LaunchConfig, args ...KernelArg) error {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	k := c.begin("LaunchCUDA")
	module := (*C.rush_cuda_module)(k.hold(orZero(m).handle, "module"))
	cName := k.text(name, "name")
	size := func(n int) C.uint32_t {
		if n < 0 || uint64(n) > math.MaxUint32 {
			k.failf(ErrArgument, "a size of %+v is out of range", config)
		}
		return C.uint32_t(n)
	}
	options := C.rush_cuda_launch_options{
		size:         C.sizeof_rush_cuda_launch_options,
		grid_x:       size(config.Grid[0]),
		grid_y:       size(config.Grid[1]),
		grid_z:       size(config.Grid[2]),
		block_x:      size(config.Block[0]),
		block_y:      size(config.Block[1]),
		block_z:      size(config.Block[2]),
		shared_bytes: C.size_t(size(config.SharedBytes)),
	}
	arguments := cArray(args, func(arg KernelArg) C.rush_cuda_argument {
		if arg.value != nil {
			value := unsafe.Pointer(unsafe.SliceData(arg.value))
			pinner.Pin(value)
			return C.rush_cuda_argument{value: value, value_bytes: C.size_t(len(arg.value))}
		}
		k.use(arg.tensor)
		if arg.written {
			return C.rush_cuda_argument{output: arg.tensor.c()}
		}
		return C.rush_cuda_argument{input: arg.tensor.c()}
	})
	return k.end(C.rush_cuda_launch(k.ctx, module, cName, &options, cLen(args), arguments))
}

// CUDAStream returns the context's cudaStream_t, which is valid while c is open and reachable. Work
// queued on it is ordered with the context's own.
func (c *Context) CUDAStream() (uintptr, error) {
	var stream C.uintptr_t
	k := c.begin("CUDAStream")
	err := k.end(C.rush_go_cuda_stream(k.ctx, &stream))
	return uintptr(stream), err
}
