package schema

import (
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// shipped returns the real schema of the Temporal server in go.mod, in a form that a test can change.
func shipped(t *testing.T) (Release, fstest.MapFS) {
	t.Helper()
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "go.temporal.io/server").Output()
	if err != nil || len(module) < 2 {
		t.Fatalf("finding Temporal's source: %v; run `go mod download`", err)
	}
	source, files := os.DirFS(filepath.Join(strings.TrimSpace(string(module)), "schema/sqlite/v3")), fstest.MapFS{}
	if err := fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = &fstest.MapFile{}
			files[name].Data, err = fs.ReadFile(source, name)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	steps, err := Release{Files: files, Version: "999.0"}.stepsAfter("0.0")
	if err != nil {
		t.Fatal(err)
	}
	return Release{Files: files, Version: steps[len(steps)-1].Version}, files
}

// query runs statements, and returns the text that the last one selects.
func query(t *testing.T, path, statements string) (text string) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	if err := db.QueryRow(statements).Scan(&text); err != nil {
		t.Fatalf("%s: %v", statements, err)
	}
	return text
}

func created(t *testing.T, release Release) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "temporal.db")
	if err := Ensure(path, release); err != nil {
		t.Fatal(err)
	}
	query(t, path, `INSERT INTO shards VALUES (7, 1, 'kept', 'Proto3');
		INSERT INTO executions_visibility (namespace_id, run_id, start_time, execution_time, workflow_id, workflow_type_name, status, encoding, search_attributes)
		VALUES ('n', 'r', '2026-01-02 03:04:05+00:00', '2026-01-02 03:04:05+00:00', 'task-1', 'Task', 1, 'Proto3', '{"Keyword01": "sim-01", "Text01": "blue mug"}');
		SELECT ''`)
	return path
}

const version = `SELECT temporal FROM phonefleet_schema`

func TestTemporalsOwnStepsUpgradeAnOldDatabase(t *testing.T) {
	release, _ := shipped(t)
	release.Version = "0.11" // what the statements below undo
	path := created(t, release)
	query(t, path, `DROP TABLE current_chasm_executions; DROP TABLE tasks_v2; DROP TABLE task_queues_v2; DROP TABLE chasm_node_maps;
		ALTER TABLE current_executions DROP COLUMN data; ALTER TABLE current_executions DROP COLUMN data_encoding;
		UPDATE phonefleet_schema SET temporal = '0.6'; SELECT ''`)
	for range 2 {
		if err := Ensure(path, release); err != nil {
			t.Fatal(err)
		}
	}
	if got := query(t, path, `SELECT temporal || (SELECT data FROM shards) || (SELECT count(*) FROM tasks_v2) FROM phonefleet_schema`); got != "0.11kept0" {
		t.Errorf("after the upgrade: %s", got)
	}
	if got := query(t, path+".before-upgrade", version); got != "0.6" {
		t.Errorf("the copy has schema %s", got)
	}
}

func TestAChangedVisibilitySchemaKeepsWhatSearchesFind(t *testing.T) {
	release, files := shipped(t)
	path := created(t, release)
	visibility := files["visibility/schema.sql"]
	visibility.Data = []byte(strings.Replace(string(visibility.Data), "  run_id ", `  added INT NOT NULL DEFAULT 5,
		Computed TEXT GENERATED ALWAYS AS (JSON_EXTRACT(search_attributes, '$.Keyword01')) STORED, run_id `, 1))
	if err := Ensure(path, release); err != nil {
		t.Fatal(err)
	}
	if got, want := query(t, path, `SELECT concat_ws(' ', workflow_id, start_time, added, Computed) FROM executions_visibility
		WHERE rowid IN (SELECT rowid FROM executions_visibility_fts_text('mug'))`), "task-1 2026-01-02 03:04:05+00:00 5 sim-01"; got != want {
		t.Errorf("found %q, want %q", got, want)
	}
}

func TestADatabaseThatCannotBeUsedStaysAsItWas(t *testing.T) {
	for name, c := range map[string]struct{ version, step, words string }{
		"a newer database":    {"0.2", "", "upgrade fleetd"},
		"a step that fails":   {"9.0", "DELETE FROM shards; ALTER TABLE missing ADD COLUMN x INT", "missing"},
		"a step that is weak": {"9.0", "DELETE FROM shards", "no step adds later.x"},
	} {
		t.Run(name, func(t *testing.T) {
			release, files := shipped(t)
			path := created(t, release)
			files["temporal/schema.sql"].Data = append(files["temporal/schema.sql"].Data, "\nCREATE TABLE later (x INT);"...)
			files["temporal/versioned/v9.0/manifest.json"] = &fstest.MapFile{Data: []byte(`{"CurrVersion": "9.0", "SchemaUpdateCqlFiles": ["step.sql"]}`)}
			files["temporal/versioned/v9.0/step.sql"] = &fstest.MapFile{Data: []byte(c.step)}
			if err := Ensure(path, Release{Files: files, Version: c.version}); !errors.Is(err, ErrOtherVersion) || !strings.Contains(err.Error(), c.words) {
				t.Errorf("got %v, want a refusal with %q", err, c.words)
			}
			if got := query(t, path, version) + query(t, path, `SELECT data FROM shards`); got != release.Version+"kept" {
				t.Errorf("the database is now %s", got)
			}
		})
	}
}
