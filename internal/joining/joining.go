// Package joining turns a join string into a host's own token, and keeps that for its later starts.
package joining

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/datadir"
	"github.com/phonefleet/phonefleet/internal/pki"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const (
	format = 1
	folder = "joined"
)

var joinString = regexp.MustCompile(`^` + wire.InvitationPrefix + `([0-9a-f]{16})_[a-z2-7]+\.([\w-]+)$`)

// A membership is a file named after the join string's id, so a string that is given again finds what it became.
type membership struct {
	Format int    `json:"format"`
	Server string `json:"server"`
	// Secret is stored before the server hears of it. Name and Token come with the server's answer.
	Secret   string    `json:"secret,omitempty"`
	Name     string    `json:"name,omitempty"`
	Token    string    `json:"token,omitempty"`
	JoinedAt time.Time `json:"joined_at,omitzero"`
}

// Settle returns the settings with the server, token and name that the host is to run with. It
// joins if the token is a join string that this machine has not used, and may be called again after an error.
func Settle(ctx context.Context, settings config.Config) (_ config.Config, err error) {
	token := settings.Token
	if token == "" && settings.TokenFile != "" {
		if token, err = datadir.ReadToken(settings.TokenFile); err != nil {
			return settings, wire.Invalid("cannot read the token: %v; point --token-file at a readable file that holds it", err)
		}
	}
	var member membership
	if strings.HasPrefix(token, wire.InvitationPrefix) {
		member, err = join(ctx, settings, token)
	} else if token == "" {
		member, err = recall(settings)
	}
	if err == nil && member.Token != "" {
		settings.Server, settings.Token, settings.HostName = cmp.Or(settings.Server, member.Server), member.Token, member.Name
	}
	return settings, err
}

func join(ctx context.Context, settings config.Config, text string) (membership, error) {
	bare, pin := pki.Unpin(text)
	parts := joinString.FindStringSubmatch(bare)
	var server []byte
	if parts != nil {
		server, _ = base64.RawURLEncoding.DecodeString(parts[2])
	}
	if !strings.HasPrefix(string(server), "http") {
		return membership{}, wire.Invalid("the join string is damaged; copy all of what `fleetctl host token` printed")
	}
	path := filepath.Join(settings.DataDir, folder, parts[1]+".json")
	member, err := read(path)
	if errors.Is(err, fs.ErrNotExist) {
		member = membership{Format: format, Secret: strings.ToLower(rand.Text())}
		err = write(path, member)
	}
	if err != nil || member.Token != "" {
		return member, err
	}
	settings.Server, settings.Token = cmp.Or(settings.Server, string(server)), text
	joined, err := client.New(settings).Join(ctx, wire.JoinRequest{Name: settings.HostName, Secret: member.Secret, Protocol: wire.Protocol})
	if err != nil {
		return member, err
	}
	member = membership{Format: format, Server: settings.Server, Name: joined.Name, Token: pki.Pin(joined.Token, pin), JoinedAt: time.Now().UTC()}
	return member, write(path, member)
}

// recall returns the latest membership under the host's name or, if the name is only the machine's, under any.
func recall(settings config.Config) (membership, error) {
	dir := filepath.Join(settings.DataDir, folder)
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return membership{}, wire.Invalid("cannot read this host's token: %v; run fleethost as the user that joined", err)
	}
	var named, latest membership
	for _, file := range slices.DeleteFunc(files, func(file fs.DirEntry) bool { return filepath.Ext(file.Name()) != ".json" }) {
		member, err := read(filepath.Join(dir, file.Name()))
		if err != nil {
			return member, err
		}
		if member.JoinedAt.After(latest.JoinedAt) {
			latest = member
		}
		if strings.EqualFold(member.Name, settings.HostName) && member.JoinedAt.After(named.JoinedAt) {
			named = member
		}
	}
	if named.Token == "" && settings.HostName == config.Defaults().HostName {
		return latest, nil
	}
	return named, nil
}

func read(path string) (membership, error) {
	member, err := datadir.ReadJSON[membership](path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return member, err
	case err != nil:
		return member, wire.Invalid("%s is unreadable: %v; run fleethost as the user that joined, or delete the file and join again", path, err)
	case member.Format > format:
		return member, wire.Invalid("%s was written by a newer fleethost; upgrade this one", path)
	}
	return member, nil
}

func write(path string, member membership) error {
	if err := datadir.WriteJSON(path, member); err != nil {
		return wire.Invalid("cannot store this host's token: %v; choose a --data-dir that it may write", err)
	}
	return nil
}
