package rushlight

// #include "bridge.h"
import "C"

// Conv2DOptions are the options of [Context.Conv2D]. A pair is for the height, then the width.
type Conv2DOptions struct {
	_ extensible

	Stride      [2]int // the default is 1
	Padding     [2]int // zeros on each side
	Dilation    [2]int // the default is 1
	Groups      int    // the default is 1
	SamePadding bool   // pad so that the result is as high and wide as the input
}

// Conv2D slides filters over images, as PyTorch does. x is [batch, channels, height, width], or one
// image without the first axis. weight is [outputs, channels / groups, height, width], and bias is
// [outputs] or nil.
func (c *Context) Conv2D(x, weight, bias *Tensor, opts *Conv2DOptions) *Tensor {
	o := orZero(opts)
	options := C.rush_conv2d_options{
		size:         C.sizeof_rush_conv2d_options,
		groups:       C.int64_t(o.Groups),
		same_padding: cBool(o.SamePadding),
	}
	options.stride_height, options.stride_width = cPair(o.Stride)
	options.padding_height, options.padding_width = cPair(o.Padding)
	options.dilation_height, options.dilation_width = cPair(o.Dilation)
	k := c.begin("Conv2D", x, weight)
	k.useOptional(bias)
	return k.result(C.rush_conv2d(k.ctx, x.c(), weight.c(), bias.c(), &options, k.out(0)))
}

func cPair(pair [2]int) (height, width C.int64_t) { return C.int64_t(pair[0]), C.int64_t(pair[1]) }

// MaxPool2DOptions are the options of [Context.MaxPool2D]. A pair is for the height, then the width.
type MaxPool2DOptions struct {
	_ extensible

	Stride   [2]int // the default is the window's size
	Padding  [2]int // minus infinity on each side, at most half a window
	Dilation [2]int // the default is 1
	CeilMode bool   // the last windows may hang over the padded input
}

func (o MaxPool2DOptions) c() *C.rush_max_pool2d_options {
	options := &C.rush_max_pool2d_options{size: C.sizeof_rush_max_pool2d_options, ceil_mode: cBool(o.CeilMode)}
	options.stride_height, options.stride_width = cPair(o.Stride)
	options.padding_height, options.padding_width = cPair(o.Padding)
	options.dilation_height, options.dilation_width = cPair(o.Dilation)
	return options
}

// MaxPool2D returns the largest element of each window of this height and width, or NaN if it holds
// one. x is as for [Context.Conv2D].
func (c *Context) MaxPool2D(x *Tensor, height, width int, opts *MaxPool2DOptions) *Tensor {
	k := c.begin("MaxPool2D", x)
	return k.result(C.rush_max_pool2d(k.ctx, x.c(), C.int64_t(height), C.int64_t(width),
		orZero(opts).c(), k.out(0)))
}

// MaxPool2DIndices returns where [Context.MaxPool2D] takes each element from, as its row-major
// position in the image, in I64.
func (c *Context) MaxPool2DIndices(x *Tensor, height, width int, opts *MaxPool2DOptions) *Tensor {
	k := c.begin("MaxPool2DIndices", x)
	return k.result(C.rush_max_pool2d_indices(k.ctx, x.c(), C.int64_t(height), C.int64_t(width),
		orZero(opts).c(), k.out(0)))
}

// AvgPool2DOptions are the options of [Context.AvgPool2D]. A pair is for the height, then the width.
type AvgPool2DOptions struct {
	_ extensible

	Stride         [2]int // the default is the window's size
	Padding        [2]int // zeros on each side, at most half a window
	Divisor        int    // of each sum; the default is the number of its terms
	CeilMode       bool   // the last windows may hang over the padded input
	ExcludePadding bool   // padding does not count as terms
}

// AvgPool2D returns the mean of each window of this height and width.
func (c *Context) AvgPool2D(x *Tensor, height, width int, opts *AvgPool2DOptions) *Tensor {
	o := orZero(opts)
	options := C.rush_avg_pool2d_options{
		size:            C.sizeof_rush_avg_pool2d_options,
		divisor:         C.int64_t(o.Divisor),
		ceil_mode:       cBool(o.CeilMode),
		exclude_padding: cBool(o.ExcludePadding),
	}
	options.stride_height, options.stride_width = cPair(o.Stride)
	options.padding_height, options.padding_width = cPair(o.Padding)
	k := c.begin("AvgPool2D", x)
	return k.result(C.rush_avg_pool2d(k.ctx, x.c(), C.int64_t(height), C.int64_t(width), &options, k.out(0)))
}

// AdaptiveAvgPool2D returns means over windows chosen to give a result of this height and width.
func (c *Context) AdaptiveAvgPool2D(x *Tensor, height, width int) *Tensor {
	k := c.begin("AdaptiveAvgPool2D", x)
	return k.result(C.rush_adaptive_avg_pool2d(k.ctx, x.c(), C.int64_t(height), C.int64_t(width), k.out(0)))
}
