package nn

import (
	"cmp"
	"fmt"

	rl "rushlight/bindings/go"
)

// A Builder makes layers with PyTorch's initial values and settings, which are fields to change. If
// that fails, the layer's tensors carry the error, and so does whatever is computed from them.
type Builder struct {
	_ extensible

	Context   *rl.Context   // owns the tensors
	Generator *rl.Generator // for initial values, and kept by dropout layers
	DType     rl.DType      // the default is F32
}

func (b Builder) dtype() rl.DType { return cmp.Or(b.DType, rl.F32) }

func (b Builder) initial(noBias bool, shape ...int) (weight, bias *rl.Tensor) {
	if noBias {
		return b.Context.InitialWeight(b.Generator, b.dtype(), shape...), nil
	}
	return b.Context.InitialParameters(b.Generator, b.dtype(), shape...)
}

func errorf(op string, code rl.Code, format string, args ...any) error {
	return &rl.Error{Op: op, Code: code, Message: fmt.Sprintf(format, args...)}
}

// Linear is PyTorch's Linear. Bias may be nil.
type Linear struct {
	_ extensible

	Weight, Bias *rl.Tensor
}

// LinearOptions are the options of [Builder.Linear].
type LinearOptions struct {
	_ extensible

	NoBias bool
}

// Linear makes a fully connected layer.
func (b Builder) Linear(inputs, outputs int, opts *LinearOptions) *Linear {
	weight, bias := b.initial(orZero(opts).NoBias, outputs, inputs)
	return &Linear{Weight: weight, Bias: bias}
}

// Forward takes [..., inputs].
func (l *Linear) Forward(s *rl.Context, x *rl.Tensor) *rl.Tensor {
	return s.Linear(x, l.Weight, l.Bias)
}

// Conv2D is PyTorch's Conv2d. Bias may be nil.
type Conv2D struct {
	_ extensible

	Weight, Bias *rl.Tensor
	Options      rl.Conv2DOptions
}

// Conv2DOptions are the options of [Builder.Conv2D]. For a stride, padding or dilation that differs
// between height and width, change the layer's Options.
type Conv2DOptions struct {
	_ extensible

	Stride, Padding, Dilation, Groups int
	KernelWidth                       int // if it is not the kernel's height
	SamePadding, NoBias               bool
}

func both(n int) [2]int { return [2]int{n, n} }

// Conv2D makes a convolution between these numbers of channels.
func (b Builder) Conv2D(inputs, outputs, kernel int, opts *Conv2DOptions) *Conv2D {
	o := orZero(opts)
	groups := cmp.Or(o.Groups, 1)
	if groups < 0 || inputs%groups != 0 || outputs%groups != 0 {
		return &Conv2D{Weight: rl.Failed(errorf("Conv2D", rl.ErrShape,
			"%d and %d channels cannot be cut into %d groups", inputs, outputs, groups))}
	}
	weight, bias := b.initial(o.NoBias, outputs, inputs/groups, kernel, cmp.Or(o.KernelWidth, kernel))
	return &Conv2D{Weight: weight, Bias: bias, Options: rl.Conv2DOptions{
		Stride: both(o.Stride), Padding: both(o.Padding), Dilation: both(o.Dilation),
		Groups: groups, SamePadding: o.SamePadding,
	}}
}

// Forward takes [batch, channels, height, width].
func (l *Conv2D) Forward(s *rl.Context, x *rl.Tensor) *rl.Tensor {
	return s.Conv2D(x, l.Weight, l.Bias, &l.Options)
}

// BatchNorm is PyTorch's BatchNorm1d, 2d and 3d. Weight and Bias may be nil.
type BatchNorm struct {
	_ extensible

	Mode
	Weight, Bias                               *rl.Tensor
	RunningMean, RunningVar, NumBatchesTracked *rl.Tensor `nn:",buffer"`
	Momentum, Epsilon                          float64
}

// BatchNorm makes a batch normalization.
func (b Builder) BatchNorm(channels int) *BatchNorm {
	c, dtype := b.Context, b.dtype()
	return &BatchNorm{
		Weight: c.Ones(dtype, channels), Bias: c.Zeros(dtype, channels),
		RunningMean: c.Zeros(dtype, channels), RunningVar: c.Ones(dtype, channels),
		NumBatchesTracked: c.Zeros(rl.I64), Momentum: 0.1, Epsilon: 1e-5,
	}
}

// Forward takes [batch, channels, ...]. In training, it updates the buffers.
func (l *BatchNorm) Forward(s *rl.Context, x *rl.Tensor) *rl.Tensor {
	if !l.Training() {
		return s.BatchNorm(x, l.RunningMean, l.RunningVar, l.Weight, l.Bias, l.Epsilon)
	}
	y := s.BatchNormTraining(x, l.RunningMean, l.RunningVar, l.Weight, l.Bias, l.Momentum, l.Epsilon)
	if y.Err() != nil || l.NumBatchesTracked == nil {
		return y
	}
	count := s.AddScalar(l.NumBatchesTracked, 1)
	defer count.Close()
	if err := s.Copy(l.NumBatchesTracked, count); err != nil {
		y.Close()
		return rl.Failed(err)
	}
	return y
}

// LayerNorm is PyTorch's LayerNorm. Weight and Bias may be nil.
type LayerNorm struct {
	_ extensible

	Weight, Bias *rl.Tensor
	AxisCount    int
	Epsilon      float64
}

// LayerNorm makes a normalization over the last axes, which have this shape.
func (b Builder) LayerNorm(shape ...int) *LayerNorm {
	c, dtype := b.Context, b.dtype()
	return &LayerNorm{Weight: c.Ones(dtype, shape...), Bias: c.Zeros(dtype, shape...), AxisCount: len(shape), Epsilon: 1e-5}
}

// Forward normalizes x.
func (l *LayerNorm) Forward(s *rl.Context, x *rl.Tensor) *rl.Tensor {
	return s.LayerNorm(x, l.AxisCount, l.Weight, l.Bias, l.Epsilon)
}

// Embedding is PyTorch's Embedding.
type Embedding struct {
	_ extensible

	Weight  *rl.Tensor
	Options rl.EmbeddingOptions
}

// Embedding makes a table. Its padding row, if it has one, starts as zeros.
func (b Builder) Embedding(rows, width int, opts *rl.EmbeddingOptions) *Embedding {
	l := &Embedding{Weight: b.Context.RandomNormal(b.Generator, b.dtype(), 0, 1, rows, width), Options: orZero(opts)}
	if l.Options.HasPaddingIndex || l.Options.PaddingIndex != 0 {
		row := b.Context.Select(l.Weight, 0, l.Options.PaddingIndex)
		defer row.Close()
		if err := b.Context.Fill(row, 0); err != nil {
			l.Weight.Close()
			l.Weight = rl.Failed(err)
		}
	}
	return l
}

// Forward takes the numbers of rows, in any shape.
func (l *Embedding) Forward(s *rl.Context, indices *rl.Tensor) *rl.Tensor {
	return s.Embedding(indices, l.Weight, &l.Options)
}

// Dropout is PyTorch's Dropout, or with Channels its Dropout2d.
type Dropout struct {
	_ extensible

	Mode
	Probability float64
	Channels    bool
	Generator   *rl.Generator
}

// Dropout makes a layer that drops single elements.
func (b Builder) Dropout(probability float64) *Dropout {
	return &Dropout{Probability: probability, Generator: b.Generator}
}

// Dropout2D makes a layer that drops whole channels.
func (b Builder) Dropout2D(probability float64) *Dropout {
	return &Dropout{Probability: probability, Channels: true, Generator: b.Generator}
}

// Forward changes nothing in evaluation.
func (l *Dropout) Forward(s *rl.Context, x *rl.Tensor) *rl.Tensor {
	switch {
	case !l.Training() || l.Probability == 0:
		return s.Reshape(x, x.Shape()...) // A view, which can be closed without closing x.
	case l.Channels:
		return s.DropoutChannels(l.Generator, x, l.Probability)
	}
	return s.Dropout(l.Generator, x, l.Probability)
}
