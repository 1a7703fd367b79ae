package rushlight

// #include "bridge.h"
import "C"

// SGDOptions are the options of [Context.SGDStep].
type SGDOptions struct {
	_ extensible

	Momentum    float64
	Dampening   float64
	WeightDecay float64
	Nesterov    bool // needs momentum, and no dampening
}

// SGDStep takes one step of PyTorch's SGD, in place. The slices have one tensor for each parameter,
// and a nil gradient skips its parameter. velocities start as zeros, and may be nil without
// momentum. step is 1 in the first call, and one more in each that follows. The package nn has
// optimizers that keep this state.
func (c *Context) SGDStep(parameters, gradients, velocities []*Tensor, step int, learningRate float64, opts *SGDOptions) error {
	o := orZero(opts)
	options := C.rush_sgd_options{
		size:      C.sizeof_rush_sgd_options,
		nesterov:  cBool(o.Nesterov),
		momentum:  C.double(o.Momentum),
		dampening: C.double(o.Dampening),
	}
	k := c.begin("SGDStep", parameters...)
	k.useAlongside(parameters, gradients, "gradients")
	if len(velocities) != 0 {
		k.useAlongside(parameters, velocities, "velocities")
	}
	return k.end(C.rush_sgd_step(k.ctx, cLen(parameters), cTensors(parameters), cTensors(gradients),
		cTensors(velocities), C.int64_t(step), C.double(learningRate), C.double(o.WeightDecay), &options))
}

func (k *call) useAlongside(parameters, tensors []*Tensor, name string) {
	if len(tensors) != len(parameters) {
		k.failf(ErrArgument, "there are %d parameters, but %d %s", len(parameters), len(tensors), name)
	}
	k.useOptional(tensors...)
}

// AdamOptions are the options of [Context.AdamStep] and [Context.AdamWStep].
type AdamOptions struct {
	_ extensible

	Betas       [2]float64 // the default is 0.9 and 0.999
	Epsilon     float64    // the default is 1e-8
	WeightDecay float64    // the default is 0 for Adam, and 0.01 for AdamW
	// Each makes a zero in its field mean 0, not the default.
	HasBetas, HasEpsilon, HasWeightDecay bool
}

func (c *Context) beginAdam(op string, parameters, gradients, means, meanSquares []*Tensor, o AdamOptions) (*call, *C.rush_adam_options) {
	k := c.begin(op, parameters...)
	k.useAlongside(parameters, gradients, "gradients")
	k.useAlongside(parameters, means, "means")
	k.useAlongside(parameters, meanSquares, "mean squares")
	return k, &C.rush_adam_options{
		size:        C.sizeof_rush_adam_options,
		has_betas:   cBool(o.HasBetas || o.Betas != [2]float64{}),
		has_epsilon: cBool(o.HasEpsilon || o.Epsilon != 0),
		beta1:       C.double(o.Betas[0]),
		beta2:       C.double(o.Betas[1]),
		epsilon:     C.double(o.Epsilon),
	}
}

// AdamStep is like [Context.SGDStep] for Adam. means and meanSquares start as zeros, in F32 for
// parameters of a half type.
func (c *Context) AdamStep(parameters, gradients, means, meanSquares []*Tensor, step int, learningRate float64, opts *AdamOptions) error {
	o := orZero(opts)
	k, options := c.beginAdam("AdamStep", parameters, gradients, means, meanSquares, o)
	return k.end(C.rush_adam_step(k.ctx, cLen(parameters), cTensors(parameters), cTensors(gradients),
		cTensors(means), cTensors(meanSquares), C.int64_t(step), C.double(learningRate),
		C.double(o.WeightDecay), options))
}

// AdamWStep is [Context.AdamStep] with weight decay that shrinks the parameters directly.
func (c *Context) AdamWStep(parameters, gradients, means, meanSquares []*Tensor, step int, learningRate float64, opts *AdamOptions) error {
	o := orZero(opts)
	if o.WeightDecay == 0 && !o.HasWeightDecay {
		o.WeightDecay = 0.01
	}
	k, options := c.beginAdam("AdamWStep", parameters, gradients, means, meanSquares, o)
	return k.end(C.rush_adamw_step(k.ctx, cLen(parameters), cTensors(parameters), cTensors(gradients),
		cTensors(means), cTensors(meanSquares), C.int64_t(step), C.double(learningRate),
		C.double(o.WeightDecay), options))
}
