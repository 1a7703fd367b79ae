package nn

import (
	"slices"

	rl "rushlight/bindings/go"
)

// An Optimizer updates the [NamedParameters] of a model in place, as its namesake in PyTorch does. A
// slice or Dict of tensors is a model too. Its state is freed by Close. It is for one goroutine at a
// time.
type Optimizer struct {
	// LearningRate may be changed between steps.
	LearningRate float64

	scope      *rl.Context
	names      []string
	parameters []*rl.Tensor
	steps      []int                   // of each parameter, as one without a gradient takes none
	state      map[string][]*rl.Tensor // by PyTorch's name for it
	update     func(gradients []*rl.Tensor, step int) error
}

func newOptimizer(c *rl.Context, model any, learningRate float64) *Optimizer {
	d := NamedParameters(model)
	return &Optimizer{
		LearningRate: learningRate, scope: c.NoGrad(), names: d.Names(), parameters: tensorsOf(d),
		steps: make([]int, d.Len()), state: map[string][]*rl.Tensor{},
	}
}

func (o *Optimizer) addState(name string) []*rl.Tensor {
	for _, parameter := range o.parameters {
		dtype := parameter.DType()
		if dtype != rl.F64 {
			dtype = rl.F32 // Adam's small squares would vanish in a half type.
		}
		o.state[name] = append(o.state[name], o.scope.Zeros(dtype, parameter.Shape()...))
	}
	return o.state[name]
}

// NewSGD returns stochastic gradient descent. Like the other optimizers, it reports any error at its
// first step.
func NewSGD(c *rl.Context, model any, learningRate float64, opts *rl.SGDOptions) *Optimizer {
	o, options := newOptimizer(c, model, learningRate), orZero(opts)
	var velocities []*rl.Tensor
	if options.Momentum != 0 {
		velocities = o.addState("momentum_buffer")
	}
	o.update = func(gradients []*rl.Tensor, step int) error {
		return o.scope.SGDStep(o.parameters, gradients, velocities, step, o.LearningRate, &options)
	}
	return o
}

// NewAdam returns Adam.
func NewAdam(c *rl.Context, model any, learningRate float64, opts *rl.AdamOptions) *Optimizer {
	return newOptimizer(c, model, learningRate).adam((*rl.Context).AdamStep, orZero(opts))
}

// NewAdamW returns AdamW. As in PyTorch, its default weight decay is 0.01.
func NewAdamW(c *rl.Context, model any, learningRate float64, opts *rl.AdamOptions) *Optimizer {
	return newOptimizer(c, model, learningRate).adam((*rl.Context).AdamWStep, orZero(opts))
}

type adamStep func(c *rl.Context, parameters, gradients, means, meanSquares []*rl.Tensor, step int, learningRate float64, opts *rl.AdamOptions) error

func (o *Optimizer) adam(take adamStep, options rl.AdamOptions) *Optimizer {
	means, meanSquares := o.addState("exp_avg"), o.addState("exp_avg_sq")
	o.update = func(gradients []*rl.Tensor, step int) error {
		return take(o.scope, o.parameters, gradients, means, meanSquares, step, o.LearningRate, &options)
	}
	return o
}

// Close frees the state, but not the parameters. It may be called more than once, and always returns
// nil.
func (o *Optimizer) Close() error { return orZero(o).scope.Close() }

// Minimize takes one step down the loss that compute returns, which must make its calls through the
// scope that it is given. Minimize frees all that the step made but the loss, which belongs to c.
func (o *Optimizer) Minimize(c *rl.Context, compute func(s *rl.Context) *rl.Tensor) (*rl.Tensor, error) {
	tape := c.Tape(o.parameters...)
	defer tape.Close()
	forward := tape.Scope()
	defer forward.Close()
	loss := forward.Keep(compute(forward))
	forward.Close() // Now only the tape keeps activations, and frees each as it goes back.
	gradients, err := tape.Gradients(loss, o.parameters, &rl.GradientOptions{Unconnected: rl.UnconnectedNil})
	if err == nil && !slices.ContainsFunc(gradients, func(g *rl.Tensor) bool { return g != nil }) {
		err = errorf("Minimize", rl.ErrNoGradient, "the loss was not computed from any parameter through the given scope")
	}
	if err == nil {
		err = o.Step(gradients)
	}
	if err != nil {
		return rl.Failed(err), err
	}
	return tape.Keep(loss), nil
}

// Step updates the parameters, given one gradient for each, in the order of [Parameters]. A nil
// gradient skips its parameter.
func (o *Optimizer) Step(gradients []*rl.Tensor) error {
	if len(gradients) != len(o.parameters) {
		return errorf("Step", rl.ErrArgument, "there are %d parameters, but %d gradients", len(o.parameters), len(gradients))
	}
	// One fused call serves all parameters that are at the same step, which is usually all of them.
	groups := map[int][]*rl.Tensor{}
	for i, gradient := range gradients {
		if step := o.steps[i] + 1; gradient != nil {
			if groups[step] == nil {
				groups[step] = make([]*rl.Tensor, len(gradients))
			}
			groups[step][i] = gradient
		}
	}
	for step, group := range groups {
		if err := o.update(group, step); err != nil {
			return err
		}
		for i, gradient := range group {
			if gradient != nil {
				o.steps[i] = step
			}
		}
	}
	return nil
}

// StateDict returns what it takes to resume training. Each parameter that has taken a step has
// NAME.step, and any of NAME.momentum_buffer, NAME.exp_avg and NAME.exp_avg_sq. They belong to c, so
// closing them leaves the optimizer whole, but all except the counts share its memory.
func (o *Optimizer) StateDict(c *rl.Context) *rl.Dict {
	d := new(rl.Dict)
	for i, step := range o.steps {
		if step != 0 {
			o.putState(c, d, i)
		}
	}
	return d
}

// putState adds the state of parameter i to d.
func (o *Optimizer) putState(c *rl.Context, d *rl.Dict, i int) {
	for _, slot := range []string{"momentum_buffer", "exp_avg", "exp_avg_sq"} {
		if state := o.state[slot]; state != nil {
			d.Set(o.names[i]+"."+slot, c.Retain(state[i]))
		}
	}
	d.Set(o.names[i]+".step", rl.FromValue(c, int64(o.steps[i])))
}

// LoadStateDict restores the [Optimizer.StateDict] of the same kind of optimizer. A parameter that
// source does not have starts afresh. A mismatch changes nothing.
func (o *Optimizer) LoadStateDict(source *rl.Dict) error {
	s, state := o.scope.Scope(), new(rl.Dict)
	defer s.Close()
	for i, name := range o.names {
		if source.Has(name + ".step") {
			o.putState(s, state, i)
		}
	}
	if err := s.CopyDict(state, source, nil); err != nil {
		return err
	}
	for i, name := range o.names {
		var step int64
		var err error
		if state.Has(name + ".step") {
			step, err = state.Get(name + ".step").Int()
		}
		for _, slot := range o.state {
			if err == nil && step == 0 {
				err = s.Fill(slot[i], 0)
			}
		}
		if err != nil {
			return err
		}
		o.steps[i] = int(step)
	}
	return nil
}
