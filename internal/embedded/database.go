package embedded

import (
	"fmt"
	"io/fs"
	"net/url"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/server/common/config"
	sqliteplugin "go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	temporalschema "go.temporal.io/server/schema"
	"go.temporal.io/server/schema/sqlite"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/phonefleet/phonefleet/internal/embedded/schema"
	"github.com/phonefleet/phonefleet/internal/task"
)

// historyRetention is how long the UI shows a finished task.
const historyRetention = 30 * 24 * time.Hour

// ErrOtherSchema means that another version of Phonefleet wrote the database.
var ErrOtherSchema = schema.ErrOtherVersion

func prepareDatabase(path string) (*config.SQL, error) {
	files, err := fs.Sub(temporalschema.Assets(), "sqlite/v3")
	if err == nil {
		err = schema.Ensure(path, schema.Release{Files: files, Version: sqlite.Version})
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	database := &config.SQL{
		PluginName:        sqliteplugin.PluginName,
		DatabaseName:      (&url.URL{Path: path}).EscapedPath(), // it becomes part of a file: URL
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
