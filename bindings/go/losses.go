package rushlight

// #include "bridge.h"
import "C"

// A LossReduction is what becomes of the losses of the single items.
type LossReduction int32

// The reductions.
const (
	LossMean LossReduction = C.RUSH_LOSS_MEAN // their mean, of rank 0
	LossSum  LossReduction = C.RUSH_LOSS_SUM  // their sum, of rank 0
	LossNone LossReduction = C.RUSH_LOSS_NONE // they are the result
)

// ClassLossOptions are the options of [Context.NLLLoss] and [Context.CrossEntropy].
type ClassLossOptions struct {
	_ extensible

	Reduction LossReduction
	// Weights is [classes]. It scales each item's loss, and a mean divides by the targets' weights.
	Weights *Tensor
	// IgnoreIndex is a target that has no loss. The default is -100, so 0 needs HasIgnoreIndex too.
	HasIgnoreIndex bool
	IgnoreIndex    int
	// LabelSmoothing, from 0 to 1, is the share of each target that is spread over all classes.
	LabelSmoothing float64
}

func (k *call) classLoss(opts *ClassLossOptions) (*C.rush_tensor, *C.rush_class_loss_options) {
	o := orZero(opts)
	k.useOptional(o.Weights)
	return o.Weights.c(), &C.rush_class_loss_options{
		size:             C.sizeof_rush_class_loss_options,
		reduction:        C.rush_loss_reduction(o.Reduction),
		has_ignore_index: cBool(o.HasIgnoreIndex || o.IgnoreIndex != 0),
		ignore_index:     C.int64_t(o.IgnoreIndex),
		label_smoothing:  C.double(o.LabelSmoothing),
	}
}

// NLLLoss returns the negative log-likelihood. logProbabilities is [batch, classes, ...], and target
// is [batch, ...] of U8, I32 or I64. A class out of range gives [ErrIndex].
func (c *Context) NLLLoss(logProbabilities, target *Tensor, opts *ClassLossOptions) *Tensor {
	k := c.begin("NLLLoss", logProbabilities, target)
	weights, options := k.classLoss(opts)
	return k.result(C.rush_nll_loss(k.ctx, logProbabilities.c(), target.c(), weights, options, k.out(0)))
}

// CrossEntropy is [Context.NLLLoss] of the log-softmax of logits over the classes. target may instead
// have the type and shape of logits, and hold each class's probability.
func (c *Context) CrossEntropy(logits, target *Tensor, opts *ClassLossOptions) *Tensor {
	k := c.begin("CrossEntropy", logits, target)
	weights, options := k.classLoss(opts)
	return k.result(C.rush_cross_entropy(k.ctx, logits.c(), target.c(), weights, options, k.out(0)))
}

// MSELoss returns the squared error. The two tensors have one shape: they are not broadcast.
func (c *Context) MSELoss(prediction, target *Tensor, reduction LossReduction) *Tensor {
	k := c.begin("MSELoss", prediction, target)
	return k.result(C.rush_mse_loss(k.ctx, prediction.c(), target.c(), C.rush_loss_reduction(reduction),
		k.out(0)))
}
