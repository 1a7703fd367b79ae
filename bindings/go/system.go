package rushlight

// #include "bridge.h"
import "C"

// Version returns the library's version, such as "1.0.0".
func Version() string { return C.GoString(C.rush_version_string()) }

// BLASName returns how the OpenBLAS in use describes its build, or "none".
func BLASName() string { return C.GoString(C.rush_blas_name()) }

// SystemReport describes, for a person, the SIMD level, BLAS, GPUs and CUDA libraries that were
// found, and what was tried for any that is missing. It opens them, which can take a second.
func SystemReport() (string, error) {
	text, status := readText(func(text *C.char, capacity C.size_t, length *C.size_t) C.rush_status {
		return C.rush_system_report(text, capacity, length)
	})
	if status != C.RUSH_OK {
		return "", errorf("SystemReport", Code(status), "%v", Code(status))
	}
	return text, nil
}
