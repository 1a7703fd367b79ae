package rushlight

// #include "bridge.h"
import "C"

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// A Code is a kind of error. Test for one with errors.Is. Later versions may add more.
type Code int32

// The kinds of error. All but ErrClosed have the values of the C library's status codes.
const (
	ErrClosed              Code = -1                               // use after Close
	ErrArgument            Code = C.RUSH_ERR_ARGUMENT              // nil, or a value that is not accepted
	ErrShape               Code = C.RUSH_ERR_SHAPE                 // shapes, axes or lengths do not fit
	ErrDType               Code = C.RUSH_ERR_DTYPE                 // types differ, or the operation lacks one
	ErrWrongDevice         Code = C.RUSH_ERR_WRONG_DEVICE          // of another device or GPU context
	ErrNoMemory            Code = C.RUSH_ERR_NO_MEMORY             // memory ran out, or reached its limit
	ErrNoDevice            Code = C.RUSH_ERR_NO_DEVICE             // the GPU is absent or unusable
	ErrNotFinite           Code = C.RUSH_ERR_NOT_FINITE            // a matrix holds a NaN or an infinity
	ErrNoConvergence       Code = C.RUSH_ERR_NO_CONVERGENCE        // an iteration reached its cap
	ErrSingular            Code = C.RUSH_ERR_SINGULAR              // a matrix is exactly singular
	ErrNotPositiveDefinite Code = C.RUSH_ERR_NOT_POSITIVE_DEFINITE // a Cholesky pivot is not positive
	ErrReadOnly            Code = C.RUSH_ERR_READ_ONLY             // the destination refuses writes
	ErrIndex               Code = C.RUSH_ERR_INDEX                 // an index is out of range
	ErrDivideByZero        Code = C.RUSH_ERR_DIVIDE_BY_ZERO        // an integer was divided by zero
	ErrNoLibrary           Code = C.RUSH_ERR_NO_LIBRARY            // a library could not be loaded
	ErrDeviceFailure       Code = C.RUSH_ERR_DEVICE_FAILURE        // the GPU or its libraries failed
	ErrCompile             Code = C.RUSH_ERR_COMPILE               // a formula or kernel did not compile
	ErrUnsupported         Code = C.RUSH_ERR_UNSUPPORTED           // valid, but past a limit of the device
	ErrNoFile              Code = C.RUSH_ERR_NO_FILE               // a file or its folder does not exist
	ErrIO                  Code = C.RUSH_ERR_IO                    // a file could not be read or written
	ErrFormat              Code = C.RUSH_ERR_FORMAT                // a file is damaged, or of another format
	ErrKey                 Code = C.RUSH_ERR_KEY                   // a named tensor is missing or unexpected
	ErrNoGradient          Code = C.RUSH_ERR_NO_GRADIENT           // there is no gradient to give
	ErrOverwritten         Code = C.RUSH_ERR_OVERWRITTEN           // a recorded tensor was written to
	ErrCallback            Code = C.RUSH_ERR_CALLBACK              // a callback failed
)

// Error returns the name that the C library has for the code, such as "RUSH_ERR_SHAPE".
func (c Code) Error() string {
	if c == ErrClosed {
		return "use after Close"
	}
	return C.GoString(C.rush_status_name(C.rush_status(c)))
}

// Is makes [ErrNoFile] match fs.ErrNotExist, and [ErrUnsupported] errors.ErrUnsupported.
func (c Code) Is(target error) bool {
	return c == ErrNoFile && target == fs.ErrNotExist || c == ErrUnsupported && target == errors.ErrUnsupported
}

// An Error describes the operation that failed. In a chain of operations, that is the first to fail.
type Error struct {
	_ extensible

	Op      string // the function or method, such as "MatMul"
	Code    Code
	Message string // the cause, with the arguments and shapes involved
	Cause   error  // what a function of a [CustomOperation] returned, if that is why
}

// Error returns the operation and the message.
func (e *Error) Error() string { return "rushlight: " + e.Op + ": " + e.Message }

// Unwrap returns e.Code, and e.Cause if there is one.
func (e *Error) Unwrap() []error {
	if e.Cause == nil {
		return []error{e.Code}
	}
	return []error{e.Code, e.Cause}
}

func errorf(op string, code Code, format string, args ...any) error {
	return &Error{Op: op, Code: code, Message: fmt.Sprintf(format, args...)}
}

// errorFromC drops the name of the C function, with which messages begin, in favour of op.
func errorFromC(op string, status C.rush_status, message *C.char) *Error {
	text := C.GoString(message)
	if strings.HasPrefix(text, "rush_") {
		_, text, _ = strings.Cut(text, ": ")
	}
	return &Error{Op: op, Code: Code(status), Message: text}
}
