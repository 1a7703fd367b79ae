package rushlight

// #include "bridge.h"
import "C"

// A BatchStatus receives the outcome for each matrix of a batch.
//
// Factorizations, solves and the like take F32, F64, C64 or C128 matrices in the last two axes, and
// any batch axes before them. Normally one matrix that fails, say by holding a NaN, fails the whole
// operation, which a GPU must wait to find out. Given a BatchStatus in its options, the operation
// succeeds instead, and the results of that matrix are NaN.
type BatchStatus struct {
	_ extensible

	// Codes is I32, with the shape of the batch: 0 for success, or else a Code. It is a result like
	// the others, so it is closed by a scope or else by the caller.
	Codes *Tensor
}

// Errors returns nil or a [Code] for each matrix, in row-major order.
func (s *BatchStatus) Errors() ([]error, error) {
	codes, err := ToSlice[int32](s.Codes)
	if err != nil {
		return nil, err
	}
	errs := make([]error, len(codes))
	for i, code := range codes {
		if code != C.RUSH_OK {
			errs[i] = Code(code)
		}
	}
	return errs, nil
}

// BatchOptions are the options of matrix operations that have no others.
type BatchOptions struct {
	_ extensible

	Status *BatchStatus
}

// info is where C writes the status, if one is wanted.
func (k *call) info(s *BatchStatus, i int) **C.rush_tensor { return k.outUnless(s == nil, i) }

func (s *BatchStatus) target() **Tensor {
	if s == nil {
		return nil
	}
	return &s.Codes
}
