// Mnist trains a convolutional network on MNIST or Fashion-MNIST. The last line of its output is JSON.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	rl "rushlight/bindings/go"
	"rushlight/bindings/go/nn"
)

type settings struct {
	data, net, device, save, load     string
	epochs, steps                     int
	seed                              uint64
	noDropout, noShuffle, printLosses bool
}

func main() {
	if err := run(os.Args[1:], os.Stdout, os.Stderr); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "mnist:", err)
		os.Exit(1)
	}
}

func readArguments(arguments []string, log io.Writer) (chosen settings, err error) {
	flags := flag.NewFlagSet("mnist", flag.ContinueOnError)
	flags.SetOutput(log)
	flags.StringVar(&chosen.data, "data", "", "the `folder` with the four IDX files, gzipped or not")
	flags.StringVar(&chosen.net, "net", "", "large or small (default: that of --load, or else large)")
	flags.StringVar(&chosen.device, "device", "auto", "cpu, cuda or auto")
	flags.StringVar(&chosen.save, "save", "", "write the weights to this .safetensors, .npz or .pt `file`")
	flags.StringVar(&chosen.load, "load", "", "start from the weights in this `file`")
	flags.IntVar(&chosen.epochs, "epochs", 1, "passes over the data")
	flags.IntVar(&chosen.steps, "steps", math.MaxInt, "stop after so many batches")
	flags.Uint64Var(&chosen.seed, "seed", 1, "for the initial weights, the order and dropout")
	flags.BoolVar(&chosen.noDropout, "no-dropout", false, "train without dropout")
	flags.BoolVar(&chosen.noShuffle, "no-shuffle", false, "take the images in order")
	flags.BoolVar(&chosen.printLosses, "print-losses", false, "print each step's loss, and no progress bar")
	switch err = flags.Parse(arguments); {
	case err != nil:
	case flags.NArg() > 0:
		err = fmt.Errorf("%s is unknown; see --help", flags.Arg(0))
	case chosen.data == "":
		err = errors.New("--data is missing; see --help")
	case !slices.Contains([]string{"", "large", "small"}, chosen.net):
		err = fmt.Errorf("--net must be large or small, not %q", chosen.net)
	case chosen.epochs < 1 || chosen.steps < 1:
		err = errors.New("--epochs and --steps must be at least 1")
	case chosen.save != "":
		err = checkCanSave(chosen.save)
	}
	return chosen, err
}

// checkCanSave comes before training, so that a mistyped path does not cost the run.
func checkCanSave(path string) error {
	probe, err := os.CreateTemp(filepath.Dir(path), ".mnist")
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", path, errors.Unwrap(err))
	}
	probe.Close()
	return os.Remove(probe.Name())
}

// startingNetwork also returns the name of the network.
func startingNetwork(c *rl.Context, chosen settings, generator *rl.Generator) (net nn.Module, name string, err error) {
	s := c.Scope()
	defer s.Close()
	name = cmp.Or(chosen.net, "large")
	builder := nn.Builder{Context: c, Generator: generator}
	var weights *rl.Dict
	if chosen.load != "" {
		if weights, err = s.Load(chosen.load, nil); err != nil {
			return nil, "", err
		}
		if name = "small"; weights.Get("conv1.bias").Len() == 20 {
			name = "large"
		}
		if chosen.net != "" && chosen.net != name {
			return nil, "", fmt.Errorf("%s does not hold the %s network", chosen.load, chosen.net)
		}
		// Initial values that are then replaced should not change the order or the dropout.
		defer func(before rl.Generator) { *generator = before }(*generator)
	}
	switch {
	case name == "large":
		net = newLarge(builder)
	case chosen.noDropout:
		net = newSmall(builder, 0)
	default:
		net = newSmall(builder, 0.5)
	}
	if weights != nil {
		err = nn.LoadStateDict(s, net, weights, nil)
	}
	return net, name, err
}

func save(c *rl.Context, net nn.Module, train *dataset, path string) error {
	weights, options := nn.StateDict(c, net), rl.SaveOptions{Format: rl.FileSafetensors}
	defer weights.Close()
	weights.Metadata = map[string]string{
		"mean": fmt.Sprintf("%.9g", train.mean), "deviation": fmt.Sprintf("%.9g", train.deviation),
	}
	if slices.Contains([]string{".pt", ".pth", ".npz"}, filepath.Ext(path)) {
		options.Format = rl.FileAuto
	}
	return c.Save(weights, path, &options)
}

func run(arguments []string, out, log io.Writer) error {
	chosen, err := readArguments(arguments, log)
	if err != nil {
		return err
	}
	ctx, err := rl.NewContext(chosen.device, nil)
	if err != nil {
		return err
	}
	defer ctx.Close()
	s := ctx.Scope()
	defer s.Close()

	t := &trainer{settings: chosen, ctx: s, generator: rl.Generator{Seed: chosen.seed}, out: out, log: log}
	if t.model, t.net, err = startingNetwork(s, chosen, &t.generator); err != nil {
		return err
	}
	t.optimizer = nn.NewSGD(s, t.model, 0.01, &rl.SGDOptions{Momentum: 0.5})
	defer t.optimizer.Close()
	if t.train, err = readDataset(s, chosen.data, "train"); err != nil {
		return err
	}
	test, err := readDataset(s, chosen.data, "t10k")
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Images: %d to train on and %d to test on, with mean %.4f and deviation %.4f\n",
		t.train.count, test.count, t.train.mean, t.train.deviation)

	var accuracy float64
	for t.epoch < chosen.epochs && t.step < chosen.steps {
		if err := t.trainEpoch(); err != nil {
			return err
		}
		if accuracy, err = t.accuracy(test); err != nil {
			return err
		}
		fmt.Fprintf(out, "Epoch %d: test accuracy %.2f%%\n", t.epoch, 100*accuracy)
	}
	if chosen.save != "" {
		if err := save(s, t.model, t.train, chosen.save); err != nil {
			return err
		}
	}
	_, err = fmt.Fprintf(out, `{"net": %q, "device": %q, "epochs": %d, "steps": %d, "test_accuracy": %.4f, "ms_per_step": %.3f}`+"\n",
		t.net, ctx.Device(), t.epoch, t.step, accuracy, 1000*t.secondsPerStep())
	return err
}
