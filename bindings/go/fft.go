package rushlight

// #include "bridge.h"
import "C"

import "unsafe"

// An FFTNorm says which direction of a transform of n points is divided, and by what.
type FFTNorm int32

// The choices, which are NumPy's.
const (
	FFTBackward FFTNorm = C.RUSH_FFT_BACKWARD // the inverse, by n
	FFTOrtho    FFTNorm = C.RUSH_FFT_ORTHO    // both, by the square root of n
	FFTForward  FFTNorm = C.RUSH_FFT_FORWARD  // the forward transform, by n
)

// FFTOptions are the options of the transforms along one axis.
type FFTOptions struct {
	_ extensible

	// Length is the number of points, n. The axis is first cropped, or padded with zeros, to suit.
	Length int
	Norm   FFTNorm
}

// FFTNOptions are the options of the transforms along several axes.
type FFTNOptions struct {
	_ extensible

	// Lengths has a Length, as in FFTOptions, for each of the axes.
	Lengths []int
	Norm    FFTNorm
}

func (c *Context) fft(op string, function unsafe.Pointer, t *Tensor, axis int, opts *FFTOptions) *Tensor {
	o := orZero(opts)
	k := c.begin(op, t)
	return k.result(C.rush_go_fft(C.rush_go_fft_fn(function), k.ctx, t.c(), C.int64_t(o.Length),
		cInt32(axis), C.int32_t(o.Norm), k.out(0)))
}

func (c *Context) fftn(op string, function unsafe.Pointer, t *Tensor, axes []int, opts *FFTNOptions) *Tensor {
	o := orZero(opts)
	k := c.begin(op, t)
	return k.result(C.rush_go_fftn(C.rush_go_fftn_fn(function), k.ctx, t.c(), cLen(o.Lengths),
		cSizes(o.Lengths), cLen(axes), cAxes(axes), C.int32_t(o.Norm), k.out(0)))
}

// FFT returns the discrete Fourier transform along an axis, of any length. It takes F32, F64, C64
// or C128, and gives the complex type of the same precision.
func (c *Context) FFT(t *Tensor, axis int, opts *FFTOptions) *Tensor {
	return c.fft("FFT", C.rush_fft, t, axis, opts)
}

// IFFT is the inverse of [Context.FFT].
func (c *Context) IFFT(t *Tensor, axis int, opts *FFTOptions) *Tensor {
	return c.fft("IFFT", C.rush_ifft, t, axis, opts)
}

// RFFT returns the first n/2 + 1 values of the [Context.FFT] of a real tensor.
func (c *Context) RFFT(t *Tensor, axis int, opts *FFTOptions) *Tensor {
	return c.fft("RFFT", C.rush_rfft, t, axis, opts)
}

// IRFFT is the inverse of [Context.RFFT]. The default length is 2 * (size - 1), so an odd one must
// be given.
func (c *Context) IRFFT(t *Tensor, axis int, opts *FFTOptions) *Tensor {
	return c.fft("IRFFT", C.rush_irfft, t, axis, opts)
}

// FFTN is [Context.FFT] along each of the axes. Nil axes means the last len(opts.Lengths), or all of
// them if there are no lengths either. An empty list that is not nil is an error.
func (c *Context) FFTN(t *Tensor, axes []int, opts *FFTNOptions) *Tensor {
	return c.fftn("FFTN", C.rush_fftn, t, axes, opts)
}

// IFFTN is the inverse of [Context.FFTN].
func (c *Context) IFFTN(t *Tensor, axes []int, opts *FFTNOptions) *Tensor {
	return c.fftn("IFFTN", C.rush_ifftn, t, axes, opts)
}

// RFFTN is [Context.RFFT] along the last of the axes, then [Context.FFT] along the others.
func (c *Context) RFFTN(t *Tensor, axes []int, opts *FFTNOptions) *Tensor {
	return c.fftn("RFFTN", C.rush_rfftn, t, axes, opts)
}

// IRFFTN is the inverse of [Context.RFFTN].
func (c *Context) IRFFTN(t *Tensor, axes []int, opts *FFTNOptions) *Tensor {
	return c.fftn("IRFFTN", C.rush_irfftn, t, axes, opts)
}
