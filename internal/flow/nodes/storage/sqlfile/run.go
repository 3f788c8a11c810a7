// Package sqlfile runs one statement of a flow's on one SQLite file, and lets it reach no other.
package sqlfile

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	// Unlike database/sql, this gives an authorizer, an interrupt between rows, and dates as they are stored.
	"zombiezen.com/go/sqlite"
	"zombiezen.com/go/sqlite/sqlitex"

	"github.com/phonefleet/phonefleet/internal/flow"
)

// MaxBytes bounds a database.
const MaxBytes = 256 << 20

const (
	maxStatementBytes = 1 << 20
	maxValueBytes     = 4 << 20 // Android reads no row above 2 MiB
	maxColumns        = 500
	maxResultBytes    = 8 << 20
	maxDuration       = 10 * time.Second
)

// pragmas are those that concern only the file's own content.
var pragmas = []string{
	"application_id", "auto_vacuum", "foreign_key_check", "foreign_key_list", "foreign_keys", "freelist_count", "index_info", "index_list", "index_xinfo",
	"integrity_check", "journal_mode", "optimize", "page_count", "quick_check", "table_info", "table_list", "table_xinfo", "user_version", "wal_checkpoint",
	"data_version", // full-text tables ask for this and the next
	"page_size",
}

// A Result is what a statement gave.
type Result struct {
	Text  string // a SELECT's rows as JSON, else OK
	Count int    // of the rows given, or changed
}

// Run runs a statement, and gives at most limit rows. It leaves the file whole in itself, with any write-ahead log folded in.
func Run(ctx context.Context, file string, s Statement, limit int) (result Result, err error) {
	ctx, cancel := context.WithTimeout(ctx, maxDuration)
	defer cancel()
	conn, err := sqlite.OpenConn(file, sqlite.OpenReadWrite|sqlite.OpenCreate)
	if err != nil {
		return result, err
	}
	conn.SetInterrupt(ctx.Done())
	if err = confine(conn, s); err == nil {
		result, err = execute(conn, s, limit)
	}
	if err == nil {
		err = sqlitex.ExecuteTransient(conn, "PRAGMA wal_checkpoint(TRUNCATE)", nil)
	}
	return result, errors.Join(explain(err), conn.Close())
}

func explain(err error) error {
	switch code := sqlite.ErrCode(err).ToPrimary(); {
	case err == nil:
	case code == sqlite.ResultInterrupt:
		return fmt.Errorf("the query was stopped, as it may run for %s and within the node's timeout: simplify it", maxDuration)
	case code == sqlite.ResultAuth, strings.Contains(err.Error(), "too many attached"):
		return errors.New("a query may not attach or write other files, or change how SQLite runs: leave that out")
	case code == sqlite.ResultFull:
		return fmt.Errorf("a database may hold %d MiB: store less", MaxBytes>>20)
	case strings.Contains(err.Error(), `near "?`):
		return fmt.Errorf(`%w; a variable is always a value, so write a name as "${name}"`, err)
	}
	return err
}

func confine(conn *sqlite.Conn, s Statement) error {
	conn.Limit(sqlite.LimitLength, maxValueBytes)
	conn.Limit(sqlite.LimitColumn, maxColumns)
	conn.Limit(sqlite.LimitVDBEOp, 250_000)
	// VACUUM attaches a nameless database of its own.
	if !strings.EqualFold(strings.TrimRight(s.text(), "; \n"), "vacuum") {
		conn.Limit(sqlite.LimitAttached, 0)
	}
	pageSize := 0
	err := sqlitex.ExecuteTransient(conn, "PRAGMA page_size", &sqlitex.ExecOptions{ResultFunc: func(row *sqlite.Stmt) error { pageSize = row.ColumnInt(0); return nil }})
	if err != nil {
		return err
	}
	for _, setting := range []string{fmt.Sprint("max_page_count=", MaxBytes/pageSize), "trusted_schema=OFF", "cell_size_check=ON", "synchronous=OFF"} {
		if err := sqlitex.ExecuteTransient(conn, "PRAGMA "+setting, nil); err != nil {
			return err
		}
	}
	return errors.Join(conn.SetDefensive(true), conn.SetAuthorizer(sqlite.AuthorizeFunc(func(action sqlite.Action) sqlite.AuthResult {
		if action.Type() == sqlite.OpAttach && action.File() != "" ||
			action.Type() == sqlite.OpPragma && !slices.Contains(pragmas, strings.ToLower(action.Pragma())) {
			return sqlite.AuthResultDeny
		}
		return sqlite.AuthResultOK
	})))
}

func execute(conn *sqlite.Conn, s Statement, limit int) (result Result, err error) {
	stmt, trailing, err := conn.PrepareTransient(strings.TrimLeft(s.text(), "; \t\r\n"))
	for err != nil && s.requote(err) {
		stmt, trailing, err = conn.PrepareTransient(strings.TrimLeft(s.text(), "; \t\r\n"))
	}
	if err != nil {
		return result, err
	}
	defer func() { _ = stmt.Finalize() }()
	if text := s.text(); strings.Trim(text[len(text)-trailing:], "; \t\r\n") != "" {
		return result, errors.New("the query holds several statements: give each a node of its own")
	}
	for i, value := range s.values {
		bind(stmt, i+1, value)
	}
	selects, rows, size := s.IsSelect(), flow.List(), 0
	for len(rows.Items) < limit {
		if more, err := stmt.Step(); err != nil {
			return result, err
		} else if !more {
			break
		}
		if !selects {
			continue
		}
		row := flow.Map()
		for i := range stmt.ColumnCount() {
			field := flow.Field{Name: stmt.ColumnName(i), Value: column(stmt, i)}
			if size += len(field.Name) + len(field.Value.Str) + 8; size > maxResultBytes {
				return result, fmt.Errorf("the rows hold more than %d MiB: select less, or lower limit", maxResultBytes>>20)
			}
			row.Fields = append(row.Fields, field)
		}
		rows.Items = append(rows.Items, row)
	}
	if !selects {
		return Result{"OK", conn.Changes()}, nil
	}
	text, err := rows.MarshalJSON()
	return Result{string(text), len(rows.Items)}, err
}

func bind(stmt *sqlite.Stmt, at int, value flow.Value) {
	switch value.Kind {
	case flow.NullKind:
		stmt.BindNull(at)
	case flow.IntKind:
		stmt.BindInt64(at, value.Int)
	case flow.DoubleKind:
		stmt.BindFloat(at, value.Double)
	case flow.BoolKind:
		stmt.BindBool(at, value.Bool)
	default:
		stmt.BindText(at, value.Text())
	}
}

func column(stmt *sqlite.Stmt, at int) flow.Value {
	switch stmt.ColumnType(at) {
	case sqlite.TypeNull:
		return flow.Value{}
	case sqlite.TypeInteger:
		return flow.Int(stmt.ColumnInt64(at))
	case sqlite.TypeFloat:
		return flow.Double(stmt.ColumnFloat(at))
	case sqlite.TypeBlob:
		blob := make([]byte, stmt.ColumnLen(at))
		stmt.ColumnBytes(at, blob)
		return flow.String(base64.StdEncoding.EncodeToString(blob))
	}
	return flow.String(stmt.ColumnText(at))
}
