// Package datadir owns the layout of fleetd's data directory: its lock, its
// format version, the admin token, and the note of where fleetd listens.
package datadir

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/phonefleet/phonefleet/internal/pki"
)

// Format is the version of the directory as a whole. A release that stores
// anything an older one would misread raises it.
const Format = 1

const (
	formatFile = "format.json"
	lockFile   = "fleetd.lock"
	tokenFile  = "admin.token"
	keyFile    = "secrets.key"
	serverFile = "server.json"
)

// ErrInUse means that another process has the directory.
var ErrInUse = errors.New("is in use by another fleetd")

// A Dir is a data directory that this process has to itself.
type Dir struct {
	Path  string
	Token string
	// SecretsKey seals the secrets in the stores.
	SecretsKey string
	lock       *flock.Flock
}

type formatRecord struct {
	Format int `json:"format"`
}

// Addresses say where a running fleetd listens.
type Addresses struct {
	URL      string `json:"url"`
	UI       string `json:"temporal_ui"`
	Temporal string `json:"temporal"`
	NATS     string `json:"nats"`
	// Pin is that of the directory's CA, if fleetd uses TLS.
	Pin string `json:"ca_pin,omitempty"`
}

// Check refuses a directory that Open would refuse, and creates nothing.
func Check(path string) error {
	stored, err := ReadJSON[formatRecord](filepath.Join(path, formatFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("data directory %s is unreadable: %w; restore it, or choose another --data-dir", path, err)
	}
	if stored.Format > Format {
		return fmt.Errorf("data directory %s was written by a newer Phonefleet (format %d, and this one reads up to %d); upgrade fleetd, or choose another --data-dir",
			path, stored.Format, Format)
	}
	lock, err := acquire(path)
	if err != nil {
		return err
	}
	return lock.Unlock()
}

// Open locks the directory, and creates it and its token on the first start.
func Open(path string) (*Dir, error) {
	if err := Check(path); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(path)
	if err == nil {
		err = os.MkdirAll(path, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot create the data directory: %w; choose another --data-dir", err)
	}
	lock, err := acquire(path)
	if err != nil {
		return nil, err
	}
	dir := &Dir{Path: path, lock: lock}
	if err := dir.initialise(); err != nil {
		return nil, errors.Join(fmt.Errorf("data directory %s: %w", path, err), dir.Close())
	}
	return dir, nil
}

func acquire(path string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(path, lockFile))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("cannot lock the data directory: %w; choose another --data-dir", err)
	}
	if !locked {
		return nil, fmt.Errorf("data directory %s %w; submit to that one with fleetctl, stop it, or choose another --data-dir", path, ErrInUse)
	}
	return lock, nil
}

func (d *Dir) initialise() error {
	if err := WriteJSON(filepath.Join(d.Path, formatFile), formatRecord{Format: Format}); err != nil {
		return err
	}
	return d.readOrCreateKeys()
}

func (d *Dir) readOrCreateKeys() (err error) {
	if d.Token, err = d.readOrCreate(tokenFile, "pf_"+strings.ToLower(rand.Text())); err != nil {
		return err
	}
	d.Token, _ = pki.Unpin(d.Token)
	d.SecretsKey, err = d.readOrCreate(keyFile, rand.Text()+rand.Text())
	return err
}

func (d *Dir) readOrCreate(name, fresh string) (string, error) {
	stored, err := ReadToken(filepath.Join(d.Path, name))
	if errors.Is(err, fs.ErrNotExist) {
		return fresh, d.write(name, []byte(fresh+"\n"))
	}
	return stored, err
}

// Close unlocks the directory.
func (d *Dir) Close() error { return d.lock.Unlock() }

// Publish notes where fleetd listens, so that fleetctl and fleethost on this machine find it.
func (d *Dir) Publish(addresses Addresses) error {
	return WriteJSON(filepath.Join(d.Path, serverFile), addresses)
}

// Published returns where the directory's fleetd last listened.
func Published(path string) (Addresses, error) {
	return ReadJSON[Addresses](filepath.Join(path, serverFile))
}

// NATSPath is where the embedded NATS keeps its streams.
func NATSPath(path string) string { return filepath.Join(path, "nats") }

// TemporalPath is the embedded Temporal's database.
func TemporalPath(path string) string { return filepath.Join(path, "temporal.db") }

// TokenPath is where a data directory keeps the admin token.
func TokenPath(path string) string { return filepath.Join(path, tokenFile) }

// ReadToken reads a file that holds one token.
func ReadToken(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	words := strings.Fields(strings.TrimPrefix(string(data), "\ufeff"))
	if len(words) != 1 || strings.ContainsFunc(words[0], func(r rune) bool { return r < '!' || r > '~' }) {
		return "", fmt.Errorf("%s does not hold one token in plain text; put the token in it, alone and as UTF-8", path)
	}
	return words[0], nil
}
