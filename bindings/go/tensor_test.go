package rushlight_test

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	rl "rushlight/bindings/go"
)

func roundTrip[T rl.Element](t *testing.T, s *rl.Context, name string, data ...T) {
	t.Helper()
	x := rl.FromSlice(s, data)
	got, err := rl.ToSlice[T](x)
	if err != nil || !slices.Equal(got, data) || x.DType().String() != name {
		t.Errorf("got %v of %v and error %v, want %v of %s", got, x.DType(), err, data, name)
	}
	for _, value := range data {
		if got := must(rl.ToSlice[T](s.Full(x.DType(), value))); got[0] != value {
			t.Errorf("the scalar %v became %v", value, got[0])
		}
	}
}

func TestEveryElementType(t *testing.T) {
	s := scope(t)
	roundTrip(t, s, "bool", true, false)
	roundTrip[uint8](t, s, "u8", 255)
	roundTrip[uint16](t, s, "u16", 65535)
	roundTrip[uint32](t, s, "u32", math.MaxUint32)
	roundTrip[uint64](t, s, "u64", math.MaxUint64, 1<<63+1)
	roundTrip[int8](t, s, "i8", -128)
	roundTrip[int16](t, s, "i16", -32768)
	roundTrip[int32](t, s, "i32", math.MinInt32)
	roundTrip[int64](t, s, "i64", math.MinInt64, 1<<53+1)
	roundTrip(t, s, "f16", rl.NewFloat16(1.5))
	roundTrip(t, s, "bf16", rl.NewBFloat16(-3))
	roundTrip[float32](t, s, "f32", 0.1)
	roundTrip(t, s, "f64", 0.1)
	roundTrip[complex64](t, s, "c64", 1+2i)
	roundTrip(t, s, "c128", 0.1-2i)
	roundTrip[float32](t, s, "f32")
}

type half interface {
	rl.Float16 | rl.BFloat16
	Float32() float32
}

// checkHalf holds the conversions against the library's, at every value and around every tie.
func checkHalf[H half](t *testing.T, s *rl.Context, narrow func(float32) H) {
	all := make([]H, 1<<16)
	for i := range all {
		all[i] = H(struct{ Bits uint16 }{uint16(i)})
	}
	same := func(a, b float32) bool {
		return math.Float32bits(a) == math.Float32bits(b) || math.IsNaN(float64(a)) && math.IsNaN(float64(b))
	}
	wide := must(rl.ToSlice[float32](s.Cast(rl.FromSlice(s, all), rl.F32)))
	inputs := []float32{65519, 65520, 1e10, math.MaxFloat32}
	for i, f := range wide {
		if !same(all[i].Float32(), f) {
			t.Fatalf("%#x widens to %v, want %v", i, all[i].Float32(), f)
		}
		tie := float32((float64(f) + float64(wide[(i+1)%len(wide)])) / 2)
		inputs = append(inputs, f, tie, math.Nextafter32(tie, 0), math.Nextafter32(tie, 2*tie))
	}
	for i, want := range must(rl.ToSlice[H](s.Cast(rl.FromSlice(s, inputs), rl.DTypeOf[H]()))) {
		if got := narrow(inputs[i]); !same(got.Float32(), want.Float32()) {
			t.Fatalf("%v rounds to %v, want %v", inputs[i], got, want)
		}
	}
}

func TestHalfConversions(t *testing.T) {
	cpu := open(t, "cpu").Scope()
	defer cpu.Close()
	checkHalf(t, cpu, rl.NewFloat16)
	checkHalf(t, cpu, rl.NewBFloat16)
}

func TestHalfTypesAreNotIntegers(t *testing.T) {
	for _, half := range []reflect.Type{reflect.TypeFor[rl.Float16](), reflect.TypeFor[rl.BFloat16]()} {
		if reflect.TypeFor[int]().ConvertibleTo(half) || half.Size() != 2 {
			t.Errorf("%v takes an integer, or is not of 2 bytes", half)
		}
	}
	if half, brain := rl.NewFloat16(1), rl.NewBFloat16(1); half.Bits != 0x3c00 || brain.Bits != 0x3f80 {
		t.Errorf("1 has the bits %#x and %#x", half.Bits, brain.Bits)
	}
}

func TestOnlyANilListMeansNoneGiven(t *testing.T) {
	s := open(t, "cpu").Scope()
	defer s.Close()
	x, none := rl.FromSlice(s, []float64{1, 2}, 1, 2), []int{}
	for i, c := range []struct {
		got    *rl.Tensor
		shape  []int
		values []float64
	}{
		{rl.FromSlice(s, []float64{3}, rl.FromValue(s, 0.0).Shape()...), none, []float64{3}},
		{rl.FromSlice(s, []float64{3}), []int{1}, []float64{3}},
		{s.Flip(x, none...), []int{1, 2}, []float64{1, 2}},
		{s.Flip(x), []int{1, 2}, []float64{2, 1}},
		{s.Squeeze(x, none...), []int{1, 2}, []float64{1, 2}},
		{s.Squeeze(x), []int{2}, []float64{1, 2}},
	} {
		if !slices.Equal(c.got.Shape(), c.shape) || !slices.Equal(must(rl.ToSlice[float64](c.got)), c.values) {
			t.Errorf("case %d gave %v", i, c.got)
		}
	}
	if s.FFTN(x, none, nil).Err() == nil || s.FFTN(x, nil, nil).Err() != nil {
		t.Error("FFTN does not tell empty axes from nil")
	}
	if rl.WrapSlice(s, []float64{1, 2}, []int{2}, &rl.WrapOptions{Strides: none}).Err() == nil {
		t.Error("empty strides fit a vector")
	}
}

func TestProperties(t *testing.T) {
	s := scope(t)
	x := s.Zeros(rl.F32, 2, 3)
	describe := func(x *rl.Tensor) string {
		return fmt.Sprint(x.DType().Size(), x.Rank(), x.Shape(), x.Strides(), x.Len(),
			x.IsContiguous(), x.IsReadOnly(), x.IsUnique(), x.Device() == s.Device(), x.UnsafePointer() != nil)
	}
	got := []string{describe(x), describe(s.BroadcastTo(s.T(x), 4, 3, 2)), describe(s.Contiguous(s.T(x)))}
	x.Close()
	got = append(got, describe(x), describe(nil))
	want := []string{
		"4 2 [2 3] [3 1] 6 true false true true true",
		"4 3 [4 3 2] [0 1 3] 24 false true false true true",
		"4 2 [3 2] [2 1] 6 true false true true true",
		"0 0 [] [] 0 false false false false false",
		"0 0 [] [] 0 false false false false false",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReading(t *testing.T) {
	s := scope(t)
	if n := must(rl.FromValue(s, int64(1<<53+1)).Int()); n != 1<<53+1 {
		t.Errorf("Int gave %d", n)
	}
	if f := must(rl.FromValue(s, math.Copysign(0, -1)).Float()); !math.Signbit(f) {
		t.Errorf("Float gave %v", f)
	}
	if z := must(rl.FromValue(s, complex64(1-2i)).Complex()); z != 1-2i {
		t.Errorf("Complex gave %v", z)
	}
	errorOf := func(_ any, err error) error { return err }
	wantCode(t, errorOf(rl.FromValue(s, 1.5).Int()), rl.ErrDType)
	wantCode(t, errorOf(rl.FromValue(s, uint64(1<<63)).Int()), rl.ErrDType)
	wantCode(t, errorOf(rl.FromValue(s, 1i).Float()), rl.ErrDType)
	wantCode(t, errorOf(vector(s, 1, 2).Float()), rl.ErrShape)
	wantCode(t, errorOf(rl.ToSlice[int64](vector(s, 1))), rl.ErrDType)
	wantCode(t, rl.CopyToSlice(make([]float64, 2), vector(s, 1)), rl.ErrShape)
	if math.MaxInt > math.MaxInt32 {
		wantCode(t, errorOf(rl.ToSlice[float64](s.BroadcastTo(vector(s, 1), 1<<29, 1<<29))), rl.ErrNoMemory)
		// Go would try to allocate this one, and die.
		wantCode(t, errorOf(rl.ToSlice[float64](s.BroadcastTo(vector(s, 1), 1<<21, 1<<21))), rl.ErrNoMemory)
	}

	// Memory next to a Go pointer is what cgo's check objects to.
	mixed := &struct {
		in, out [2]float64
		pointer *int
	}{in: [2]float64{1, 2}, pointer: new(int)}
	wantOK(t, rl.CopyToSlice(mixed.out[:], rl.FromSlice(s, mixed.in[:])))
	if mixed.out != mixed.in {
		t.Errorf("got %v", mixed.out)
	}

	long := must(s.Ones(rl.F64, 3000).Text(&rl.TextOptions{SummarizeAbove: -1}))
	if strings.Count(long, "1") < 3000 || !strings.HasSuffix(long, s.Device()) {
		t.Errorf("the text is cut short at %d bytes", len(long))
	}
}

func TestTheFirstErrorPassesDownAChain(t *testing.T) {
	s := scope(t)
	x := s.Ones(rl.F64, 2, 3)
	bad := s.MatMul(x, x)
	u, _, _ := s.SVD(s.Add(x, s.Tanh(bad)), nil)
	_, readErr := rl.ToSlice[float64](u)
	for _, err := range []error{u.Err(), readErr, s.Fill(u, 0), s.Transfer(u).Err(), s.Keep(u).Err()} {
		var e *rl.Error
		if err != bad.Err() || !errors.As(err, &e) || e.Op != "MatMul" || !strings.Contains(e.Message, "[2, 3]") {
			t.Errorf("got %v", err)
		}
	}
	wantCode(t, bad.Err(), rl.ErrShape)
	wantOK(t, bad.Close())
	wantValues(t, s, s.Sum(x, rl.AllAxes()), 6)
}

func TestBadArguments(t *testing.T) {
	s := scope(t)
	x := vector(s, 1, 2)
	wantCode(t, s.Add(x, nil).Err(), rl.ErrArgument)
	wantCode(t, s.Add(x, new(rl.Tensor)).Err(), rl.ErrArgument)
	wantCode(t, s.Stack([]*rl.Tensor{x, nil}, 0).Err(), rl.ErrArgument)
	wantCode(t, s.Clamp(x, "1", nil).Err(), rl.ErrArgument)
	wantCode(t, s.Fill(x, nil), rl.ErrArgument)
	wantCode(t, s.Fill(x, 1i), rl.ErrDType)
	wantCode(t, rl.FromSlice(s, []float64{1}, 2).Err(), rl.ErrShape)
	wantCode(t, s.Zeros(rl.F64, make([]int, rl.MaxRank+1)...).Err(), rl.ErrShape)
	wantCode(t, s.CumSum(x, math.MinInt).Err(), rl.ErrShape) // Its low 32 bits are a valid axis.
	wantValues(t, s, x, 1, 2)

	outside := s.IndexSelect(x, rl.FromSlice(s, []int64{2}), 0)
	wantCode(t, errors.Join(outside.Err(), s.Synchronize()), rl.ErrIndex)

	for name, code := range map[string]rl.Code{"tpu": rl.ErrArgument, "cpu\x00": rl.ErrArgument, "cuda:99": rl.ErrNoDevice} {
		ctx, err := rl.NewContext(name, nil)
		wantCode(t, err, code)
		wantOK(t, ctx.Close())
	}
}

func TestSystem(t *testing.T) {
	report := must(rl.SystemReport())
	for _, fact := range []string{rl.Version(), rl.BLASName(), open(t, "cpu").SIMD()} {
		if fact == "" || !strings.Contains(report, fact) {
			t.Errorf("%q is not in the report:\n%s", fact, report)
		}
	}
}
