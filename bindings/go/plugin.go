package rushlight

// #include "bridge.h"
import "C"

import (
	"slices"
	"unsafe"
)

// A Plugin is the operations of one shared library, as docs/plugins.md describes. It belongs to no
// context or scope, so any number of them can call it at once.
type Plugin struct {
	handle     *handle
	operations []PluginOperation
}

// A PluginOperation is the name of an operation, and how many tensors and scalars it has.
type PluginOperation struct {
	_ struct{} // It may gain numbers, so a literal needs keys.

	Name                        string
	Inputs, Parameters, Outputs int
}

// LoadPlugin loads the file at path, which is never searched for. That runs its native code, so load
// only what you trust. A file that is missing or is no plugin gives [ErrNoLibrary].
func (c *Context) LoadPlugin(path string) (*Plugin, error) {
	k := c.begin("LoadPlugin")
	cPath := k.text(path, "path")
	var plugin *C.rush_plugin
	if err := k.end(C.rush_plugin_load(k.ctx, cPath, &plugin)); err != nil {
		return nil, err
	}
	p := &Plugin{handle: unscopedHandle(unsafe.Pointer(plugin), freePlugin)}
	for i := range C.rush_plugin_operation_count(plugin) {
		o := C.rush_plugin_operation_at(plugin, i)
		p.operations = append(p.operations, PluginOperation{
			Name:       C.GoString(o.name),
			Inputs:     int(o.input_count),
			Parameters: int(o.parameter_count),
			Outputs:    int(o.output_count),
		})
	}
	return p, nil
}

func freePlugin(p unsafe.Pointer) { C.rush_plugin_release((*C.rush_plugin)(p)) }

// Close releases the plugin. Its results, and tapes that recorded it, stay valid. It may be called
// more than once, and always returns nil.
func (p *Plugin) Close() error {
	orZero(p).handle.close()
	return nil
}

// Operations lists the operations, in the order of their registration.
func (p *Plugin) Operations() []PluginOperation { return slices.Clone(orZero(p).operations) }

// CallPlugin calls an operation by name. It returns one tensor for each output, and at least one,
// even after a failure.
func (c *Context) CallPlugin(p *Plugin, name string, inputs []*Tensor, parameters ...Scalar) []*Tensor {
	count := 1
	for _, operation := range orZero(p).operations {
		if operation.Name == name {
			count = operation.Outputs
		}
	}
	outputs, targets := newOutputs(count)
	k := c.begin("CallPlugin", inputs...)
	plugin := (*C.rush_plugin)(k.hold(orZero(p).handle, "plugin"))
	cName, scalars := k.text(name, "name"), k.parameters(parameters)
	k.results(C.rush_plugin_call(k.ctx, plugin, cName, cLen(inputs), cTensors(inputs),
		cLen(parameters), scalars, cLen(outputs), k.out(0)), targets...)
	return outputs
}
