package datadir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// NATSPath is where the embedded NATS keeps its streams.
func NATSPath(path string) string { return filepath.Join(path, "nats") }

// TemporalPath is the embedded Temporal's database.
func TemporalPath(path string) string { return filepath.Join(path, "temporal.db") }

// ReadKeys returns those KeyFiles that a directory has, by name.
func ReadKeys(path string) (map[string][]byte, error) {
	keys := map[string][]byte{}
	for _, name := range KeyFiles {
		if data, err := os.ReadFile(filepath.Join(path, name)); err == nil {
			keys[name] = data
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return keys, nil
}

// SecretsKeyOf returns the Dir.SecretsKey among the files that ReadKeys read, or "".
func SecretsKeyOf(keys map[string][]byte) string { return essence(keys[keyFile]) }

// SetKeys writes the files that ReadKeys read elsewhere. One that it replaces stays as NAME.replaced.
func (d *Dir) SetKeys(keys, before map[string][]byte) error {
	for _, name := range KeyFiles {
		if keys[name] == nil {
			continue
		}
		if old := before[name]; old != nil && essence(old) != essence(keys[name]) {
			if err := d.write(name+".replaced", old); err != nil {
				return err
			}
		}
		if err := d.write(name, keys[name]); err != nil {
			return err
		}
	}
	return nil
}
