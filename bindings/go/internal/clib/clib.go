// Package clib compiles the C library and links it into the program. It is a package of its own so
// that a change to the Go code does not compile the C again. With the build tag
// rushlight_system it compiles nothing, and links an installed librushlight.
package clib

//go:generate ../../../../tools/go-sources

// The flags follow those of CGO_CFLAGS, so the kernels are optimised in every build, and -g0 saves
// the time of describing them to a debugger.

/*
#cgo CFLAGS: -O2 -g0 -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -fvisibility=hidden
#cgo CFLAGS: -I${SRCDIR}/../../../../capi -I${SRCDIR}/../../../../capi/src
#cgo CFLAGS: -I${SRCDIR}/../../../../capi/include
#cgo 386 CFLAGS: -msse2 -mfpmath=sse
#cgo rushlight_system LDFLAGS: -lrushlight
#cgo !windows LDFLAGS: -lm
#cgo windows LDFLAGS: -ladvapi32
#cgo linux LDFLAGS: -ldl
*/
import "C"

import _ "rushlight/capi" // Ties this package to the sources that it includes.
