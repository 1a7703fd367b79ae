// Regression predicts the last column of a table from the others, by ridge regression and by a
// small network. If the table does not exist, a made-up one takes its place.
//
// Usage:
//
//	regression [-device cpu|cuda|auto] [-table TABLE.npy] [-save NET.safetensors]
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"

	rushlight "rushlight/bindings/go"
	"rushlight/bindings/go/nn"
)

// Net has one hidden layer.
type Net struct{ Hidden, Output *nn.Linear }

// Forward gives a prediction for each row of x.
func (n *Net) Forward(s *rushlight.Context, x *rushlight.Tensor) *rushlight.Tensor {
	return n.Output.Forward(s, s.ReLU(n.Hidden.Forward(s, x)))
}

func train(ctx *rushlight.Context, x, y *rushlight.Tensor) (*Net, error) {
	b := nn.Builder{Context: ctx, Generator: &rushlight.Generator{Seed: 1}}
	net := &Net{Hidden: b.Linear(x.Shape()[1], 16, nil), Output: b.Linear(16, 1, nil)}
	optimizer := nn.NewAdam(ctx, net, 0.05, nil)
	defer optimizer.Close()
	for range 40 {
		loss, err := optimizer.Minimize(ctx, func(s *rushlight.Context) *rushlight.Tensor {
			return s.MSELoss(net.Forward(s, x), y, rushlight.LossMean)
		})
		if err != nil {
			return nil, err
		}
		loss.Close() // Minimize has freed the rest, so memory stays flat.
	}
	return net, nil
}

// madeUpTable has a last column that is not linear in the others.
func madeUpTable(s *rushlight.Context) *rushlight.Tensor {
	truth, err := s.NewFormula("y = k * a + abs(b)", "a, b", "k", "y")
	if err != nil {
		return rushlight.Failed(err)
	}
	defer truth.Close()
	x := s.RandomNormal(&rushlight.Generator{Seed: 1}, rushlight.F32, 0, 1, 64, 2)
	y := s.ApplyFormula(truth, []*rushlight.Tensor{s.Slice(x, 1, 0, 1), s.Slice(x, 1, 1, 2)}, 0.5)[0]
	return s.Concatenate([]*rushlight.Tensor{x, y}, 1)
}

func run(out io.Writer, device, tablePath, netPath string) error {
	ctx, err := rushlight.NewContext(device, nil)
	if err != nil {
		return err
	}
	defer ctx.Close()
	s := ctx.Scope()
	defer s.Close()

	table := s.Cast(s.LoadTensor(tablePath, nil), rushlight.F32)
	if errors.Is(table.Err(), fs.ErrNotExist) {
		table = madeUpTable(s)
	}
	rows := rushlight.Along(0)
	table = s.Divide(s.Subtract(table, s.Mean(table, rows)), s.Std(table, rows, 0))
	x, y := s.Slice(table, 1, 0, -1), s.Slice(table, 1, -1, rushlight.End)
	report := func(name string, prediction *rushlight.Tensor) error {
		loss, err := s.MSELoss(prediction, y, rushlight.LossMean).Float()
		if err == nil {
			fmt.Fprintf(out, "%s error: %.4f\n", name, loss)
		}
		return err
	}

	ridge, _ := s.LstSq(x, y, 0.1, nil)
	if err := report("Ridge", s.MatMul(x, ridge)); err != nil {
		return err
	}
	net, err := train(s, x, y)
	if err != nil {
		return err
	}
	if err := report("Network", net.Forward(s, x)); err != nil || netPath == "" {
		return err
	}
	return nn.Save(s, net, netPath, nil)
}

func main() {
	device := flag.String("device", "auto", "cpu, cuda or auto")
	table := flag.String("table", "table.npy", "a matrix with a row for each sample")
	net := flag.String("save", "", "where to save the network")
	flag.Parse()
	if err := run(os.Stdout, *device, *table, *net); err != nil {
		log.Fatal(err)
	}
}
