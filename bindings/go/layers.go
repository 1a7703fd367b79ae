package rushlight

// #include "bridge.h"
import "C"

// InitialParameters returns PyTorch's initial values for a linear layer or a convolution. shape is
// that of weight, [outputs, inputs, ...], and bias is [outputs].
func (c *Context) InitialParameters(g *Generator, dtype DType, shape ...int) (weight, bias *Tensor) {
	k := c.begin("InitialParameters")
	k.results(C.rush_initial_parameters(k.ctx, g.c(), dtype.c(), cLen(shape), cSizes(shape),
		k.out(0), k.out(1)), &weight, &bias)
	return weight, bias
}

// InitialWeight is [Context.InitialParameters] for a layer without a bias.
func (c *Context) InitialWeight(g *Generator, dtype DType, shape ...int) *Tensor {
	k := c.begin("InitialWeight")
	return k.result(C.rush_initial_parameters(k.ctx, g.c(), dtype.c(), cLen(shape), cSizes(shape),
		k.out(0), nil))
}

// Linear returns x weightᵀ + bias. x is [..., inputs], weight is [outputs, inputs], and bias is
// [outputs] or nil.
func (c *Context) Linear(x, weight, bias *Tensor) *Tensor {
	k := c.begin("Linear", x, weight)
	k.useOptional(bias)
	return k.result(C.rush_linear(k.ctx, x.c(), weight.c(), bias.c(), k.out(0)))
}

// ReLU returns the larger of each element and zero. NaN stays NaN.
func (c *Context) ReLU(t *Tensor) *Tensor { return c.unary("ReLU", C.rush_relu, t) }

// GELU returns t (1 + erf(t / √2)) / 2.
func (c *Context) GELU(t *Tensor) *Tensor { return c.unary("GELU", C.rush_gelu, t) }

// GELUTanh returns the usual approximation of [Context.GELU], by tanh.
func (c *Context) GELUTanh(t *Tensor) *Tensor { return c.unary("GELUTanh", C.rush_gelu_tanh, t) }

// Softmax returns exp(t) over its sum along an axis, without overflow.
func (c *Context) Softmax(t *Tensor, axis int) *Tensor {
	k := c.begin("Softmax", t)
	return k.result(C.rush_softmax(k.ctx, t.c(), cInt32(axis), k.out(0)))
}

// LogSoftmax returns the logarithm of [Context.Softmax], which stays finite where that underflows.
func (c *Context) LogSoftmax(t *Tensor, axis int) *Tensor {
	k := c.begin("LogSoftmax", t)
	return k.result(C.rush_log_softmax(k.ctx, t.c(), cInt32(axis), k.out(0)))
}

// Dropout multiplies each element by zero with the given probability, and by 1 / (1 - probability)
// otherwise. To evaluate a model, leave the call out.
func (c *Context) Dropout(g *Generator, t *Tensor, probability float64) *Tensor {
	k := c.begin("Dropout", t)
	return k.result(C.rush_dropout(k.ctx, g.c(), t.c(), C.double(probability), k.out(0)))
}

// DropoutChannels is [Context.Dropout] for whole channels of t, which is [batch, channels, ...].
func (c *Context) DropoutChannels(g *Generator, t *Tensor, probability float64) *Tensor {
	k := c.begin("DropoutChannels", t)
	return k.result(C.rush_dropout_channels(k.ctx, g.c(), t.c(), C.double(probability), k.out(0)))
}

// BatchNorm normalizes each channel of x, which is [batch, channels, ...], by the running
// statistics, as a model is evaluated. The other tensors are [channels], and may be F32 if x has a
// half type. weight and bias may be nil. PyTorch's epsilon is 1e-5.
func (c *Context) BatchNorm(x, runningMean, runningVariance, weight, bias *Tensor, epsilon float64) *Tensor {
	k := c.begin("BatchNorm", x, runningMean, runningVariance)
	k.useOptional(weight, bias)
	return k.result(C.rush_batch_norm(k.ctx, x.c(), runningMean.c(), runningVariance.c(), weight.c(),
		bias.c(), C.double(epsilon), k.out(0)))
}

// BatchNormTraining is [Context.BatchNorm] by the statistics of x itself. Unless both are nil, it
// moves the running statistics towards them, in place, by the share momentum. PyTorch's is 0.1.
func (c *Context) BatchNormTraining(x, runningMean, runningVariance, weight, bias *Tensor, momentum, epsilon float64) *Tensor {
	k := c.begin("BatchNormTraining", x)
	k.useOptional(runningMean, runningVariance, weight, bias)
	return k.result(C.rush_batch_norm_training(k.ctx, x.c(), runningMean.c(), runningVariance.c(),
		weight.c(), bias.c(), C.double(momentum), C.double(epsilon), k.out(0)))
}

// LayerNorm normalizes x over its last axisCount axes. weight and bias have the shape of those axes,
// may be F32 if x has a half type, and may be nil. PyTorch's epsilon is 1e-5.
func (c *Context) LayerNorm(x *Tensor, axisCount int, weight, bias *Tensor, epsilon float64) *Tensor {
	k := c.begin("LayerNorm", x)
	k.useOptional(weight, bias)
	return k.result(C.rush_layer_norm(k.ctx, x.c(), cInt32(axisCount), weight.c(), bias.c(),
		C.double(epsilon), k.out(0)))
}

// EmbeddingOptions are the options of [Context.Embedding].
type EmbeddingOptions struct {
	_ extensible

	// PaddingIndex is a row whose gradient is always zero. Row 0 needs HasPaddingIndex too.
	HasPaddingIndex bool
	PaddingIndex    int
}

// Embedding returns the rows of weight that indices, of I32 or I64 and any shape, names. One outside
// 0 to rows-1 gives [ErrIndex].
func (c *Context) Embedding(indices, weight *Tensor, opts *EmbeddingOptions) *Tensor {
	o := orZero(opts)
	options := C.rush_embedding_options{
		size:              C.sizeof_rush_embedding_options,
		has_padding_index: cBool(o.HasPaddingIndex || o.PaddingIndex != 0),
		padding_index:     C.int64_t(o.PaddingIndex),
	}
	k := c.begin("Embedding", indices, weight)
	return k.result(C.rush_embedding(k.ctx, indices.c(), weight.c(), &options, k.out(0)))
}
