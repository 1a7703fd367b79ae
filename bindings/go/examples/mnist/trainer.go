package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	rl "rushlight/bindings/go"
	"rushlight/bindings/go/nn"
)

const (
	batchSize = 64
	barWidth  = 30
	// Showing the loss makes a GPU finish its queue, so it is not done at every step.
	stepsPerRedraw = 20
)

type trainer struct {
	settings
	ctx         *rl.Context
	model       nn.Module
	optimizer   *nn.Optimizer
	generator   rl.Generator
	train       *dataset
	out, log    io.Writer
	epoch, step int
	// The first step is timed apart, as it compiles a GPU's kernels.
	elapsed, first time.Duration
}

func (t *trainer) trainEpoch() error {
	t.epoch++
	if err := nn.Train(t.model); err != nil {
		return err
	}
	var order *rl.Tensor
	if t.noShuffle {
		order = t.ctx.Arange(rl.I64, 0, t.train.count, 1)
	} else {
		order = t.ctx.RandomPermutation(&t.generator, t.train.count)
	}
	defer order.Close()
	batches := min((t.train.count+batchSize-1)/batchSize, t.steps-t.step)
	live, start := isTerminal(t.log), time.Now()
	for batch := range batches {
		if err := t.trainStep(order, batch, batches, live); err != nil {
			return err
		}
		if t.step == 1 || batch == batches-1 {
			if err := t.ctx.Synchronize(); err != nil {
				return err
			}
			if t.step == 1 {
				t.first = time.Since(start)
			} else {
				t.elapsed += time.Since(start)
			}
			start = time.Now()
		}
	}
	return nil
}

func (t *trainer) trainStep(order *rl.Tensor, batch, batches int, live bool) error {
	s := t.ctx.Scope()
	defer s.Close()
	picked := s.Slice(order, 0, batch*batchSize, (batch+1)*batchSize)
	images := t.train.normalize(s, s.IndexSelect(t.train.images, picked, 0))
	labels := s.IndexSelect(t.train.labels, picked, 0)
	loss, err := t.optimizer.Minimize(s, func(s *rl.Context) *rl.Tensor {
		return s.NLLLoss(t.model.Forward(s, images), labels, nil)
	})
	if err != nil {
		return err
	}
	t.step++
	return t.report(loss, batch+1, batches, live)
}

// report redraws a terminal's bar in place. A log gets a line for each tenth of the epoch.
func (t *trainer) report(loss *rl.Tensor, done, batches int, live bool) error {
	due, ending := 10*done/batches != 10*(done-1)/batches, "\n"
	if live && done < batches {
		due, ending = done%stepsPerRedraw == 0, "\r"
	}
	if !due && !t.printLosses {
		return nil
	}
	value, err := loss.Float()
	if err != nil {
		return err
	}
	if t.printLosses {
		_, err = fmt.Fprintf(t.out, "step %d loss %.7f\n", t.step, value)
		return err
	}
	filled := barWidth * done / batches
	bar := strings.Repeat("#", filled) + strings.Repeat(".", barWidth-filled)
	fmt.Fprintf(t.log, "Epoch %d [%s] %4d/%d  loss %7.4f%s", t.epoch, bar, done, batches, value, ending)
	return nil
}

func isTerminal(w io.Writer) bool {
	file, _ := w.(*os.File)
	about, err := file.Stat()
	return err == nil && about.Mode()&os.ModeCharDevice != 0
}

func (t *trainer) secondsPerStep() float64 {
	if t.step == 1 {
		return t.first.Seconds()
	}
	return t.elapsed.Seconds() / float64(t.step-1)
}

func (t *trainer) accuracy(test *dataset) (float64, error) {
	if err := nn.Eval(t.model); err != nil {
		return 0, err
	}
	correct := 0.0
	for first := 0; first < test.count; first += batchSize {
		s := t.ctx.Scope()
		images := t.train.normalize(s, s.Slice(test.images, 0, first, first+batchSize))
		guesses := s.ArgMax(t.model.Forward(s, images), rl.Along(1))
		right, err := s.Sum(s.Equal(guesses, s.Slice(test.labels, 0, first, first+batchSize)), rl.AllAxes()).Float()
		s.Close()
		if err != nil {
			return 0, err
		}
		correct += right
	}
	return correct / float64(test.count), nil
}
