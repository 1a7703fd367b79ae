package rushlight_test

// The conformance suite tests the numerics. These tests check that each method reaches the right
// function, with each argument in its place.

import (
	"errors"
	"math"
	"slices"
	"testing"

	rl "rushlight/bindings/go"
)

func number(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func TestUnary(t *testing.T) {
	s := scope(t)
	inputs := []float64{-1.75, -0.25, 0, 0.75, 2.5, math.Inf(1), math.NaN()}
	for i, test := range []struct {
		method    func(*rl.Tensor) *rl.Tensor
		reference func(float64) float64
	}{
		{s.Abs, math.Abs}, {s.Floor, math.Floor}, {s.Ceil, math.Ceil}, {s.Round, math.RoundToEven},
		{s.Trunc, math.Trunc}, {s.Sqrt, math.Sqrt}, {s.Exp, math.Exp}, {s.Expm1, math.Expm1},
		{s.Log, math.Log}, {s.Log1p, math.Log1p}, {s.Sin, math.Sin}, {s.Cos, math.Cos},
		{s.Tanh, math.Tanh}, {s.Erf, math.Erf},
		{s.Negative, func(x float64) float64 { return -x }},
		{s.Sigmoid, func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }},
		{s.IsNaN, func(x float64) float64 { return number(math.IsNaN(x)) }},
		{s.IsInf, func(x float64) float64 { return number(math.IsInf(x, 0)) }},
		{s.IsFinite, func(x float64) float64 { return number(!math.IsInf(x, 0) && !math.IsNaN(x)) }},
	} {
		got := must(rl.ToSlice[float64](s.Cast(test.method(vector(s, inputs...)), rl.F64)))
		for j, x := range inputs {
			want := test.reference(x)
			if math.IsNaN(got[j]) != math.IsNaN(want) || math.Abs(got[j]-want) > 1e-12 {
				t.Errorf("row %d of %v: got %v, want %v", i, x, got[j], want)
			}
		}
	}

	z := s.Complex(vector(s, 3), vector(s, -4))
	wantValues(t, s, z, 3-4i)
	wantValues(t, s, s.Real(z), 3)
	wantValues(t, s, s.Imag(z), -4)
	wantValues(t, s, s.Conj(z), 3+4i)
	wantValues(t, s, s.Sign(z), 0.6-0.8i)
	wantValues(t, s, s.Angle(z), complex(math.Atan2(-4, 3), 0))
}

func TestBinary(t *testing.T) {
	s := scope(t)
	x, two := vector(s, 1, 2, 5), rl.FromValue(s, 2.0)
	for _, test := range []struct {
		method    func(a, b *rl.Tensor) *rl.Tensor
		op        rl.Op
		reference func(a, b float64) float64
	}{
		{s.Add, rl.OpAdd, func(a, b float64) float64 { return a + b }},
		{s.Subtract, rl.OpSubtract, func(a, b float64) float64 { return a - b }},
		{s.Multiply, rl.OpMultiply, func(a, b float64) float64 { return a * b }},
		{s.Divide, rl.OpDivide, func(a, b float64) float64 { return a / b }},
		{s.FloorDivide, rl.OpFloorDivide, func(a, b float64) float64 { return math.Floor(a / b) }},
		{s.Remainder, rl.OpRemainder, math.Mod},
		{s.Pow, rl.OpPow, math.Pow},
		{s.Minimum, rl.OpMinimum, math.Min},
		{s.Maximum, rl.OpMaximum, math.Max},
		{s.Atan2, rl.OpAtan2, math.Atan2},
		{s.Equal, rl.OpEqual, func(a, b float64) float64 { return number(a == b) }},
		{s.NotEqual, rl.OpNotEqual, func(a, b float64) float64 { return number(a != b) }},
		{s.Less, rl.OpLess, func(a, b float64) float64 { return number(a < b) }},
		{s.LessEqual, rl.OpLessEqual, func(a, b float64) float64 { return number(a <= b) }},
		{s.Greater, rl.OpGreater, func(a, b float64) float64 { return number(a > b) }},
		{s.GreaterEqual, rl.OpGreaterEqual, func(a, b float64) float64 { return number(a >= b) }},
	} {
		f := func(a, b float64) complex128 { return complex(test.reference(a, b), 0) }
		wantValues(t, s, test.method(x, two), f(1, 2), f(2, 2), f(5, 2))
		wantValues(t, s, s.ScalarRight(x, test.op, 2), f(1, 2), f(2, 2), f(5, 2))
		wantValues(t, s, s.ScalarLeft(2, test.op, x), f(2, 1), f(2, 2), f(2, 5))
	}
	wantValues(t, s, s.AddScalar(x, 0.5), 1.5, 2.5, 5.5)
	wantValues(t, s, s.MultiplyScalar(x, 3), 3, 6, 15)
	wantValues(t, s, s.Clamp(x, 2, 4), 2, 2, 4)
	wantValues(t, s, s.Clamp(x, nil, 4), 1, 2, 4)
	wantValues(t, s, s.Where(s.Less(x, two), x, two), 1, 2, 2)

	p, q := rl.FromSlice(s, []bool{false, true, true}), rl.FromSlice(s, []bool{false, false, true})
	wantValues(t, s, s.LogicalAnd(p, q), 0, 0, 1)
	wantValues(t, s, s.LogicalOr(p, q), 0, 1, 1)
	wantValues(t, s, s.LogicalXor(p, q), 0, 1, 0)
	wantValues(t, s, s.LogicalNot(p), 1, 0, 0)
}

func TestCreationAndViews(t *testing.T) {
	s := scope(t)
	wantValues(t, s, s.Zeros(rl.F64, 2), 0, 0)
	wantShape(t, s.Ones(rl.F64))
	wantValues(t, s, s.Full(rl.C128, 1+2i, 1, 2), 1+2i, 1+2i)
	wantValues(t, s, s.Eye(rl.F64, 2, 3, 1), 0, 1, 0, 0, 0, 1)
	wantValues(t, s, s.Linspace(rl.F64, 1, 2, 3, true), 1, 1.5, 2)
	wantValues(t, s, s.Linspace(rl.F64, 1, 2, 2, false), 1, 1.5)

	x := s.Reshape(s.Arange(rl.F64, 1, 7, 1), 2, -1)
	wantShape(t, s.View(x, 3, 2), 3, 2)
	wantCode(t, s.View(s.T(x), 6).Err(), rl.ErrShape)
	wantValues(t, s, s.Transpose(x, 0, 1), 1, 4, 2, 5, 3, 6)
	wantShape(t, s.Permute(s.Unsqueeze(x, 1), 2, 0, 1), 3, 2, 1)
	wantValues(t, s, s.Slice(x, 1, -2, rl.End), 2, 3, 5, 6)
	wantValues(t, s, s.SliceStep(x, 1, rl.End, rl.Start, -2), 3, 1, 6, 4)
	wantValues(t, s, s.Select(x, 0, -1), 4, 5, 6)
	wantValues(t, s, s.Flip(x), 6, 5, 4, 3, 2, 1)
	wantValues(t, s, s.Flip(x, 0), 4, 5, 6, 1, 2, 3)
	wantShape(t, s.Squeeze(s.BroadcastTo(x, 1, 1, 2, 3), 0), 1, 2, 3)
	wantValues(t, s, s.Diagonal(x, 1, 0, 1), 2, 6)
	wantShape(t, s.Concatenate([]*rl.Tensor{x, x}, 1), 2, 6)
	wantShape(t, s.Stack([]*rl.Tensor{x, x}, 2), 2, 3, 2)
	wantValues(t, s, s.Tril(x, 0), 1, 0, 0, 4, 5, 0)
	wantValues(t, s, s.Triu(x, 1), 0, 2, 3, 0, 0, 6)
	wantValues(t, s, s.Pad(vector(s, 1, 2), [][2]int{{2, 1}}, &rl.PadOptions{Value: 9}), 9, 9, 1, 2, 9)
	wantValues(t, s, s.Pad(vector(s, 1, 2), [][2]int{{1, 0}}, &rl.PadOptions{Mode: rl.PadWrap}), 2, 1, 2)
}

func TestWrites(t *testing.T) {
	s := scope(t)
	x := s.Zeros(rl.F64, 2, 2)
	wantOK(t, s.Fill(s.Select(x, 0, 0), 1))
	wantOK(t, s.Copy(s.Select(x, 0, 1), vector(s, 2, 3)))
	wantOK(t, s.Axpy(x, vector(s, 1, 0), 10))
	wantValues(t, s, x, 11, 1, 12, 3)

	y := s.Zeros(rl.F64, 2)
	wantOK(t, s.ScatterAdd(y, rl.FromSlice(s, []int64{1, 1, 0}), vector(s, 1, 2, 4), 0))
	wantValues(t, s, y, 4, 3)

	c, a, b := s.Ones(rl.C128, 1, 1), s.Full(rl.C128, 1i, 1, 1), s.Full(rl.C128, 1+1i, 1, 1)
	wantOK(t, s.Gemm(c, a, b, 2, 5, &rl.GemmOptions{ConjugateA: true}))
	wantValues(t, s, c, 7-2i)
	wantCode(t, s.Fill(s.BroadcastTo(y, 2, 2), 0), rl.ErrReadOnly)
}

func TestReductionsAndSorting(t *testing.T) {
	s := scope(t)
	x, rows := square(s, 4, 0, 1, 3), rl.Along(1)
	wantValues(t, s, s.Sum(x, rl.AllAxes()), 8)
	wantValues(t, s, s.Sum(x, rl.Along(0)), 5, 3)
	wantShape(t, s.Sum(x, rl.Along()), 2, 2)
	wantShape(t, s.Sum(x, rl.AllAxes().KeepDims()), 1, 1)
	wantValues(t, s, s.Prod(x, rows), 0, 3)
	wantValues(t, s, s.Mean(x, rows), 2, 2)
	wantValues(t, s, s.Min(x, rows), 0, 1)
	wantValues(t, s, s.Max(x, rows), 4, 3)
	wantValues(t, s, s.ArgMin(x, rows), 1, 0)
	wantValues(t, s, s.ArgMax(x, rows), 0, 1)
	wantValues(t, s, s.Any(x, rows), 1, 1)
	wantValues(t, s, s.All(x, rows), 0, 1)
	wantValues(t, s, s.Var(x, rows, 1), 8, 2)
	wantValues(t, s, s.Std(x, rows, 0), 2, 1)
	wantValues(t, s, s.VectorNorm(x, rows, math.Inf(1)), 4, 3)
	wantValues(t, s, s.LogSumExp(vector(s, 0, 0), rl.AllAxes()), math.Ln2)
	wantValues(t, s, s.CumSum(x, 0), 4, 0, 5, 3)

	wantValues(t, s, s.Sort(x, 1, rl.Descending), 4, 0, 3, 1)
	wantValues(t, s, s.Gather(x, s.ArgSort(x, 1, rl.Ascending), 1), 0, 4, 1, 3)
	values, indices := s.TopK(vector(s, 5, 9, 7), 2, 0, rl.Descending)
	wantValues(t, s, values, 9, 7)
	wantValues(t, s, s.IndexSelect(vector(s, 10, 11, 12), indices, 0), 11, 12)
	wantCode(t, s.Sort(x, 1, 7).Err(), rl.ErrArgument)
}

func TestRandom(t *testing.T) {
	s := scope(t)
	g := rl.Generator{Seed: 7}
	saved := g
	draw := func(g *rl.Generator) []float64 { return must(rl.ToSlice[float64](s.RandomUniform(g, rl.F64, 2, 3, 8))) }
	first := draw(&g)
	if slices.Min(first) < 2 || slices.Max(first) >= 3 || g != (rl.Generator{Seed: 7, Position: 4}) {
		t.Errorf("drew %v, leaving %+v", first, g)
	}
	if !slices.Equal(first, draw(&saved)) || slices.Equal(first, draw(&g)) {
		t.Error("values do not follow the generator's state")
	}
	wantValues(t, s, s.RandomNormal(&g, rl.F64, 5, 0, 2), 5, 5)
	wantValues(t, s, s.RandomIntegers(&g, rl.I64, 3, 4, 2), 3, 3)
	wantValues(t, s, s.RandomBernoulli(&g, rl.F64, 1, 2), 1, 1)
	wantValues(t, s, s.Sort(s.RandomPermutation(&g, 3), 0, rl.Ascending), 0, 1, 2)
	wantCode(t, s.RandomPermutation(nil, 3).Err(), rl.ErrArgument)
}

func TestFFT(t *testing.T) {
	s := scope(t)
	x := vector(s, 1, 2, 3, 4)
	wantValues(t, s, s.FFT(x, 0, nil), 10, -2+2i, -2, -2-2i)
	wantValues(t, s, s.IFFT(x, 0, &rl.FFTOptions{Length: 2, Norm: rl.FFTForward}), 3, -1)
	wantValues(t, s, s.RFFT(x, 0, &rl.FFTOptions{Norm: rl.FFTOrtho}), 5, -1+1i, -1)
	wantValues(t, s, s.IRFFT(s.RFFT(x, 0, nil), 0, nil), 1, 2, 3, 4)

	m := s.Reshape(x, 2, 2)
	wantValues(t, s, s.FFTN(m, nil, nil), 10, -2, -4, 0)
	wantValues(t, s, s.IFFTN(m, []int{0}, nil), 2, 3, -1, -1)
	lengths := &rl.FFTNOptions{Lengths: []int{2, 3}}
	wantValues(t, s, s.IRFFTN(s.RFFTN(m, nil, lengths), nil, lengths), 1, 2, 0, 3, 4, 0)
}

func TestFactorizationsAndSolves(t *testing.T) {
	s := scope(t)
	a, b := square(s, 1, 2, 3, 4), vector(s, 5, 11)
	wantValues(t, s, s.MatMul(a, vector(s, 1, 2)), 5, 11)
	wantValues(t, s, s.TensorDot(a, b, []int{0}, []int{0}), 38, 54)
	wantValues(t, s, s.Trace(a, 1), 2)
	wantValues(t, s, s.Solve(a, b, nil), 1, 2)
	wantValues(t, s, s.Solve(s.T(a), b, &rl.SolveOptions{Adjoint: true}), 1, 2)
	wantShape(t, s.Solve(a, s.Ones(rl.F64, 3, 2), &rl.SolveOptions{Vectors: true}), 3, 2)
	lu, pivots := s.LU(a, nil)
	wantValues(t, s, s.LUSolve(lu, pivots, b, nil), 1, 2)
	wantValues(t, s, s.TriangularSolve(a, b, rl.Lower, nil), 5, -1)
	wantValues(t, s, s.TriangularSolve(a, b, rl.Upper, &rl.TriangularSolveOptions{UnitDiagonal: true}), -17, 11)
	wantValues(t, s, s.Inverse(a, nil), -2, 1, 1.5, -0.5)
	wantValues(t, s, s.Det(a, nil), -2)
	sign, logAbs := s.SlogDet(a, nil)
	wantValues(t, s, s.Stack([]*rl.Tensor{sign, logAbs}, 0), -1, math.Ln2)
	wantValues(t, s, s.MatrixNorm(a, rl.NormOne, nil), 6)
	wantValues(t, s, s.Cond(a, rl.NormInfinity, nil), 21)

	q, r := s.QR(a, nil)
	wantValues(t, s, s.MatMul(q, r), 1, 2, 3, 4)
	q, r = s.QR(s.Ones(rl.F64, 3, 2), &rl.QROptions{FullMatrices: true, SkipR: true})
	wantShape(t, q, 3, 3)
	wantCode(t, r.Err(), rl.ErrArgument)

	factor := s.Cholesky(square(s, 4, 2, 99, 2), rl.Upper, nil)
	wantValues(t, s, factor, 2, 1, 0, 1)
	wantValues(t, s, s.CholeskySolve(factor, vector(s, 8, 6), rl.Upper, nil), 1, 2)
	wantCode(t, s.Cholesky(a, rl.Lower, nil).Err(), rl.ErrNotPositiveDefinite)
	values, vectors := s.Eigh(square(s, 2, 1, 99, 2), &rl.EighOptions{Triangle: rl.Upper})
	wantValues(t, s, values, 1, 3)
	wantShape(t, vectors, 2, 2)
}

func TestSpectral(t *testing.T) {
	s := scope(t)
	a := rl.FromSlice(s, []float64{0, 2, 4, 0, 0, 0}, 3, 2)
	u, sigma, vh := s.SVD(a, nil)
	wantValues(t, s, s.MatMul(s.Multiply(u, sigma), vh), 0, 2, 4, 0, 0, 0)
	u, _, vh = s.SVD(a, &rl.SVDOptions{FullMatrices: true, SkipVh: true, Algorithm: rl.SVDJacobi})
	wantShape(t, u, 3, 3)
	if vh != nil {
		t.Errorf("got %v for a skipped result", vh)
	}

	before := live(s)
	top := s.SVDTopK(a, 1, nil)
	cut := s.SVDTruncated(a, math.MaxInt, &rl.SVDTruncatedOptions{AbsoluteCutoff: 3})
	checks := s.Scope()
	wantValues(t, checks, checks.MatMul(checks.Multiply(top.U, top.S), top.Vh), 0, 0, 4, 0, 0, 0)
	wantValues(t, checks, cut.S, 4, 0)
	wantValues(t, checks, cut.Rank, 1)
	wantValues(t, checks, cut.DiscardedWeight, 4)
	wantValues(t, checks, cut.Residual, 0)
	wantOK(t, errors.Join(checks.Close(), top.Close(), cut.Close()))
	wantLive(t, s, before)

	x, rank := s.LstSq(a, vector(s, 2, 8, 1), 0, nil)
	wantValues(t, s, x, 2, 1)
	wantValues(t, s, rank, 2)
	inverse, _ := s.PInv(a, 2, &rl.CutoffOptions{AbsoluteCutoff: 3})
	wantValues(t, s, inverse, 0, 0.2, 0, 0, 0, 0)
	wantValues(t, s, s.MatrixRank(a, &rl.CutoffOptions{RelativeCutoff: 0.6}), 1)
}

func TestBatchStatus(t *testing.T) {
	s := scope(t)
	a := s.Stack([]*rl.Tensor{square(s, 2, 0, 0, 1), square(s, math.NaN(), 0, 0, 1)}, 0)
	b := vector(s, 1, 1)
	lu, pivots := s.LU(s.Stack([]*rl.Tensor{square(s, 2, 0, 0, 1), square(s, 2, 0, 0, 1)}, 0), nil)
	wantOK(t, s.Copy(lu, a))
	wantCode(t, s.Det(a, nil).Err(), rl.ErrNotFinite)

	var status rl.BatchStatus
	batch, solve := &rl.BatchOptions{Status: &status}, &rl.SolveOptions{Status: &status}
	cutoff := &rl.CutoffOptions{Status: &status}
	for i, operation := range []func(){
		func() { s.SVD(a, &rl.SVDOptions{Status: &status}) },
		func() { s.SVDTopK(a, 1, &rl.SVDTopKOptions{Status: &status}) },
		func() { s.SVDTruncated(a, 1, &rl.SVDTruncatedOptions{Status: &status}) },
		func() { s.QR(a, &rl.QROptions{Status: &status}) },
		func() { s.Eigh(a, &rl.EighOptions{Status: &status}) },
		func() { s.TriangularSolve(a, b, rl.Lower, &rl.TriangularSolveOptions{Status: &status}) },
		func() { s.Cholesky(a, rl.Lower, batch) },
		func() { s.LU(a, batch) },
		func() { s.Inverse(a, batch) },
		func() { s.Det(a, batch) },
		func() { s.SlogDet(a, batch) },
		func() { s.MatrixNorm(a, rl.NormTwo, batch) },
		func() { s.Cond(a, rl.NormTwo, batch) },
		func() { s.Solve(a, b, solve) },
		func() { s.LUSolve(lu, pivots, b, solve) },
		func() { s.CholeskySolve(a, b, rl.Lower, solve) },
		func() { s.LstSq(a, b, 0, cutoff) },
		func() { s.PInv(a, 0, cutoff) },
		func() { s.MatrixRank(a, cutoff) },
	} {
		status = rl.BatchStatus{}
		operation()
		if got, err := status.Errors(); err != nil || !slices.Equal(got, []error{nil, rl.ErrNotFinite}) {
			t.Errorf("row %d: got %v and error %v", i, got, err)
		}
	}
}

func TestFormula(t *testing.T) {
	s := scope(t)
	f := must(s.NewFormula("sum = x + k * y; gap = x - y", "x, y", "k", "sum, gap"))
	if f.NumInputs() != 2 || f.NumParameters() != 1 || f.NumOutputs() != 2 {
		t.Errorf("got counts %d, %d and %d", f.NumInputs(), f.NumParameters(), f.NumOutputs())
	}
	xy := []*rl.Tensor{vector(s, 1, 2), vector(s, 3, 5)}
	outputs := s.ApplyFormula(f, xy, 10)
	wantValues(t, s, s.Concatenate(outputs, 0), 31, 52, -2, -3)
	wantOK(t, s.ApplyFormulaInto(f, xy, xy, 1))
	wantValues(t, s, s.Concatenate(xy, 0), 4, 7, -2, -3)

	wantCode(t, s.ApplyFormula(f, xy)[1].Err(), rl.ErrArgument)
	wantCode(t, s.ApplyFormula(f, xy, nil)[1].Err(), rl.ErrArgument)
	wantCode(t, s.ApplyFormula(nil, xy)[0].Err(), rl.ErrArgument)
	wantOK(t, errors.Join(f.Close(), f.Close()))
	wantCode(t, s.ApplyFormula(f, xy, 1)[1].Err(), rl.ErrClosed)
	_, err := s.NewFormula("out = x +", "x", "", "out")
	wantCode(t, err, rl.ErrCompile)
	_, err = s.NewFormula("out = x\x00 + 1", "x", "", "out")
	wantCode(t, err, rl.ErrArgument)
}

func TestRawCUDA(t *testing.T) {
	s := scope(t)
	module, err := s.CompileCUDA(`extern "C" __global__ void scale(const double *x, double *y, double k) {
		int i = blockIdx.x * blockDim.x + threadIdx.x;
		y[i] = k * x[i] + OFFSET;
	}`, "-DOFFSET=1")
	stream, streamErr := s.CUDAStream()
	_, loadErr := s.LoadCUDA([]byte("this is no PTX"))
	if device == "cpu" {
		wantCode(t, err, rl.ErrWrongDevice)
		wantCode(t, streamErr, rl.ErrWrongDevice)
		wantCode(t, loadErr, rl.ErrWrongDevice)
		return
	}
	wantOK(t, errors.Join(err, streamErr))
	wantCode(t, loadErr, rl.ErrCompile)

	y := s.Zeros(rl.F64, 4)
	args := []rl.KernelArg{rl.InputArg(vector(s, 1, 2, 3, 4)), rl.OutputArg(y), rl.ValueArg(10.0)}
	config := rl.LaunchConfig{Grid: [3]int{2}, Block: [3]int{2}}
	wantOK(t, s.LaunchCUDA(module, "scale", config, args...))
	wantValues(t, s, y, 11, 21, 31, 41)
	wantCode(t, s.LaunchCUDA(module, "scale", rl.LaunchConfig{Grid: [3]int{-1}}, args...), rl.ErrArgument)
	wantOK(t, errors.Join(module.Close(), module.Close()))
	wantCode(t, s.LaunchCUDA(module, "scale", config, args...), rl.ErrClosed)

	guest := must(rl.NewContext(device, &rl.ContextOptions{AdoptStream: true, Stream: stream}))
	defer guest.Close()
	if got := must(guest.CUDAStream()); got != stream {
		t.Errorf("got stream %#x, want %#x", got, stream)
	}
}
