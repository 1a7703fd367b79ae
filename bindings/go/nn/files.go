package nn

import (
	"strings"

	rl "rushlight/bindings/go"
)

// LoadOptions are the options of [Load] and [LoadStateDict].
type LoadOptions struct {
	_ extensible

	Prefix          string // before each name in the source, such as "model."; other names are ignored
	AllowMissing    bool   // a tensor that the source lacks keeps its values
	AllowUnexpected bool   // a tensor that only the source has is ignored
}

// LoadStateDict copies source into a model, converting types as PyTorch does. A mismatch changes
// nothing, and its error names the keys that are missing, unexpected or misshapen. Only
// num_batches_tracked may be missing unasked, as it is from many published files.
func LoadStateDict(c *rl.Context, model any, source *rl.Dict, opts *LoadOptions) error {
	o := orZero(opts)
	destination := new(rl.Dict)
	for _, e := range walk("LoadStateDict", model).tensors {
		if err := e.tensor.Err(); err != nil {
			return err
		}
		if source.Has(o.Prefix+e.name) || !strings.HasSuffix("."+e.name, ".num_batches_tracked") {
			destination.Set(e.name, e.tensor)
		}
	}
	return c.CopyDict(destination, source, &rl.CopyDictOptions{
		Prefix: o.Prefix, AllowMissing: o.AllowMissing, AllowUnexpected: o.AllowUnexpected, Cast: true,
	})
}

// Load is [LoadStateDict] from a safetensors, npz or PyTorch file.
func Load(c *rl.Context, model any, path string, opts *LoadOptions) error {
	s, o := c.Scope(), orZero(opts)
	defer s.Close()
	source, err := s.Load(path, &rl.LoadOptions{Prefix: o.Prefix})
	if err != nil {
		return err
	}
	if source.Len() == 1 && source.Has("") { // The one tensor of an npy file has no name.
		unnamed := source.Get("")
		source = new(rl.Dict)
		source.Set(bareName, unnamed)
	}
	o.Prefix = ""
	return LoadStateDict(s, model, source, &o)
}

// Save writes the [StateDict] of a model, in the format that the end of path names.
func Save(c *rl.Context, model any, path string, opts *rl.SaveOptions) error {
	state := new(rl.Dict)
	for _, e := range walk("Save", model).tensors {
		state.Set(e.name, e.tensor)
	}
	return c.Save(state, path, opts)
}

func orZero[T any](opts *T) (o T) {
	if opts != nil {
		o = *opts
	}
	return o
}
