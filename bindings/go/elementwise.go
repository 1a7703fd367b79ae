package rushlight

// #include "bridge.h"
import "C"

import "unsafe"

func (c *Context) unary(op string, function unsafe.Pointer, t *Tensor) *Tensor {
	k := c.begin(op, t)
	return k.result(C.rush_go_unary(C.rush_go_unary_fn(function), k.ctx, t.c(), k.out(0)))
}

func (c *Context) binary(op string, function unsafe.Pointer, a, b *Tensor) *Tensor {
	k := c.begin(op, a, b)
	return k.result(C.rush_go_binary(C.rush_go_binary_fn(function), k.ctx, a.c(), b.c(), k.out(0)))
}

// Add returns a + b. As in all elementwise operations, the operands broadcast and have one type,
// except that F32 mixes with C64 and F64 with C128. Integers wrap on overflow.
func (c *Context) Add(a, b *Tensor) *Tensor { return c.binary("Add", C.rush_add, a, b) }

// Subtract returns a - b.
func (c *Context) Subtract(a, b *Tensor) *Tensor { return c.binary("Subtract", C.rush_subtract, a, b) }

// Multiply returns a * b.
func (c *Context) Multiply(a, b *Tensor) *Tensor { return c.binary("Multiply", C.rush_multiply, a, b) }

// Divide returns a / b. For real and complex types.
func (c *Context) Divide(a, b *Tensor) *Tensor { return c.binary("Divide", C.rush_divide, a, b) }

// FloorDivide returns a / b rounded down. An integer b of 0 gives [ErrDivideByZero]. For integer
// and real types.
func (c *Context) FloorDivide(a, b *Tensor) *Tensor {
	return c.binary("FloorDivide", C.rush_floor_divide, a, b)
}

// Remainder returns what [Context.FloorDivide] leaves over, with the sign of b.
func (c *Context) Remainder(a, b *Tensor) *Tensor {
	return c.binary("Remainder", C.rush_remainder, a, b)
}

// Pow returns a to the power b. A negative integer b gives [ErrArgument].
func (c *Context) Pow(a, b *Tensor) *Tensor { return c.binary("Pow", C.rush_pow, a, b) }

// Minimum returns the smaller of a and b, or NaN if either is. For integer and real types.
func (c *Context) Minimum(a, b *Tensor) *Tensor { return c.binary("Minimum", C.rush_minimum, a, b) }

// Maximum returns the larger of a and b, or NaN if either is. For integer and real types.
func (c *Context) Maximum(a, b *Tensor) *Tensor { return c.binary("Maximum", C.rush_maximum, a, b) }

// Atan2 returns the angle of the point (x = b, y = a), from -pi to pi. For real types.
func (c *Context) Atan2(a, b *Tensor) *Tensor { return c.binary("Atan2", C.rush_atan2, a, b) }

// Complex returns a + b*i. For F32 and F64.
func (c *Context) Complex(a, b *Tensor) *Tensor { return c.binary("Complex", C.rush_complex, a, b) }

// Equal returns a == b, as Bool.
func (c *Context) Equal(a, b *Tensor) *Tensor { return c.binary("Equal", C.rush_equal, a, b) }

// NotEqual returns a != b, as Bool.
func (c *Context) NotEqual(a, b *Tensor) *Tensor { return c.binary("NotEqual", C.rush_not_equal, a, b) }

// Less returns a < b, as Bool.
func (c *Context) Less(a, b *Tensor) *Tensor { return c.binary("Less", C.rush_less, a, b) }

// LessEqual returns a <= b, as Bool.
func (c *Context) LessEqual(a, b *Tensor) *Tensor {
	return c.binary("LessEqual", C.rush_less_equal, a, b)
}

// Greater returns a > b, as Bool.
func (c *Context) Greater(a, b *Tensor) *Tensor { return c.binary("Greater", C.rush_greater, a, b) }

// GreaterEqual returns a >= b, as Bool.
func (c *Context) GreaterEqual(a, b *Tensor) *Tensor {
	return c.binary("GreaterEqual", C.rush_greater_equal, a, b)
}

// LogicalAnd returns a && b. For Bool.
func (c *Context) LogicalAnd(a, b *Tensor) *Tensor {
	return c.binary("LogicalAnd", C.rush_logical_and, a, b)
}

// LogicalOr returns a || b. For Bool.
func (c *Context) LogicalOr(a, b *Tensor) *Tensor {
	return c.binary("LogicalOr", C.rush_logical_or, a, b)
}

// LogicalXor returns whether exactly one of a and b is true. For Bool.
func (c *Context) LogicalXor(a, b *Tensor) *Tensor {
	return c.binary("LogicalXor", C.rush_logical_xor, a, b)
}

// LogicalNot returns !t. For Bool.
func (c *Context) LogicalNot(t *Tensor) *Tensor { return c.unary("LogicalNot", C.rush_logical_not, t) }

// Negative returns -t.
func (c *Context) Negative(t *Tensor) *Tensor { return c.unary("Negative", C.rush_negative, t) }

// Abs returns the magnitude, which is real for a complex t.
func (c *Context) Abs(t *Tensor) *Tensor { return c.unary("Abs", C.rush_abs, t) }

// Sign returns t / abs(t), and 0 for 0.
func (c *Context) Sign(t *Tensor) *Tensor { return c.unary("Sign", C.rush_sign, t) }

// Floor rounds down. For integer and real types.
func (c *Context) Floor(t *Tensor) *Tensor { return c.unary("Floor", C.rush_floor, t) }

// Ceil rounds up. For integer and real types.
func (c *Context) Ceil(t *Tensor) *Tensor { return c.unary("Ceil", C.rush_ceil, t) }

// Round rounds to the nearest whole number, and ties to even.
func (c *Context) Round(t *Tensor) *Tensor { return c.unary("Round", C.rush_round, t) }

// Trunc rounds toward zero. For integer and real types.
func (c *Context) Trunc(t *Tensor) *Tensor { return c.unary("Trunc", C.rush_trunc, t) }

// Sqrt returns the principal square root. For real and complex types.
func (c *Context) Sqrt(t *Tensor) *Tensor { return c.unary("Sqrt", C.rush_sqrt, t) }

// Exp returns e to the power t. For real and complex types.
func (c *Context) Exp(t *Tensor) *Tensor { return c.unary("Exp", C.rush_exp, t) }

// Expm1 returns exp(t) - 1, accurately near 0. For real and complex types.
func (c *Context) Expm1(t *Tensor) *Tensor { return c.unary("Expm1", C.rush_expm1, t) }

// Log returns the natural logarithm. For real and complex types.
func (c *Context) Log(t *Tensor) *Tensor { return c.unary("Log", C.rush_log, t) }

// Log1p returns log(1 + t), accurately near 0. For real and complex types.
func (c *Context) Log1p(t *Tensor) *Tensor { return c.unary("Log1p", C.rush_log1p, t) }

// Sin returns the sine of t radians. For real and complex types.
func (c *Context) Sin(t *Tensor) *Tensor { return c.unary("Sin", C.rush_sin, t) }

// Cos returns the cosine of t radians. For real and complex types.
func (c *Context) Cos(t *Tensor) *Tensor { return c.unary("Cos", C.rush_cos, t) }

// Tanh returns the hyperbolic tangent. For real and complex types.
func (c *Context) Tanh(t *Tensor) *Tensor { return c.unary("Tanh", C.rush_tanh, t) }

// Sigmoid returns 1 / (1 + exp(-t)). For real and complex types.
func (c *Context) Sigmoid(t *Tensor) *Tensor { return c.unary("Sigmoid", C.rush_sigmoid, t) }

// Erf returns the error function. For real types.
func (c *Context) Erf(t *Tensor) *Tensor { return c.unary("Erf", C.rush_erf, t) }

// Real returns a copy of the real part. For real and complex types.
func (c *Context) Real(t *Tensor) *Tensor { return c.unary("Real", C.rush_real, t) }

// Imag returns a copy of the imaginary part. For real and complex types.
func (c *Context) Imag(t *Tensor) *Tensor { return c.unary("Imag", C.rush_imag, t) }

// Conj returns the complex conjugate, or a copy of any other number.
func (c *Context) Conj(t *Tensor) *Tensor { return c.unary("Conj", C.rush_conj, t) }

// Angle returns atan2(imag(t), real(t)). For real and complex types.
func (c *Context) Angle(t *Tensor) *Tensor { return c.unary("Angle", C.rush_angle, t) }

// IsNaN returns whether the value, or either part of it, is NaN.
func (c *Context) IsNaN(t *Tensor) *Tensor { return c.unary("IsNaN", C.rush_isnan, t) }

// IsInf returns whether the value, or either part of it, is infinite.
func (c *Context) IsInf(t *Tensor) *Tensor { return c.unary("IsInf", C.rush_isinf, t) }

// IsFinite returns whether the value is neither NaN nor infinite.
func (c *Context) IsFinite(t *Tensor) *Tensor { return c.unary("IsFinite", C.rush_isfinite, t) }

// Cast returns a copy of t converted to dtype. From floating point to an integer, the fraction is
// dropped, values out of range saturate and NaN gives 0. Between integers, values wrap. A complex
// tensor converts only to complex or Bool: see [Context.Real].
func (c *Context) Cast(t *Tensor, dtype DType) *Tensor {
	k := c.begin("Cast", t)
	return k.result(C.rush_cast(k.ctx, t.c(), dtype.c(), k.out(0)))
}

// Where returns a where the Bool tensor condition is true, and b elsewhere.
func (c *Context) Where(condition, a, b *Tensor) *Tensor {
	k := c.begin("Where", condition, a, b)
	return k.result(C.rush_where(k.ctx, condition.c(), a.c(), b.c(), k.out(0)))
}

// Clamp returns minimum(maximum(t, low), high). Either bound may be nil, for none.
func (c *Context) Clamp(t *Tensor, low, high Scalar) *Tensor {
	k := c.begin("Clamp", t)
	cLow, cHigh := k.scalar(low, "low"), k.scalar(high, "high")
	return k.result(C.rush_clamp(k.ctx, t.c(), cLow, cHigh, k.out(0)))
}

// Axpy adds alpha * x, broadcast, to y in place.
func (c *Context) Axpy(y, x *Tensor, alpha Scalar) error {
	k := c.begin("Axpy", y, x)
	cAlpha := k.scalar(alpha, "alpha")
	return k.end(C.rush_axpy(k.ctx, y.c(), x.c(), cAlpha))
}

// AddScalar returns t + scalar, in the type of t.
func (c *Context) AddScalar(t *Tensor, scalar Scalar) *Tensor {
	k := c.begin("AddScalar", t)
	s := k.scalar(scalar, "scalar")
	return k.result(C.rush_add_scalar(k.ctx, t.c(), s, k.out(0)))
}

// MultiplyScalar returns t * scalar, in the type of t.
func (c *Context) MultiplyScalar(t *Tensor, scalar Scalar) *Tensor {
	k := c.begin("MultiplyScalar", t)
	s := k.scalar(scalar, "scalar")
	return k.result(C.rush_multiply_scalar(k.ctx, t.c(), s, k.out(0)))
}

// An Op is an operation between a tensor and a scalar.
type Op int32

// Each Op stands for the method of the same name: OpAdd for [Context.Add], and so on.
const (
	OpAdd          Op = C.RUSH_BINARY_ADD
	OpSubtract     Op = C.RUSH_BINARY_SUBTRACT
	OpMultiply     Op = C.RUSH_BINARY_MULTIPLY
	OpDivide       Op = C.RUSH_BINARY_DIVIDE
	OpFloorDivide  Op = C.RUSH_BINARY_FLOOR_DIVIDE
	OpRemainder    Op = C.RUSH_BINARY_REMAINDER
	OpPow          Op = C.RUSH_BINARY_POW
	OpMinimum      Op = C.RUSH_BINARY_MINIMUM
	OpMaximum      Op = C.RUSH_BINARY_MAXIMUM
	OpAtan2        Op = C.RUSH_BINARY_ATAN2
	OpEqual        Op = C.RUSH_BINARY_EQUAL
	OpNotEqual     Op = C.RUSH_BINARY_NOT_EQUAL
	OpLess         Op = C.RUSH_BINARY_LESS
	OpLessEqual    Op = C.RUSH_BINARY_LESS_EQUAL
	OpGreater      Op = C.RUSH_BINARY_GREATER
	OpGreaterEqual Op = C.RUSH_BINARY_GREATER_EQUAL
)

// ScalarRight returns "t op scalar", such as t / 2. The scalar first takes the type of t.
func (c *Context) ScalarRight(t *Tensor, op Op, scalar Scalar) *Tensor {
	k := c.begin("ScalarRight", t)
	s := k.scalar(scalar, "scalar")
	return k.result(C.rush_apply_scalar_right(k.ctx, t.c(), C.rush_binary_operation(op), s, k.out(0)))
}

// ScalarLeft returns "scalar op t", such as 2 / t. The scalar first takes the type of t.
func (c *Context) ScalarLeft(scalar Scalar, op Op, t *Tensor) *Tensor {
	k := c.begin("ScalarLeft", t)
	s := k.scalar(scalar, "scalar")
	return k.result(C.rush_apply_scalar_left(k.ctx, t.c(), C.rush_binary_operation(op), s, k.out(0)))
}
