package datadir

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
)

// ReadJSON decodes a file.
func ReadJSON[T any](path string) (value T, _ error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}

// WriteJSON replaces a file whole or not at all, for this user alone. It creates a missing directory.
func WriteJSON[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return err
	}
	return writeFile(path, append(data, '\n'))
}

func (d *Dir) write(name string, data []byte) error {
	return writeFile(filepath.Join(d.Path, name), data)
}

// writeFile replaces a file whole or not at all, with mode 0600.
func writeFile(path string, data []byte) error {
	draft, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
