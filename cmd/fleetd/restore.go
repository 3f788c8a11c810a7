package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/internal/backup"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/cluster"
	"github.com/phonefleet/phonefleet/internal/connect"
	"github.com/phonefleet/phonefleet/internal/datadir"
	"github.com/phonefleet/phonefleet/internal/streams"
	"github.com/phonefleet/phonefleet/internal/wire"
)

func restoreCommand() *cobra.Command {
	var newKeys bool
	command := &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill a new data directory, or an empty external NATS, from a backup",
		Long: `Fill a new data directory, or an empty external NATS, from a backup.

Stop the old fleetd first. Tasks that were open in the backup fail, since they
may have gone on after it, and every phone's epoch is raised. The keys come
from the backup, else from --keys-dir, else from the data directory.`,
		Example: `  fleetd restore --data-dir /var/lib/phonefleet /mnt/backups/fleet-2026-01-31.gz`,
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			settings, err := cli.Settings(command, config.Defaults())
			if err != nil {
				return err
			}
			done, err := restore(command.Context(), settings, args[0], newKeys)
			if err != nil {
				return err
			}
			out := cli.PrinterOf(command)
			cli.Show(out, done, func(backup.Restored) {
				out.Line("Restored the fleet as of %s.", done.BackedUpAt.Local().Format(time.DateTime))
				out.Line("Tasks failed: %d, runs cancelled: %d, phones with a new epoch: %d", done.FailedTasks, done.CancelledRuns, done.Phones)
			})
			out.Note("Tokens and hosts that were revoked after the backup work again. Start fleetd, and revoke them anew.")
			return nil
		},
	}
	command.Flags().BoolVar(&newKeys, "new-keys", false, "go on without the fleet's keys; every secret must then be set again, and every host joined again")
	return command
}

// restore refuses all that it can before it writes anything.
func restore(ctx context.Context, settings config.Config, path string, newKeys bool) (done backup.Restored, err error) {
	clusters, err := cluster.Describe(settings)
	if err != nil {
		return done, cli.Usage(err)
	}
	file, err := os.Open(path)
	if err != nil {
		return done, cli.Usage(fmt.Errorf("%w; check the path", err))
	}
	defer func() { _ = file.Close() }()
	contents, err := backup.Check(file)
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		return done, cli.Usage(fmt.Errorf("%s: %w", path, err))
	}
	if err := checkUnused(settings.DataDir); err != nil {
		return done, cli.Usage(err)
	}
	present, err := datadir.ReadKeys(settings.DataDir)
	if err != nil {
		return done, cli.Usage(err)
	}
	keys, err := keysFor(contents, settings.KeysDir, present, newKeys)
	if err != nil {
		return done, cli.Usage(err)
	}
	dir, err := datadir.Open(settings.DataDir)
	if err != nil {
		return done, cli.Usage(err)
	}
	defer func() { _ = dir.Close() }()
	// A restore that is cut short leaves the keys right, and one that is refused leaves them alone.
	fill := func(conn *nats.Conn) (err error) {
		if err = backup.CheckEmpty(ctx, conn); err == nil {
			err = dir.SetKeys(keys, present)
		}
		if err == nil {
			done, err = backup.Restore(ctx, conn, file)
		}
		return err
	}
	if len(settings.NATSURL) > 0 {
		err = withExternalNATS(ctx, clusters, settings.NATSReplicas, fill)
	} else if err = checkRoom(dir.Path, contents.Bytes); err == nil {
		err = withOwnNATS(dir, fill)
	}
	if errors.Is(err, backup.ErrNotEmpty) {
		err = cli.Usage(fmt.Errorf("%w; restore into a new --data-dir, or with an external NATS into a new account", err))
	}
	return done, err
}

// checkUnused refuses a Temporal database, whose workflows are not those of the backup.
func checkUnused(path string) error {
	if err := datadir.Check(path); err != nil {
		return err
	}
	if _, err := os.Stat(datadir.TemporalPath(path)); err == nil {
		return fmt.Errorf("a restore replaces nothing, and %s already holds a fleet's data; move that directory aside, or choose another --data-dir", path)
	}
	return nil
}

func keysFor(contents backup.Contents, keysDir string, present map[string][]byte, newKeys bool) (keys map[string][]byte, err error) {
	switch keys = present; {
	case contents.Keys != nil:
		keys = contents.Keys
	case keysDir != "":
		keys, err = datadir.ReadKeys(keysDir)
	}
	if err == nil && !newKeys && backup.KeyID(datadir.SecretsKeyOf(keys)) != contents.KeyID {
		err = errors.New("the backup holds no keys, and the fleet's secrets.key is not here; give a directory with the fleet's keys as --keys-dir, or if they are lost, pass --new-keys")
	}
	return keys, err
}

func checkRoom(path string, needed int64) error {
	free, err := datadir.Free(path)
	if err == nil && free < needed {
		err = fmt.Errorf("the backup holds %s, and the disk of %s has %s free; free some space, or choose another --data-dir", wire.Megabytes(needed), path, wire.Megabytes(free))
	}
	return cli.Usage(err)
}

func withExternalNATS(ctx context.Context, clusters *cluster.External, replicas int, use func(*nats.Conn) error) error {
	conn, err := connect.DialNATS(ctx, func(context.Context) (wire.Backends, error) { return clusters.Own(wire.Backends{}), nil })
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := backup.CheckEmpty(ctx, conn); err != nil { // before Prepare changes a live fleet's replicas
		return err
	}
	if _, err := streams.Prepare(ctx, conn, replicas); err != nil {
		return err
	}
	return use(conn)
}
