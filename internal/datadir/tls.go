package datadir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/phonefleet/phonefleet/internal/pki"
)

const (
	caFile    = "ca.pem"
	caKeyFile = "ca.key"
)

// CA returns the directory's CA as PEM, and makes it on the first call.
func (d *Dir) CA() (certificate, key []byte, err error) {
	certificate, err = os.ReadFile(filepath.Join(d.Path, caFile))
	if errors.Is(err, fs.ErrNotExist) {
		if certificate, key, err = pki.NewCA(); err == nil {
			err = d.write(caKeyFile, key)
		}
		if err == nil { // last, since it says that the key is there
			err = d.write(caFile, certificate)
		}
	} else if err == nil {
		key, err = os.ReadFile(filepath.Join(d.Path, caKeyFile))
	}
	return certificate, key, err
}

// PinToken makes admin.token carry the pin, or none, so that a copy of it works on another machine.
func (d *Dir) PinToken(pin string) error {
	stored, err := ReadToken(TokenPath(d.Path))
	if wanted := pki.Pin(d.Token, pin); err == nil && stored != wanted {
		return d.write(tokenFile, []byte(wanted+"\n"))
	}
	return err
}
