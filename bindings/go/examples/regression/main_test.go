package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	rushlight "rushlight/bindings/go"
)

func TestRun(t *testing.T) {
	device, folder := cmp.Or(os.Getenv("RUSHLIGHT_TEST_DEVICE"), "cpu"), t.TempDir()
	saved := filepath.Join(folder, "net.safetensors")
	var out strings.Builder
	if err := run(&out, device, filepath.Join(folder, "absent.npy"), saved); err != nil {
		t.Fatal(err)
	}
	var ridge, network float64
	_, err := fmt.Sscanf(out.String(), "Ridge error: %g\nNetwork error: %g\n", &ridge, &network)
	if err != nil || ridge > 0.9 || network > ridge/10 {
		t.Errorf("printed %q: %v", &out, err)
	}
	if err := run(&out, device, saved, ""); !errors.Is(err, rushlight.ErrKey) {
		t.Errorf("four tensors as the table gave %v", err)
	}
}
