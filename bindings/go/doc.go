// Package rushlight provides tensors and linear algebra on the CPU and on CUDA GPUs. It needs only
// a C compiler to build, and the same program uses a GPU or OpenBLAS where it finds one.
//
// Operations are methods of a [Context], which stands for a device:
//
//	s := ctx.Scope()
//	defer s.Close()
//	y := s.Tanh(s.Add(s.MatMul(x, weights), bias))
//	values, err := rushlight.ToSlice[float32](y)
//
// # Errors
//
// An operation that fails returns a tensor that carries the error, and an operation given such a
// tensor passes the error on. So one check serves a whole chain: [Tensor.Err], or the error of a
// function that reads values, such as [ToSlice]. Operations that write into an existing tensor
// return an error instead.
//
// Every error is an [*Error] that wraps a [Code], so errors.Is(err, [ErrShape]) and errors.As both
// work. On a GPU, work is queued, and a fault in the data, such as an index out of range, is
// reported by the next read or [Context.Synchronize].
//
// # Memory
//
// A tensor's memory is outside the Go heap, where the garbage collector does not feel its weight.
// Free it with [Tensor.Close], or make tensors through a [Context.Scope] and close that. The
// collector does free what was forgotten, but possibly much later. Closing twice is harmless, and
// using what has been closed gives [ErrClosed].
//
// # Tensors
//
// Shapes broadcast as in NumPy, and a negative axis counts from the last. Element types and devices
// never change silently: see [Context.Cast] and [Context.Transfer]. A result is a new, dense,
// row-major tensor, unless it is described as a view. A view shares memory and keeps it alive. A
// write behaves as if all inputs were read first, however they overlap.
//
// # Options
//
// Options may always be nil, and a zero field means its default. Where zero is also a useful value,
// a second field says that it is meant, as HasWeightDecay does for WeightDecay.
//
// # Gradients
//
// A [Tape] is a scope that records the calls made through it, and gives gradients. The sub-package
// nn builds models and optimizers on it.
//
// # Goroutines
//
// Everything may be called from any goroutine, Close included, and none needs
// runtime.LockOSThread. A context and its scopes run one operation at a time. For parallel work,
// give each goroutine a context from [NewContext]; a CPU tensor can be an input to all of them at
// once. As with a slice, do not write to a tensor while another context reads it.
package rushlight

// #cgo CFLAGS: -I${SRCDIR}/../../capi/include
import "C"

import _ "rushlight/bindings/go/internal/clib" // The C library.

// extensible is the first field of each public struct that may gain others, of any type. It takes no
// room, and rules out the two uses that they would break: literals without keys, and ==.
type extensible [0]func()
