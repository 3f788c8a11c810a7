package embedded

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/server/common/config"
	sqliteplugin "go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/schema"
	"go.temporal.io/server/schema/sqlite"
	"google.golang.org/protobuf/types/known/durationpb"
	_ "modernc.org/sqlite" // the driver that the server uses too

	"github.com/phonefleet/phonefleet/internal/task"
)

// historyRetention is how long the UI shows a finished task.
const historyRetention = 30 * 24 * time.Hour

// ErrOtherSchema means that another version of Phonefleet wrote the database.
var ErrOtherSchema = errors.New("the data directory was written by another version of Phonefleet")

func prepareDatabase(path string) (*config.SQL, error) {
	name := (&url.URL{Path: path}).EscapedPath() // it becomes part of a file: URL
	if err := ensureSchema(name); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	database := &config.SQL{
		PluginName:        sqliteplugin.PluginName,
		DatabaseName:      name,
		ConnectAttributes: map[string]string{"mode": "rw", "journal_mode": "wal", "synchronous": "2"},
		MaxConns:          1, // with more, writers fail with "database is locked"
	}
	namespace, err := sqlite.NewNamespaceConfig(clusterName, task.Namespace, false, map[string]enums.IndexedValueType{
		task.PhoneAttribute:  enums.INDEXED_VALUE_TYPE_KEYWORD,
		task.RunAttribute:    enums.INDEXED_VALUE_TYPE_KEYWORD,
		task.StatusAttribute: enums.INDEXED_VALUE_TYPE_KEYWORD,
	})
	if err != nil {
		return nil, err
	}
	namespace.Detail.Config.Retention = durationpb.New(historyRetention)
	return database, sqlite.CreateNamespaces(database, namespace)
}

// ensureSchema creates the schema in one transaction, so that a crash leaves
// none of it. Temporal records no version for SQLite and would start on any
// file, so the version is recorded and checked here.
func ensureSchema(name string) (err error) {
	db, err := sql.Open("sqlite", "file:"+name)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()

	if _, err := tx.Exec(`CREATE TABLE IF NOT EXISTS phonefleet_schema (temporal TEXT NOT NULL, visibility TEXT NOT NULL)`); err != nil {
		return err
	}
	var temporal, visibility string
	switch err := tx.QueryRow(`SELECT temporal, visibility FROM phonefleet_schema`).Scan(&temporal, &visibility); {
	case errors.Is(err, sql.ErrNoRows):
		if err := createSchema(tx); err != nil {
			return err
		}
	case err != nil:
		return err
	case temporal != sqlite.Version || visibility != sqlite.VisibilityVersion:
		return fmt.Errorf("%w (schema %s and %s, not %s and %s); upgrade fleetd, or choose another --data-dir",
			ErrOtherSchema, temporal, visibility, sqlite.Version, sqlite.VisibilityVersion)
	}
	return tx.Commit()
}

func createSchema(tx *sql.Tx) error {
	for _, part := range []string{"temporal", "visibility"} {
		statements, err := fs.ReadFile(schema.Assets(), "sqlite/v3/"+part+"/schema.sql")
		if err != nil {
			return err
		}
		if _, err := tx.Exec(string(statements)); err != nil {
			return fmt.Errorf("creating the %s schema: %w", part, err)
		}
	}
	_, err := tx.Exec(`INSERT INTO phonefleet_schema VALUES (?, ?)`, sqlite.Version, sqlite.VisibilityVersion)
	return err
}
