// Package schema creates and upgrades the embedded Temporal's SQLite database.
// Temporal records no version for SQLite, and would start on any file and fail
// later. The package stands apart so that its tests need not link the server.
package schema

import (
	"cmp"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"

	_ "modernc.org/sqlite" // the driver that the server uses too
)

// ErrOtherVersion means that this release cannot use the database.
var ErrOtherVersion = errors.New("the data directory was written by another version of Phonefleet")

// A Release is the schema that one version of the Temporal server needs.
type Release struct {
	// Files is Temporal's directory schema/sqlite/v3.
	Files   fs.FS
	Version string
}

// A stamp says which schema a database has. Temporal changes that of
// visibility without raising its number, so its digest stands in for one.
type stamp struct{ temporal, visibility string }

// Ensure creates or upgrades the database in one transaction, so that a crash
// leaves it as it was. Before an upgrade it makes a copy, PATH.before-upgrade.
func Ensure(path string, release Release) (err error) {
	visibility, err := fs.ReadFile(release.Files, "visibility/schema.sql")
	if err != nil {
		return err
	}
	wanted := stamp{release.Version, fmt.Sprintf("%.8x", sha256.Sum256(visibility))}
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: path}).EscapedPath())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	found, err := readStamp(db)
	switch {
	case err != nil || found == wanted:
		return err
	case found == stamp{}:
		return change(db, wanted, release.create)
	case compareVersions(found.temporal, wanted.temporal) > 0:
		return fmt.Errorf("%w (schema %s, and this one knows up to %s); upgrade fleetd, restore a backup, or choose another --data-dir",
			ErrOtherVersion, found.temporal, wanted.temporal)
	}
	spare := path + ".before-upgrade"
	if err := copyTo(db, spare); err != nil {
		return fmt.Errorf("copying the database before its upgrade: %w; free as much disk space as it takes up", err)
	}
	if err := change(db, wanted, func(tx *sql.Tx) error { return release.upgrade(tx, found, wanted) }); err != nil {
		return fmt.Errorf("%w, and could not be upgraded from schema %s to %s: %w. It is unchanged; start the earlier fleetd again, and please report this",
			ErrOtherVersion, found.temporal, wanted.temporal, err)
	}
	slog.Info("upgraded Temporal's database", "from", found.temporal, "to", wanted.temporal, "copy", spare)
	return nil
}

// readStamp returns zero for a new database.
func readStamp(db *sql.DB) (found stamp, err error) {
	if _, err := db.Exec(`CREATE TABLE IF NOT EXISTS phonefleet_schema (temporal TEXT NOT NULL, visibility TEXT NOT NULL)`); err != nil {
		return found, err
	}
	err = db.QueryRow(`SELECT temporal, visibility FROM phonefleet_schema`).Scan(&found.temporal, &found.visibility)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return found, err
}

func change(db *sql.DB, to stamp, apply func(*sql.Tx) error) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := apply(tx); err != nil {
		return err
	}
	if _, err := tx.Exec(`DELETE FROM phonefleet_schema; INSERT INTO phonefleet_schema VALUES (?, ?)`, to.temporal, to.visibility); err != nil {
		return err
	}
	return tx.Commit()
}

func copyTo(db *sql.DB, path string) error {
	draft := path + ".new"
	defer func() { _ = os.Remove(draft) }()
	if err := os.WriteFile(draft, nil, 0o600); err != nil { // SQLite takes an empty file, and keeps its mode
		return err
	}
	if _, err := db.Exec(`VACUUM INTO ?`, draft); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func (r Release) create(tx *sql.Tx) error {
	if err := r.run(tx, "temporal/schema.sql"); err != nil {
		return err
	}
	return r.run(tx, "visibility/schema.sql")
}

func (r Release) run(tx *sql.Tx, file string) error {
	statements, err := fs.ReadFile(r.Files, file)
	if err == nil {
		_, err = tx.Exec(string(statements))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// compareVersions orders versions such as 0.9 and 0.10.
func compareVersions(a, b string) int {
	var majorA, minorA, majorB, minorB int
	_, _ = fmt.Sscanf(a, "%d.%d", &majorA, &minorA)
	_, _ = fmt.Sscanf(b, "%d.%d", &majorB, &minorB)
	return cmp.Or(cmp.Compare(majorA, majorB), cmp.Compare(minorA, minorB))
}
