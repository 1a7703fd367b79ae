package rushlight

// #include "bridge.h"
import "C"

// TextOptions are the options of [Tensor.Text].
type TextOptions struct {
	_ extensible

	// Digits is the number of significant digits, 1 to 17. The default is 6.
	Digits int
	// SummarizeAbove is the number of elements above which only the ends of long axes are shown. The
	// default is 1000, and -1 shows everything.
	SummarizeAbove int
}

// Text returns the values in nested brackets, then a line with the type, shape and device.
func (t *Tensor) Text(opts *TextOptions) (string, error) {
	if err := t.check("Text"); err != nil {
		return "", err
	}
	o := orZero(opts)
	options := C.rush_format_options{
		size:            C.sizeof_rush_format_options,
		digits:          cInt32(o.Digits),
		summarize_above: cInt32(o.SummarizeAbove),
	}
	k := t.maker.beginRead("Text", t)
	text, status := readText(func(text *C.char, capacity C.size_t, length *C.size_t) C.rush_status {
		return C.rush_format(k.ctx, t.c(), &options, text, capacity, length)
	})
	return text, k.end(status)
}

// String returns [Tensor.Text] with the default options, or else the error in angle brackets.
func (t *Tensor) String() string {
	text, err := t.Text(nil)
	if err != nil {
		return "<" + err.Error() + ">"
	}
	return text
}
