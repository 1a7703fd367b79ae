package nn_test

import (
	"cmp"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	rl "rushlight/bindings/go"
	"rushlight/bindings/go/nn"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func builder(t *testing.T) (nn.Builder, *rl.Context) {
	ctx := must(rl.NewContext(cmp.Or(os.Getenv("RUSHLIGHT_TEST_DEVICE"), "cpu"), nil))
	s := ctx.Scope()
	t.Cleanup(func() {
		s.Close()
		if live := must(ctx.MemoryStats()).LiveTensors; live != 0 {
			t.Errorf("%d tensors are still alive", live)
		}
		ctx.Close()
	})
	return nn.Builder{Context: s, Generator: &rl.Generator{Seed: 1}, DType: rl.F64}, s
}

func values(x *rl.Tensor) []float64 { return must(rl.ToSlice[float64](x)) }

type block struct {
	Conv1 *nn.Conv2D
	BN1   *nn.BatchNorm
}

func (b *block) Forward(s *rl.Context, x *rl.Tensor) *rl.Tensor {
	return s.Add(x, b.BN1.Forward(s, b.Conv1.Forward(s, x)))
}

type network struct {
	Layer1 nn.Sequential
	fc     *nn.Linear
}

func newNetwork(b nn.Builder, classes int) *network {
	first := &block{b.Conv2D(2, 2, 3, &nn.Conv2DOptions{Padding: 1, Groups: 2, NoBias: true}), b.BatchNorm(2)}
	return &network{nn.Sequential{first, nn.ReLU(), b.Dropout(0.25), nn.AvgPool2D(2, nil), nn.Flatten()}, b.Linear(2, classes, nil)}
}

func (n *network) Forward(s *rl.Context, x *rl.Tensor) *rl.Tensor {
	return n.fc.Forward(s, n.Layer1.Forward(s, x))
}

func wantNames(t *testing.T, d *rl.Dict, want string) {
	t.Helper()
	if got := strings.Join(d.Names(), " "); got != want {
		t.Errorf("got names %s", got)
	}
}

func TestNames(t *testing.T) {
	b, s := builder(t)
	wantNames(t, nn.StateDict(s, newNetwork(b, 3)), "layer1.0.conv1.weight layer1.0.bn1.weight layer1.0.bn1.bias "+
		"layer1.0.bn1.running_mean layer1.0.bn1.running_var layer1.0.bn1.num_batches_tracked fc.weight fc.bias")
	table := b.Embedding(3, 2, &rl.EmbeddingOptions{PaddingIndex: -1})
	odd := &struct {
		*nn.Embedding
		QKVProj map[string]*nn.Linear
		Norm    *nn.LayerNorm `nn:"LayerNorm"`
		Mask    *rl.Tensor    `nn:",buffer"`
		Cache   *rl.Tensor    `nn:"-"`
		Self    any
	}{table, map[string]*nn.Linear{"tied": {Weight: table.Weight}}, b.LayerNorm(2), s.Ones(rl.F64), s.Ones(rl.F64), nil}
	odd.Self = odd
	wantNames(t, nn.StateDict(s, odd), "weight qkv_proj.tied.weight LayerNorm.weight LayerNorm.bias mask")
	wantNames(t, nn.NamedParameters(odd), "weight LayerNorm.weight LayerNorm.bias")
	wantNames(t, nn.NamedBuffers(odd), "mask")
	rows := values(odd.Norm.Forward(s, table.Forward(s, rl.FromSlice(s, []int64{0, 2}))))
	if math.Abs(math.Abs(rows[0])-1) > 0.1 || rows[2] != 0 {
		t.Errorf("got rows %v", rows)
	}
}

func TestTrainingHasFlatMemoryAndRoundTrips(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	b, s := builder(t)
	net, x := newNetwork(b, 3), s.RandomNormal(b.Generator, rl.F64, 0, 1, 4, 2, 2, 2)
	labels, optimizer := rl.FromSlice(s, []int64{2, 2, 2, 2}), nn.NewAdam(s, net, 0.3, nil)
	defer optimizer.Close()
	before, losses := must(s.MemoryStats()), []float64{}
	for range 5 {
		loss := must(optimizer.Minimize(s, func(s *rl.Context) *rl.Tensor { return s.CrossEntropy(net.Forward(s, x), labels, nil) }))
		losses = append(losses, must(loss.Float()))
		loss.Close()
	}
	if after := must(s.MemoryStats()); after.LiveBytes != before.LiveBytes || after.LiveTensors != before.LiveTensors || losses[4] > losses[0]/2 {
		t.Errorf("memory went from %v to %v, with losses %v", before, after, losses)
	}
	_, err := optimizer.Minimize(s, func(*rl.Context) *rl.Tensor { return s.Sum(net.fc.Bias, rl.AllAxes()) })
	if !errors.Is(err, rl.ErrNoGradient) {
		t.Errorf("a loss from outside the tape gave %v", err)
	}

	path, twin := filepath.Join(t.TempDir(), "net.pt"), newNetwork(b, 3)
	check(t, nn.Save(s, net, path, nil))
	check(t, nn.Load(s, twin, path, nil))
	check(t, nn.Eval([]*network{net, twin}))
	evaluated := values(twin.Forward(s, x))
	count := nn.StateDict(s, twin).Get("layer1.0.bn1.num_batches_tracked")
	if !slices.Equal(evaluated, values(net.Forward(s, x))) || must(count.Int()) != 5 || count.DType() != rl.I64 || count.Rank() != 0 {
		t.Errorf("the loaded network differs, and has the count %v", count)
	}
	if check(t, nn.Train(twin)); slices.Equal(evaluated, values(twin.Forward(s, x))) {
		t.Error("training is the same as evaluation")
	}
}

func TestLoadNamesWhatDoesNotFit(t *testing.T) {
	b, s := builder(t)
	state, source := nn.StateDict(s, newNetwork(b, 3)), new(rl.Dict)
	for _, name := range state.Names() {
		if !strings.HasSuffix(name, "tracked") {
			source.Set("model."+strings.Replace(name, "conv1", "conv9", 1), state.Get(name))
		}
	}
	err := nn.LoadStateDict(s, newNetwork(b, 4), source, &nn.LoadOptions{Prefix: "model."})
	for _, key := range []string{"conv1.weight", "conv9.weight", "fc.bias"} {
		if err == nil || !strings.Contains(err.Error(), key) || strings.Contains(err.Error(), "tracked") {
			t.Errorf("got %v, want an error about %s", err, key)
		}
	}
	path, net := filepath.Join(t.TempDir(), "net.npz"), newNetwork(b, 3)
	check(t, s.Save(source, path, nil))
	check(t, nn.Load(s, net, path, &nn.LoadOptions{Prefix: "model.", AllowMissing: true, AllowUnexpected: true}))
	if !slices.Equal(values(net.fc.Bias), values(state.Get("fc.bias"))) {
		t.Error("the bias was not loaded")
	}
	if err := b.Conv2D(3, 2, 1, &nn.Conv2DOptions{Groups: 2}).Forward(s, net.fc.Bias).Err(); !errors.Is(err, rl.ErrShape) {
		t.Errorf("uneven groups gave %v", err)
	}
}

// With a constant gradient of 2, each of Adam's steps is the learning rate times 2 / (2 + epsilon).
func TestOptimizersCountStepsForEachParameterAndResume(t *testing.T) {
	_, s := builder(t)
	for name, c := range map[string]struct {
		build     func(p []*rl.Tensor) *nn.Optimizer
		once, two float64
	}{
		"SGD": {func(p []*rl.Tensor) *nn.Optimizer {
			return nn.NewSGD(s, p, 0.1, &rl.SGDOptions{Momentum: 0.5, Dampening: 0.25})
		}, 0.8, 0.55},
		"Adam": {func(p []*rl.Tensor) *nn.Optimizer { return nn.NewAdam(s, p, 0.1, &rl.AdamOptions{Epsilon: 2}) }, 0.95, 0.9},
		"AdamW": {func(p []*rl.Tensor) *nn.Optimizer {
			return nn.NewAdamW(s, p, 0.1, &rl.AdamOptions{Betas: [2]float64{0, 0.5}, WeightDecay: 1})
		}, 0.8, 0.62},
		"AdamW with its default decay": {func(p []*rl.Tensor) *nn.Optimizer { return nn.NewAdamW(s, p, 0.1, nil) }, 0.899, 0.798101},
		"AdamW with no decay": {func(p []*rl.Tensor) *nn.Optimizer {
			return nn.NewAdamW(s, p, 0.1, &rl.AdamOptions{HasWeightDecay: true})
		}, 0.9, 0.8},
	} {
		p, g := []*rl.Tensor{s.Ones(rl.F64), s.Ones(rl.F64)}, rl.FromValue(s, 2.0)
		first, resumed := c.build(p), c.build(p)
		check(t, first.Step([]*rl.Tensor{nil, g}))
		check(t, resumed.LoadStateDict(first.StateDict(s)))
		check(t, resumed.Step([]*rl.Tensor{g, g}))
		if got := values(s.Stack(p, 0)); math.Abs(got[0]-c.once) > 1e-7 || math.Abs(got[1]-c.two) > 1e-7 {
			t.Errorf("%s gave %v", name, got)
		}
		first.Close()
		resumed.Close()
		if err := first.Step([]*rl.Tensor{g, g}); !errors.Is(err, rl.ErrClosed) {
			t.Errorf("a closed %s gave %v", name, err)
		}
	}
}

func wantError(t *testing.T, err, kind error, words string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error about %s", err, words)
	}
}

func TestNamesOfContainers(t *testing.T) {
	_, s := builder(t)
	w, d := s.Ones(rl.F64), new(rl.Dict)
	d.Set("x.y", w)
	loop := map[string]any{"w": w}
	loop["again"] = loop
	wantNames(t, nn.StateDict(s, &struct {
		Conv2D, Conv2DBlock, Conv1x1, Layer1Norm, Layer2FC *rl.Tensor

		Dict    *rl.Dict
		Experts map[int]*nn.Linear
		Bytes   map[uint8]*rl.Tensor
		Plain   rl.Tensor
		Loop    any
		Rates   map[float64]string
		Done    chan bool
	}{
		w, w, w, w, w, d, map[int]*nn.Linear{10: {Weight: w}, 2: {Weight: w}},
		map[uint8]*rl.Tensor{7: w}, *w, loop, map[float64]string{1: "a"}, nil,
	}), "conv2d conv2d_block conv1x1 layer1_norm layer2_fc dict.x.y experts.2.weight experts.10.weight bytes.7 plain loop.w")
	wantNames(t, nn.StateDict(s, w), "tensor")
}

func TestABareTensorLoadsWhatItSaved(t *testing.T) {
	_, s := builder(t)
	for _, name := range []string{"w.npy", "w.safetensors"} {
		w, path := s.Zeros(rl.F64, 2), filepath.Join(t.TempDir(), name)
		check(t, nn.Save(s, rl.FromSlice(s, []float64{1, 2}), path, nil))
		if check(t, nn.Load(s, w, path, nil)); !slices.Equal(values(w), []float64{1, 2}) {
			t.Errorf("%s gave %v", name, w)
		}
	}
}

func TestNoTensorIsSilentlyLeftOut(t *testing.T) {
	b, s := builder(t)
	w, path := s.Ones(rl.F64), filepath.Join(t.TempDir(), "w.npz")
	check(t, nn.Save(s, w, path, nil))
	for _, c := range []struct {
		model any
		kind  error
		words string
	}{
		{&struct {
			*nn.Linear
			*nn.LayerNorm
		}{b.Linear(2, 2, nil), b.LayerNorm(2)}, rl.ErrKey, `two tensors are called "weight"`},
		{&struct {
			FC1 *rl.Tensor `nn:",buffer"`
			Fc1 *rl.Tensor
		}{w, s.Ones(rl.F64)}, rl.ErrKey, `two tensors are called "fc1"`},
		{map[float64]*rl.Tensor{0.5: w}, rl.ErrKey, "have no names"},
		{map[*rl.Tensor]bool{w: true}, rl.ErrKey, "have no names"},
		{&struct{ Queue chan *nn.Linear }{}, rl.ErrKey, `"queue"`},
		{&struct{ Head atomic.Pointer[nn.Linear] }{}, rl.ErrKey, `"head"`},
		{[]any{*w}, rl.ErrArgument, "use a pointer"},
	} {
		wantError(t, nn.Save(s, c.model, path, nil), c.kind, c.words)
		wantError(t, nn.Load(s, c.model, path, &nn.LoadOptions{AllowMissing: true, AllowUnexpected: true}), c.kind, c.words)
		optimizer := nn.NewAdam(s, c.model, 0.1, nil)
		_, err := optimizer.Minimize(s, func(s *rl.Context) *rl.Tensor { return s.Add(w, w) })
		wantError(t, err, c.kind, c.words)
		optimizer.Close()
	}
}

func TestAModeThatCannotBeSetIsAnError(t *testing.T) {
	b, _ := builder(t)
	dropout := b.Dropout(0.5)
	wantError(t, nn.Eval([]any{dropout, *dropout}), rl.ErrArgument, `"1"`)
	wantError(t, nn.Train(*dropout), rl.ErrArgument, "use a pointer")
	if !dropout.Training() {
		t.Error("a failure changed a mode")
	}
	if check(t, nn.Eval(map[int]*nn.Dropout{3: dropout})); dropout.Training() {
		t.Error("a mode in a map was not set")
	}
}

func TestATiedWeightTakesOneStep(t *testing.T) {
	_, s := builder(t)
	w := s.Ones(rl.F64)
	model := &struct{ A, B *rl.Tensor }{w, s.Retain(w)}
	optimizer := nn.NewSGD(s, model, 0.1, nil)
	defer optimizer.Close()
	must(optimizer.Minimize(s, func(s *rl.Context) *rl.Tensor { return s.Add(model.A, model.B) }))
	if got := must(w.Float()); math.Abs(got-0.8) > 1e-15 || w.SameAs(s.Reshape(w)) {
		t.Errorf("got %v, or a view is the same tensor", got)
	}
}

func TestStateHasNamesAndMayBeClosed(t *testing.T) {
	_, s := builder(t)
	model, g := &struct{ Early, Late *rl.Tensor }{s.Ones(rl.F64), s.Ones(rl.F64)}, rl.FromValue(s, 2.0)
	optimizer := nn.NewAdam(s, model, 0.1, nil)
	defer optimizer.Close()
	fresh := optimizer.StateDict(s)
	for range 20 {
		check(t, optimizer.Step([]*rl.Tensor{g, nil}))
	}
	state := optimizer.StateDict(s)
	wantNames(t, state, "early.exp_avg early.exp_avg_sq early.step")
	state.Close()
	nn.StateDict(s, model).Close()
	check(t, optimizer.Step([]*rl.Tensor{g, g}))
	state = optimizer.StateDict(s)
	if must(state.Get("early.step").Int()) != 21 || must(state.Get("late.step").Int()) != 1 || math.Abs(must(model.Late.Float())-0.9) > 1e-7 {
		t.Errorf("the late parameter is %v", model.Late)
	}
	other := nn.NewSGD(s, model, 0.1, nil)
	defer other.Close()
	wantError(t, other.LoadStateDict(state), rl.ErrKey, "early.exp_avg")
	check(t, optimizer.LoadStateDict(fresh))
	check(t, optimizer.Step([]*rl.Tensor{nil, g}))
	if got := must(model.Late.Float()); math.Abs(got-0.8) > 1e-7 {
		t.Errorf("starting afresh gave %v", got)
	}
}

func TestSequentialNeverReturnsItsInput(t *testing.T) {
	_, s := builder(t)
	x := rl.FromSlice(s, []float64{1, 2})
	for _, q := range []nn.Sequential{{}, {nn.Func(func(_ *rl.Context, x *rl.Tensor) *rl.Tensor { return x })}} {
		y := q.Forward(s, x)
		if !slices.Equal(values(y), []float64{1, 2}) {
			t.Errorf("got %v", y)
		}
		y.Close()
		check(t, x.Err())
	}
}
