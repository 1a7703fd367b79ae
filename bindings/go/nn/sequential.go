package nn

import rl "rushlight/bindings/go"

// Sequential applies modules in order. As in PyTorch, their names are their positions.
type Sequential []Module

// Forward frees each intermediate result once the next module has used it.
func (q Sequential) Forward(s *rl.Context, x *rl.Tensor) *rl.Tensor {
	var previous *rl.Context
	for i, module := range q {
		if module == nil {
			previous.Close()
			return rl.Failed(errorf("Sequential", rl.ErrArgument, "module %d is nil", i))
		}
		step := s.Scope()
		y := module.Forward(step, x)
		if y != x {
			previous.Close()
			previous, x = step, y
		} else {
			step.Close()
		}
	}
	if previous == nil {
		return s.Reshape(x, x.Shape()...) // A view, which can be closed without closing x.
	}
	defer previous.Close()
	return previous.Keep(x)
}

// Func is a function as a module without tensors of its own.
type Func func(s *rl.Context, x *rl.Tensor) *rl.Tensor

// Forward calls f.
func (f Func) Forward(s *rl.Context, x *rl.Tensor) *rl.Tensor { return f(s, x) }

// ReLU is PyTorch's ReLU.
func ReLU() Func { return (*rl.Context).ReLU }

// GELU is PyTorch's GELU.
func GELU() Func { return (*rl.Context).GELU }

// Softmax is PyTorch's Softmax.
func Softmax(axis int) Func {
	return func(s *rl.Context, x *rl.Tensor) *rl.Tensor { return s.Softmax(x, axis) }
}

// LogSoftmax is PyTorch's LogSoftmax.
func LogSoftmax(axis int) Func {
	return func(s *rl.Context, x *rl.Tensor) *rl.Tensor { return s.LogSoftmax(x, axis) }
}

// MaxPool2D is PyTorch's MaxPool2d, with a square window.
func MaxPool2D(kernel int, opts *rl.MaxPool2DOptions) Func {
	return func(s *rl.Context, x *rl.Tensor) *rl.Tensor { return s.MaxPool2D(x, kernel, kernel, opts) }
}

// AvgPool2D is PyTorch's AvgPool2d, with a square window.
func AvgPool2D(kernel int, opts *rl.AvgPool2DOptions) Func {
	return func(s *rl.Context, x *rl.Tensor) *rl.Tensor { return s.AvgPool2D(x, kernel, kernel, opts) }
}

// AdaptiveAvgPool2D is PyTorch's AdaptiveAvgPool2d.
func AdaptiveAvgPool2D(height, width int) Func {
	return func(s *rl.Context, x *rl.Tensor) *rl.Tensor { return s.AdaptiveAvgPool2D(x, height, width) }
}

// Flatten joins all axes but the first.
func Flatten() Func {
	return func(s *rl.Context, x *rl.Tensor) *rl.Tensor {
		batch, features := 1, 1
		for axis, size := range x.Shape() {
			if axis == 0 {
				batch = size
			} else {
				features *= size
			}
		}
		return s.Reshape(x, batch, features)
	}
}
