package nn

import (
	"fmt"
	"slices"

	rl "rushlight/bindings/go"
)

// An Optimizer updates parameters in place, as its namesake in PyTorch does. Its state is freed by
// Close. It is for one goroutine at a time.
type Optimizer struct {
	// LearningRate may be changed between steps.
	LearningRate float64

	scope      *rl.Context
	parameters []*rl.Tensor
	steps      []int                   // of each parameter, as one without a gradient takes none
	state      map[string][]*rl.Tensor // by PyTorch's name for it
	update     func(gradients []*rl.Tensor, step int) error
}

func newOptimizer(c *rl.Context, parameters []*rl.Tensor, learningRate float64) *Optimizer {
	return &Optimizer{
		LearningRate: learningRate, scope: c.NoGrad(), parameters: slices.Clone(parameters),
		steps: make([]int, len(parameters)), state: map[string][]*rl.Tensor{},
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
func NewSGD(c *rl.Context, parameters []*rl.Tensor, learningRate float64, opts *rl.SGDOptions) *Optimizer {
	o, options := newOptimizer(c, parameters, learningRate), orZero(opts)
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
func NewAdam(c *rl.Context, parameters []*rl.Tensor, learningRate float64, opts *rl.AdamOptions) *Optimizer {
	return newOptimizer(c, parameters, learningRate).adam((*rl.Context).AdamStep, orZero(opts))
}

// NewAdamW returns AdamW. As in PyTorch, its default weight decay is 0.01.
func NewAdamW(c *rl.Context, parameters []*rl.Tensor, learningRate float64, opts *rl.AdamOptions) *Optimizer {
	return newOptimizer(c, parameters, learningRate).adam((*rl.Context).AdamWStep, orZero(opts))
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

// Step updates the parameters, given one gradient for each. A nil gradient skips its parameter.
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

// StateDict returns what it takes to resume training, under names such as state.0.exp_avg. The
// counts of steps are a new tensor that belongs to c. The others are the optimizer's own.
func (o *Optimizer) StateDict(c *rl.Context) *rl.Dict {
	d, steps := new(rl.Dict), make([]int64, len(o.steps))
	for i, step := range o.steps {
		steps[i] = int64(step)
		for _, name := range []string{"momentum_buffer", "exp_avg", "exp_avg_sq"} {
			if state := o.state[name]; state != nil {
				d.Set(fmt.Sprintf("state.%d.%s", i, name), state[i])
			}
		}
	}
	d.Set("steps", rl.FromSlice(c, steps))
	return d
}

// LoadStateDict restores the [Optimizer.StateDict] of the same kind of optimizer.
func (o *Optimizer) LoadStateDict(source *rl.Dict) error {
	s := o.scope.Scope()
	defer s.Close()
	state := o.StateDict(s)
	if err := s.CopyDict(state, source, nil); err != nil {
		return err
	}
	steps, err := rl.ToSlice[int64](state.Get("steps"))
	for i, step := range steps {
		o.steps[i] = int(step)
	}
	return err
}
