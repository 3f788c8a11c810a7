package datadir

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/phonefleet/phonefleet/internal/pki"
)

// KeyFiles are what several fleetd share. The CA's certificate is last, since it says that the key is there.
var KeyFiles = []string{keyFile, tokenFile, caKeyFile, caFile}

// MakeKeys creates those KeyFiles that a directory lacks.
func MakeKeys(path string) error {
	d := &Dir{Path: path}
	err := os.MkdirAll(path, 0o700)
	if err == nil {
		err = d.readOrCreateKeys()
	}
	if err == nil {
		_, _, err = d.CA()
	}
	return err
}

// CopyKeys gives a data directory the KeyFiles of another directory. It refuses
// to replace a key unless told to, and then keeps the old one as NAME.replaced.
func CopyKeys(from, to string, replace bool) error {
	wanted := map[string][]byte{}
	var differing []string
	for _, name := range KeyFiles {
		data, err := os.ReadFile(filepath.Join(from, name))
		if err != nil {
			return fmt.Errorf("keys_dir: %w; fill the directory with `fleetd keys DIRECTORY`, or with the files of a fleetd's data directory", err)
		}
		switch has, err := os.ReadFile(filepath.Join(to, name)); {
		case errors.Is(err, fs.ErrNotExist):
			wanted[name] = data
		case err != nil:
			return err
		case essence(has) == essence(data):
		case !replace:
			return fmt.Errorf("%s in the data directory is not the one in keys_dir; choose another --data-dir, or pass --replace-keys to change it", name)
		default:
			wanted[name], differing = data, append(differing, name)
		}
	}
	err := os.MkdirAll(to, 0o700)
	for _, name := range differing {
		err = errors.Join(err, os.Rename(filepath.Join(to, name), filepath.Join(to, name+".replaced")))
	}
	for _, name := range KeyFiles {
		if data, ok := wanted[name]; ok && err == nil {
			err = writeFile(filepath.Join(to, name), bytes.TrimPrefix(data, byteOrderMark))
		}
	}
	return err
}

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

var byteOrderMark = []byte("\ufeff")

// essence is a key without what an editor adds, and without the pin that fleetd adds to admin.token.
func essence(file []byte) string {
	key, _ := pki.Unpin(string(bytes.Join(bytes.Fields(bytes.TrimPrefix(file, byteOrderMark)), nil)))
	return key
}
