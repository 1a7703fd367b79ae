package rushlight_test

import (
	"path/filepath"
	"slices"
	"testing"

	rl "rushlight/bindings/go"
)

func TestFiles(t *testing.T) {
	s, folder := scope(t), t.TempDir()
	d := &rl.Dict{Metadata: map[string]string{"epoch": "3"}}
	d.Set("m.w", vector(s, 1, 2))
	d.Set("m.b", vector(s, 3))
	path := filepath.Join(folder, "é 1.safetensors")
	wantOK(t, s.Save(d, path, nil))
	again := must(s.Load(path, &rl.LoadOptions{Prefix: "m."}))
	if !slices.Equal(again.Names(), []string{"w", "b"}) || again.Len() != 2 || again.Metadata["epoch"] != "3" {
		t.Errorf("loaded %v and %v", again.Names(), again.Metadata)
	}
	wantCode(t, again.Get("x").Err(), rl.ErrKey)
	wantCode(t, s.LoadTensor(filepath.Join(folder, "absent"), nil).Err(), rl.ErrNoFile)
	wantValues(t, s, s.LoadTensor(path, &rl.LoadOptions{Prefix: "m.b"}), 3)
	wantCode(t, s.Save(nil, path, nil), rl.ErrArgument)
	wantOK(t, s.SaveTensor(again.Get("w"), path, nil))
	wantValues(t, s, s.LoadTensor(path, nil), 1, 2)

	data := must(s.SaveBytes(d, &rl.SaveOptions{Format: rl.FileNpz, Compress: true}))
	_, err := s.LoadBytes(data[:len(data)-1], nil)
	wantCode(t, err, rl.ErrFormat)
	source := must(s.LoadBytes(data, nil))
	again.Set("w", vector(s, 0, 0))
	wantCode(t, s.CopyDict(again, source, nil), rl.ErrKey)
	wantOK(t, s.CopyDict(again, source, &rl.CopyDictOptions{Prefix: "m."}))
	wantValues(t, s, again.Get("w"), 1, 2)
}
