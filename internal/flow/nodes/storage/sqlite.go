package storage

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/storage/phonefiles"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/storage/sqlfile"
)

var sqliteType = flow.Type{
	Name: "ACTION_SQLITE_QUERY", Category: category, Summary: "Runs one SQL statement, for up to 10 s, on a database of up to 256 MiB on the phone.",
	Params: []flow.Param{
		{Name: "database", Required: true, Doc: "The file."},
		{Name: "query", Required: true, Doc: `A variable is always a value, bare or inside single quotes. Write a table's or column's name as "${name}".`},
		{Name: "args", Kind: flow.JSONParam, Literal: true, Doc: "A JSON array, with a value for each ? of the query."},
		{Name: "limit", Kind: flow.NumberParam, Default: "500", Doc: "The most rows to give, from 1 to 5000."},
		{Name: "create", Kind: flow.BoolParam, Default: "false", Doc: "Create the database if there is none."},
	},
	Result:  flow.Output{Name: "sql_result", Kind: flow.StringKind, Doc: "The rows as JSON objects, with blobs in Base64, if the query begins with SELECT. Else OK."},
	Outputs: []flow.Output{{Name: "sql_rows", Kind: flow.IntKind, Doc: "How many rows it gave or changed."}},
	Success: "sql_success", Error: "sql_error", Dangerous: flow.Always,
	Android: onAndroid("The host pulls the database with its log, and pushes it back if it changed, so first stop an app that has it open."), HarmonyOS: onHarmony,
	Run: func(ctx context.Context, v *flow.Visit) error { return v.Report(runQuery(ctx, v)) },
}

func runQuery(ctx context.Context, v *flow.Visit) (err error) {
	args, template := v.Param("args"), ""
	if text := strings.TrimSpace(args.Str); !args.IsNull() && args.Kind != flow.ListKind && (text != "" || args.Kind != flow.StringKind) {
		if json.Unmarshal([]byte(text), &args) != nil || args.Kind != flow.ListKind {
			return errors.New(`args is no JSON array: write it like ["a", 1]`)
		}
	}
	if v.Has("query") {
		template = v.Param("query").Text()
	}
	q := query{database: pathParam(v, "database"), creates: v.Bool("create"), limit: max(1, min(v.Int("limit"), 5000))}
	if q.statement, err = sqlfile.Compose(template, args.Items, v.InterpolateWith); err != nil {
		return err
	}
	var result sqlfile.Result
	if q.statement.IsSelect() && !q.creates {
		result, err = read(ctx, v, q.run)
	} else {
		result, err = change(ctx, v, fmt.Sprintf("Run %.80q on %.200s", template, q.database), q.run)
	}
	if err == nil {
		v.SetResult(flow.String(result.Text))
		v.Set("sql_rows", flow.Int(result.Count))
	}
	return err
}

type query struct {
	database  string
	creates   bool
	limit     int
	statement sqlfile.Statement
}

// databaseParts are the endings of a database's files. Its latest changes may be only in the second.
var databaseParts = [...]string{"", "-wal", "-journal", "-shm"}

type database [len(databaseParts)]phonefiles.Entry

func (q query) find(ctx context.Context, disk *phonefiles.Disk) (parts database, err error) {
	parts[0], err = disk.Find(ctx, q.database, phonefiles.Write)
	if err == nil && parts[0].Kind != phonefiles.File && (parts[0].Kind != phonefiles.Absent || !q.creates) {
		err = fmt.Errorf("the phone has no database %s: check the path, or set create", parts[0].Path)
	}
	for i := 1; err == nil && i < len(parts); i++ {
		parts[i], err = disk.Beside(ctx, parts[0], databaseParts[i])
	}
	return parts, err
}

func (q query) run(ctx context.Context, disk *phonefiles.Disk) (result sqlfile.Result, err error) {
	parts, err := q.find(ctx, disk)
	if err != nil {
		return result, err
	}
	folder, err := os.MkdirTemp("", "phonefleet-flow-")
	if err != nil {
		return result, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	local := filepath.Join(folder, "database")
	for i, part := range parts[:len(parts)-1] { // SQLite rebuilds the last
		if part.Kind == phonefiles.File {
			if err := pullTo(ctx, disk, part, local+databaseParts[i]); err != nil {
				return result, err
			}
		}
	}
	before := digest(local)
	if result, err = sqlfile.Run(ctx, local, q.statement, q.limit); err != nil {
		return result, err
	}
	if parts[0].Kind == phonefiles.File && (q.statement.IsSelect() || before != "" && before == digest(local)) {
		return result, nil
	}
	if now, err := q.find(ctx, disk); err != nil {
		return result, err
	} else if now != parts {
		return result, fmt.Errorf("something else wrote to %s meanwhile, so it was left alone: stop the app that uses it", parts[0].Path)
	}
	changed, err := os.Open(local)
	if err != nil {
		return result, err
	}
	defer func() { _ = changed.Close() }()
	return result, disk.Put(ctx, parts[0], changed, parts[1:]...)
}

func pullTo(ctx context.Context, disk *phonefiles.Disk, from phonefiles.Entry, to string) error {
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	return errors.Join(disk.Pull(ctx, from, file, sqlfile.MaxBytes), file.Close())
}

// digest is empty for a file that cannot be read.
func digest(name string) string {
	file, err := os.Open(name)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return string(sum.Sum(nil))
}
