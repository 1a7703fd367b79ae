package rushlight_test

import (
	"errors"
	"fmt"
	"log"
	"math"

	rushlight "rushlight/bindings/go"
)

// cpu keeps the examples short. A program would handle the error.
func cpu() *rushlight.Context {
	ctx, err := rushlight.NewContext("cpu", nil)
	if err != nil {
		log.Fatal(err)
	}
	return ctx
}

func Example() {
	ctx, err := rushlight.NewContext("auto", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer ctx.Close()
	s := ctx.Scope() // owns every tensor below
	defer s.Close()

	a := rushlight.FromSlice(s, []float64{3, 0, 4, 5}, 2, 2)
	_, sigma, _ := s.SVD(s.MatMul(a, s.T(a)), nil)
	values, err := rushlight.ToSlice[float64](sigma) // the first error of the chain, if any
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f\n", values)
	// Output: [45.000 5.000]
}

func ExampleTape() {
	ctx := cpu()
	defer ctx.Close()
	s := ctx.Scope()
	defer s.Close()
	w, x, y := s.Ones(rushlight.F64, 1, 2), rushlight.FromSlice(s, []float64{1, 2}), s.Zeros(rushlight.F64, 1)

	tape := ctx.Tape(w) // watches w
	defer tape.Close()
	loss := tape.MSELoss(tape.Linear(x, w, nil), y, rushlight.LossMean)
	gradients, err := tape.Gradients(loss, []*rushlight.Tensor{w}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rushlight.ToSlice[float64](gradients[0]))
	// Output: [6 12] <nil>
}

func ExampleError() {
	ctx := cpu()
	defer ctx.Close()
	s := ctx.Scope()
	defer s.Close()

	err := s.Exp(s.Inverse(s.Ones(rushlight.F64, 2, 2), nil)).Err()
	var e *rushlight.Error
	if errors.As(err, &e) {
		fmt.Println(e.Op, errors.Is(err, rushlight.ErrSingular))
	}
	// Output: Inverse true
}

func ExampleContext_Keep() {
	center := func(ctx *rushlight.Context, x *rushlight.Tensor) *rushlight.Tensor {
		s := ctx.Scope()
		defer s.Close() // Frees the mean.
		return s.Keep(s.Subtract(x, s.Mean(x, rushlight.Along(-1).KeepDims())))
	}

	ctx := cpu()
	defer ctx.Close()
	s := ctx.Scope()
	defer s.Close() // Frees the input and the result.
	fmt.Println(rushlight.ToSlice[float32](center(s, rushlight.FromSlice(s, []float32{1, 2, 6}))))
	// Output: [-2 -1 3] <nil>
}

func ExampleBatchStatus() {
	ctx := cpu()
	defer ctx.Close()
	s := ctx.Scope()
	defer s.Close()

	var status rushlight.BatchStatus
	matrices := rushlight.FromSlice(s, []float64{4, 0, math.NaN()}, 3, 1, 1)
	inverses := s.Inverse(matrices, &rushlight.BatchOptions{Status: &status})
	fmt.Println(rushlight.ToSlice[float64](inverses))
	fmt.Println(status.Errors())
	// Output:
	// [0.25 NaN NaN] <nil>
	// [<nil> RUSH_ERR_SINGULAR RUSH_ERR_NOT_FINITE] <nil>
}

func ExampleContext_NewFormula() {
	ctx := cpu()
	defer ctx.Close()
	s := ctx.Scope()
	defer s.Close()

	slope, err := ctx.NewFormula("s = sigmoid(z); out = k * (1 - s) * s", "z", "k", "out")
	if err != nil {
		log.Fatal(err)
	}
	defer slope.Close()
	fmt.Println(s.ApplyFormula(slope, []*rushlight.Tensor{s.Zeros(rushlight.F32)}, 2)[0].Float())
	// Output: 0.5 <nil>
}

func ExampleWrapSlice() {
	ctx := cpu()
	defer ctx.Close()
	s := ctx.Scope()
	defer s.Close()

	data := make([]int32, 4)
	matrix := rushlight.WrapSlice(s, data, []int{2, 2}, nil)
	if err := s.Fill(s.Diagonal(matrix, 0, 0, 1), 7); err != nil {
		log.Fatal(err)
	}
	fmt.Println(data)
	// Output: [7 0 0 7]
}
