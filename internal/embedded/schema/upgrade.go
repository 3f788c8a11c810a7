package schema

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A step is a manifest of Temporal's.
type step struct {
	Version string   `json:"CurrVersion"`
	Files   []string `json:"SchemaUpdateCqlFiles"`
	folder  string
}

func (r Release) upgrade(tx *sql.Tx, from, to stamp) error {
	steps, err := r.stepsAfter(from.temporal)
	if err != nil {
		return err
	}
	for _, next := range steps {
		for _, file := range next.Files {
			if err := r.run(tx, path.Join(next.folder, file)); err != nil {
				return err
			}
		}
	}
	if from.visibility != to.visibility {
		if err := r.rebuildVisibility(tx); err != nil {
			return err
		}
	}
	return r.verify(tx)
}

func (r Release) stepsAfter(version string) (steps []step, _ error) {
	manifests, err := fs.Glob(r.Files, "temporal/versioned/*/manifest.json")
	for _, manifest := range manifests {
		found := step{folder: path.Dir(manifest)}
		data, err := fs.ReadFile(r.Files, manifest)
		if err == nil {
			err = json.Unmarshal(data, &found)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", manifest, err)
		}
		if compareVersions(found.Version, version) > 0 && compareVersions(found.Version, r.Version) <= 0 {
			steps = append(steps, found)
		}
	}
	slices.SortFunc(steps, func(a, b step) int { return compareVersions(a.Version, b.Version) })
	return steps, err
}

// rebuildVisibility makes the tables that searches use anew, since Temporal ships no steps for them.
// All but a few of their columns are computed, and triggers fill the text indexes.
func (r Release) rebuildVisibility(tx *sql.Tx) error {
	const plainColumns = `SELECT '"' || name || '"' FROM pragma_table_info('executions_visibility')`
	before, err := texts(tx, plainColumns)
	if err != nil {
		return err
	}
	indexes, err := texts(tx, `SELECT 'DROP TABLE "' || name || '";' FROM pragma_table_list WHERE type = 'virtual' AND name GLOB 'executions_visibility*'`)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(`CREATE TABLE phonefleet_carried AS SELECT ` + strings.Join(before, ",") + ` FROM executions_visibility;
		DROP TABLE executions_visibility;` + strings.Join(indexes, "")); err != nil {
		return err
	}
	if err := r.run(tx, "visibility/schema.sql"); err != nil {
		return err
	}
	after, err := texts(tx, plainColumns)
	if err != nil {
		return err
	}
	common := strings.Join(slices.DeleteFunc(after, func(column string) bool { return !slices.Contains(before, column) }), ",")
	_, err = tx.Exec(`INSERT INTO executions_visibility (` + common + `) SELECT ` + common + ` FROM phonefleet_carried; DROP TABLE phonefleet_carried`)
	return err
}

// verify fails unless the database has every column of a new one. Temporal does not use the steps itself, so they may fall short.
func (r Release) verify(tx *sql.Tx) (err error) {
	const columns = `SELECT t.name || '.' || c.name FROM sqlite_schema t, pragma_table_xinfo(t.name) c WHERE t.type = 'table'`
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	fresh, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = fresh.Rollback() }()
	if err := r.create(fresh); err != nil {
		return err
	}
	wanted, err := texts(fresh, columns)
	if err != nil {
		return err
	}
	found, err := texts(tx, columns)
	if missing := slices.DeleteFunc(wanted, func(column string) bool { return slices.Contains(found, column) }); err == nil && len(missing) > 0 {
		return fmt.Errorf("no step adds %.200s", strings.Join(missing, ", "))
	}
	return err
}

func texts(tx *sql.Tx, query string) (found []string, _ error) {
	rows, err := tx.Query(query)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var text string
		if err := rows.Scan(&text); err != nil {
			return nil, err
		}
		found = append(found, text)
	}
	return found, rows.Err()
}
