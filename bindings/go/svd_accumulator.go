package rushlight

// #include "bridge.h"
import "C"

import (
	"sync/atomic"
	"unsafe"
)

// An SVDAccumulator takes the rows of a matrix that may be larger than memory, and gives its
// singular values and right singular vectors. For n columns it holds O(n²) elements. A call that
// fails leaves it as it was, and reading does not end it.
//
// It is used through the context that made it, or any scope of that context, and no scope holds it.
// To merge across contexts, add the result of [Context.AccumulatedR] as a block.
type SVDAccumulator struct {
	handle  *handle
	device  *device // whose lock guards the C object
	rows    atomic.Int64
	columns int
	dtype   DType
}

// NewSVDAccumulator returns an accumulator of no rows yet, in F32, F64, C64 or C128.
func (c *Context) NewSVDAccumulator(dtype DType, columns int) (*SVDAccumulator, error) {
	k := c.begin("NewSVDAccumulator")
	var made *C.rush_svd_accumulator
	if err := k.end(C.rush_svd_accumulator_new(k.ctx, dtype.c(), C.int64_t(columns), &made)); err != nil {
		return nil, err
	}
	return &SVDAccumulator{
		handle:  unscopedHandle(unsafe.Pointer(made), freeSVDAccumulator),
		device:  c.device,
		columns: int(C.rush_svd_accumulator_columns(made)),
		dtype:   DType(C.rush_svd_accumulator_dtype(made)),
	}, nil
}

func freeSVDAccumulator(a unsafe.Pointer) {
	C.rush_svd_accumulator_release((*C.rush_svd_accumulator)(a))
}

// Close frees the accumulator. It may be called more than once, and always returns nil.
func (a *SVDAccumulator) Close() error {
	if a != nil {
		a.handle.close()
	}
	return nil
}

// Rows returns the number of rows so far.
func (a *SVDAccumulator) Rows() int64 { return a.rows.Load() }

// Columns returns the length of a row.
func (a *SVDAccumulator) Columns() int { return a.columns }

// DType returns the element type.
func (a *SVDAccumulator) DType() DType { return a.dtype }

// Accumulate adds a block of [rows, n], or one row of [n]. A NaN or an infinity in it gives
// [ErrNotFinite].
func (c *Context) Accumulate(a *SVDAccumulator, block *Tensor) error {
	k := c.begin("Accumulate", block)
	held := k.accumulator(a)
	return k.endGrowing(a, held, C.rush_svd_accumulator_add(k.ctx, held, block.c()))
}

// MergeAccumulators adds to a all the rows that other has been given.
func (c *Context) MergeAccumulators(a, other *SVDAccumulator) error {
	k := c.begin("MergeAccumulators")
	held, source := k.accumulator(a), k.accumulator(other)
	return k.endGrowing(a, held, C.rush_svd_accumulator_merge(k.ctx, held, source))
}

// AccumulatedR returns the R of the QR of all rows. As a block it stands for them, so it is the
// state to save.
func (c *Context) AccumulatedR(a *SVDAccumulator) *Tensor {
	k := c.begin("AccumulatedR")
	held := k.accumulator(a)
	return k.result(C.rush_svd_accumulator_r(k.ctx, held, k.out(0)))
}

// AccumulatedSVD returns the s and vh that [Context.SVD] gives for all rows.
func (c *Context) AccumulatedSVD(a *SVDAccumulator) (s, vh *Tensor) {
	k := c.begin("AccumulatedSVD")
	held := k.accumulator(a)
	k.results(C.rush_svd_accumulator_svd(k.ctx, held, k.out(0), k.out(1)), &s, &vh)
	return s, vh
}

func (k *call) accumulator(a *SVDAccumulator) *C.rush_svd_accumulator {
	var h *handle
	if a != nil && a.handle != nil {
		h = a.handle
		if a.device != k.owner.device {
			k.failf(ErrWrongDevice, "the accumulator belongs to another context")
		}
	}
	return (*C.rush_svd_accumulator)(k.hold(h, "row accumulator"))
}

// endGrowing ends a call that may have added rows.
func (k *call) endGrowing(a *SVDAccumulator, held *C.rush_svd_accumulator, status C.rush_status) error {
	if status == C.RUSH_OK {
		a.rows.Store(int64(C.rush_svd_accumulator_rows(held)))
	}
	return k.end(status)
}
