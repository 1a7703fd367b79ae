package rushlight

// #include "bridge.h"
import "C"

import "unsafe"

// A Formula is an elementwise computation that runs on either device in one pass over memory. It
// never changes and belongs to no context or scope, so any number of them can apply it at once.
type Formula struct {
	handle                      *handle
	inputs, parameters, outputs int
}

// NewFormula parses text such as "s = sigmoid(z); out = k * s", in the language that
// docs/kernels.md describes. The other arguments are lists of names with commas between, in the
// order that [Context.ApplyFormula] takes them. A parameter is real, unless written as in "k, complex c".
// A mistake gives [ErrCompile], with its line and column.
func (c *Context) NewFormula(text, inputs, parameters, outputs string) (*Formula, error) {
	k := c.begin("NewFormula")
	cText, cInputs := k.text(text, "text"), k.text(inputs, "inputs")
	cParameters, cOutputs := k.text(parameters, "parameters"), k.text(outputs, "outputs")
	var formula *C.rush_formula
	if err := k.end(C.rush_formula_new(k.ctx, cText, cInputs, cParameters, cOutputs, &formula)); err != nil {
		return nil, err
	}
	return &Formula{
		handle:     unscopedHandle(unsafe.Pointer(formula), freeFormula),
		inputs:     int(C.rush_formula_input_count(formula)),
		parameters: int(C.rush_formula_parameter_count(formula)),
		outputs:    int(C.rush_formula_output_count(formula)),
	}, nil
}

func freeFormula(f unsafe.Pointer) { C.rush_formula_release((*C.rush_formula)(f)) }

// Close frees the formula. It may be called more than once, and always returns nil.
func (f *Formula) Close() error {
	orZero(f).handle.close()
	return nil
}

// NumInputs returns the number of tensors that the formula reads.
func (f *Formula) NumInputs() int { return orZero(f).inputs }

// NumParameters returns the number of scalars that the formula takes.
func (f *Formula) NumParameters() int { return orZero(f).parameters }

// NumOutputs returns the number of tensors that the formula computes.
func (f *Formula) NumOutputs() int { return orZero(f).outputs }

// ApplyFormula computes a formula, and returns one tensor for each output, even after a failure. They have
// the shape that the inputs broadcast to. Inputs are Bool, or real or complex of one precision.
func (c *Context) ApplyFormula(f *Formula, inputs []*Tensor, parameters ...Scalar) []*Tensor {
	outputs, targets := newOutputs(max(orZero(f).outputs, 1))
	k := c.begin("ApplyFormula", inputs...)
	formula, scalars := k.formula(f, parameters)
	k.results(C.rush_formula_apply(k.ctx, formula, cLen(inputs), cTensors(inputs),
		cLen(parameters), scalars, cLen(outputs), k.out(0)), targets...)
	return outputs
}

// ApplyFormulaInto is [Context.ApplyFormula] written into existing tensors, which may be inputs too. They have the
// types of the outputs, and one shape to which the inputs broadcast.
func (c *Context) ApplyFormulaInto(f *Formula, destinations, inputs []*Tensor, parameters ...Scalar) error {
	k := c.begin("ApplyFormulaInto", inputs...)
	k.use(destinations...)
	formula, scalars := k.formula(f, parameters)
	return k.end(C.rush_formula_apply_into(k.ctx, formula, cLen(inputs), cTensors(inputs),
		cLen(parameters), scalars, cLen(destinations), cTensors(destinations)))
}

func (k *call) formula(f *Formula, parameters []Scalar) (*C.rush_formula, *C.rush_scalar) {
	formula := (*C.rush_formula)(k.hold(orZero(f).handle, "formula"))
	return formula, k.parameters(parameters)
}

// newOutputs makes room for the results of a call, and the targets that point into it.
func newOutputs(count int) ([]*Tensor, []**Tensor) {
	outputs, targets := make([]*Tensor, count), make([]**Tensor, count)
	for i := range outputs {
		targets[i] = &outputs[i]
	}
	return outputs, targets
}

func (k *call) parameters(parameters []Scalar) *C.rush_scalar {
	return cArray(parameters, func(p Scalar) C.rush_scalar {
		if p == nil {
			k.failf(ErrArgument, "a parameter is nil")
		}
		return orZero(k.scalar(p, "a parameter"))
	})
}
