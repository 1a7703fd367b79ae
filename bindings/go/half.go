package rushlight

import (
	"fmt"
	"math"
)

// A Float16 holds the bits of an IEEE 754 binary16 number. To convert many, use [Context.Cast].
type Float16 struct{ Bits uint16 }

// A BFloat16 holds the upper half of the bits of a float32. To convert many, use [Context.Cast].
type BFloat16 struct{ Bits uint16 }

// NewFloat16 rounds f to the nearest Float16, and ties to even.
func NewFloat16(f float32) Float16 {
	sign := uint16(math.Float32bits(f)>>16) & 0x8000
	magnitude := math.Abs(float64(f))
	switch {
	case math.IsNaN(magnitude):
		return Float16{sign | 0x7e00}
	case magnitude >= 0x1p16:
		return Float16{sign | 0x7c00}
	}
	// Subnormal numbers have the spacing of the smallest normal ones. The leading bit of the
	// significand, and any carry out of it, add to the exponent's field.
	_, exponent := math.Frexp(max(magnitude, 0x1p-14))
	significand := math.RoundToEven(math.Ldexp(magnitude, 11-exponent))
	return Float16{sign | uint16((exponent+13)<<10+int(significand))}
}

// Float32 returns the value, exactly.
func (h Float16) Float32() float32 {
	sign, exponent, fraction := uint32(h.Bits&0x8000)<<16, uint32(h.Bits>>10&0x1f), uint32(h.Bits&0x3ff)
	switch exponent {
	case 0:
		return math.Float32frombits(sign | math.Float32bits(float32(fraction)*0x1p-24))
	case 0x1f:
		return math.Float32frombits(sign | 0xff<<23 | fraction<<13)
	}
	return math.Float32frombits(sign | (exponent+127-15)<<23 | fraction<<13)
}

// String formats the value, not the bits.
func (h Float16) String() string { return fmt.Sprint(h.Float32()) }

// NewBFloat16 rounds f to the nearest BFloat16, and ties to even.
func NewBFloat16(f float32) BFloat16 {
	bits := math.Float32bits(f)
	if math.IsNaN(float64(f)) {
		return BFloat16{uint16(bits>>16) | 0x40}
	}
	return BFloat16{uint16((bits + 0x7fff + bits>>16&1) >> 16)}
}

// Float32 returns the value, exactly.
func (h BFloat16) Float32() float32 { return math.Float32frombits(uint32(h.Bits) << 16) }

// String formats the value, not the bits.
func (h BFloat16) String() string { return fmt.Sprint(h.Float32()) }
