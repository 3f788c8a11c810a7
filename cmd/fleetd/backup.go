package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/backup"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/datadir"
	"github.com/phonefleet/phonefleet/internal/embedded/broker"
	"github.com/phonefleet/phonefleet/internal/wire"
)

type backedUp struct {
	File      string    `json:"file"`
	CreatedAt time.Time `json:"created_at"`
	Records   int       `json:"records"`
	Bytes     int64     `json:"bytes"`
	Keys      bool      `json:"keys"`
}

func backupCommand() *cobra.Command {
	var withKeys bool
	command := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy all that the fleet stores into a new file",
		Long: `Copy all that the fleet stores into a new file, and check it.

The fleet may be running or stopped. Run this as the user that owns the data
directory, or elsewhere with FLEET_SERVER and an admin's FLEET_TOKEN.`,
		Example: `  fleetd backup --with-keys /mnt/backups/fleet-$(date +%F).gz`,
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			settings, err := cli.Settings(command, config.Defaults())
			if err != nil {
				return err
			}
			made, err := backUp(command.Context(), settings, args[0], withKeys)
			if err != nil {
				return err
			}
			out := cli.PrinterOf(command)
			cli.Show(out, made, func(backedUp) {
				out.Line("Wrote %s: %d records, %s.", made.File, made.Records, wire.Megabytes(made.Bytes))
			})
			if !withKeys {
				out.Note("It holds no keys. A restore needs a copy of secrets.key, admin.token, and any ca.pem and ca.key; --with-keys adds them.")
			}
			return nil
		},
	}
	command.Flags().BoolVar(&withKeys, "with-keys", false, "add the data directory's keys, with which the file opens every secret and door")
	return command
}

// backUp gives the file its name only once it has been read back.
func backUp(ctx context.Context, settings config.Config, path string, withKeys bool) (made backedUp, err error) {
	if _, err := os.Lstat(path); err == nil {
		return made, cli.Usage(fmt.Errorf("%s exists, and a backup replaces nothing; name a new file", path))
	}
	var keys map[string][]byte
	if withKeys {
		if keys, err = datadir.ReadKeys(settings.DataDir); err != nil || datadir.SecretsKeyOf(keys) == "" {
			return made, cli.Usage(fmt.Errorf("cannot read the keys in %s: %w; run --with-keys on the server, with its --data-dir", settings.DataDir, cmp.Or(err, fs.ErrNotExist)))
		}
	}
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".part-*")
	if err != nil {
		return made, cli.Usage(fmt.Errorf("cannot write %s: %w; choose a folder that you may write", path, errors.Unwrap(err)))
	}
	defer func() { _, _ = draft.Close(), os.Remove(draft.Name()) }()
	if err = copyStores(ctx, settings, draft); err == nil && withKeys {
		err = backup.AddKeys(draft, keys)
	}
	if err != nil {
		return made, fmt.Errorf("no backup was made: %w", err)
	}
	size, err := draft.Seek(0, io.SeekCurrent)
	if err != nil {
		return made, err
	}
	contents, err := backup.Check(io.NewSectionReader(draft, 0, size))
	if err != nil {
		return made, fmt.Errorf("no backup was made: %w", err)
	}
	if withKeys && backup.KeyID(datadir.SecretsKeyOf(keys)) != contents.KeyID {
		return made, cli.Usage(fmt.Errorf("no backup was made: the keys in %s are another fleet's; check --data-dir and FLEET_SERVER", settings.DataDir))
	}
	if err := errors.Join(draft.Sync(), draft.Close()); err != nil {
		return made, err
	}
	return backedUp{File: path, CreatedAt: contents.CreatedAt, Records: contents.Messages, Bytes: size, Keys: withKeys}, os.Rename(draft.Name(), path)
}

// copyStores asks the running fleetd, unless the stores are in a data directory that none uses.
func copyStores(ctx context.Context, settings config.Config, to io.Writer) error {
	_, err := os.Stat(datadir.NATSPath(settings.DataDir))
	if here := err == nil && settings.Server == "" && len(settings.NATSURL) == 0; here {
		if dir, err := datadir.Open(settings.DataDir); err == nil {
			defer func() { _ = dir.Close() }()
			return withOwnNATS(dir, func(conn *nats.Conn) error {
				js, _ := jetstream.New(conn) // only an option could fail
				return backup.Write(ctx, js, dir.SecretsKey, to)
			})
		} else if !errors.Is(err, datadir.ErrInUse) {
			return cli.Usage(err)
		}
	}
	stream, err := client.New(settings).Backup(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	_, err = io.Copy(to, stream)
	return err
}

// withOwnNATS runs the directory's NATS for one caller, on a port and with a key that no host knows.
func withOwnNATS(dir *datadir.Dir, use func(*nats.Conn) error) error {
	const loopback = "127.0.0.1"
	doors := &access.Doors{Key: rand.Text()}
	server, err := broker.Start(broker.Options{Dir: datadir.NATSPath(dir.Path), IP: loopback, Doors: doors})
	if err != nil {
		return err
	}
	defer server.Stop()
	conn, err := nats.Connect(loopback+":"+strconv.Itoa(server.Port()), nats.Token(doors.Key), nats.Timeout(time.Minute))
	if err != nil {
		return err
	}
	defer conn.Close()
	return use(conn)
}
