package storage

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"zombiezen.com/go/sqlite"
	"zombiezen.com/go/sqlite/sqlitex"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
)

func sql(query string, more ...string) string {
	return fmt.Sprintf(`ACTION_SQLITE_QUERY {"database": "${d}/t.db", "query": %q%s}`, query, strings.Join(append([]string{""}, more...), ", "))
}

func rows(text string) string { return fmt.Sprintf(`{"sql_result": %q, "sql_error": null}`, text) }

func TestVariablesStayValuesInSQL(t *testing.T) {
	onBoth(t, func(t *testing.T, p phone) {
		p.Inputs["s"], p.Inputs["n"], p.Inputs["table"] = flow.String("x'); DROP TABLE t; --"), flow.Int(-2), flow.String("t")
		p.refuses(sql("SELECT 1"), "set create")
		p.Nodes(
			sql("CREATE TABLE t (a, b DATETIME)", `"create": true`),
			sql("INSERT INTO t VALUES (${s}, ?), ('<${s}>', 5-${n}), (?, \"word\"); -- ${s} '", `"args": "[\"2024-01-02 03:04:05\", \"${s}\"]"`),
		).Want(`{"sql_result": "OK", "sql_rows": 3, "sql_error": null}`)
		p.Nodes(sql(` select * from "${table}"`)).
			Want(rows(`[{"a":"x'); DROP TABLE t; --","b":"2024-01-02 03:04:05"},{"a":"<x'); DROP TABLE t; -->","b":7},{"a":"${s}","b":"word"}]`))
		p.Nodes(sql("SELECT a FROM t", `"limit": 2`)).Want(`{"sql_rows": 2}`)
		if !strings.Contains(p.content("t.db"), "<x'); DROP TABLE t; -->") {
			t.Error("the phone's file lacks the row")
		}
		p.refuses(sql("SELECT * FROM ${table}"), "always a value")
		p.refuses(sql("SELECT ?"), "1 parameters")
	})
}

func TestADatabaseKeepsWhatOnlyItsLogHeld(t *testing.T) {
	p, local := newPhone(t, adapters.Android), filepath.Join(t.TempDir(), "t.db")
	app := must(sqlite.OpenConn(local))
	defer func() { _ = app.Close() }()
	must(0, sqlitex.ExecuteScript(app, "CREATE TABLE t (a); INSERT INTO t VALUES ('logged');", nil))
	main, log := string(must(os.ReadFile(local))), string(must(os.ReadFile(local+"-wal")))
	p.put("t.db", main, 0)
	p.put("t.db-wal", log, 0)

	p.Nodes(sql("SELECT a FROM t")).Want(rows(`[{"a":"logged"}]`))
	p.has("t.db", main)
	p.has("t.db-wal", log)
	p.Nodes(sql("INSERT INTO t VALUES (1.5)"), sql("VACUUM;"), sql("SELECT a FROM t")).Want(rows(`[{"a":"logged"},{"a":1.5}]`))
	p.has("t.db-wal", absent)
}

func TestSQLStaysInItsFileAndWithinBounds(t *testing.T) {
	p, folder := newPhone(t, adapters.Android), t.TempDir()
	p.Inputs["host"] = flow.String(filepath.Join(folder, "out.db"))
	p.Nodes(sql("CREATE TABLE t (a)", `"create": true`))
	before := p.content("t.db")
	for query, reason := range map[string]string{
		"ATTACH '${host}' AS x": "may not attach", "ATTACH ${host} AS x": "may not attach", "VACUUM INTO '${host}'": "may not attach",
		"PRAGMA temp_store_directory = '" + folder + "'": "may not attach", "PRAGMA max_page_count = 99999999": "may not attach",
		"SELECT load_extension('${host}')": "not authorized", "SELECT zeroblob(9000000)": "too big", "DROP TABLE t; SELECT 1": "several statements", "; ": "empty",
		"SELECT hex(zeroblob(1000000)) FROM json_each('[1,2,3,4,5]')": "8 MiB",
	} {
		p.refuses(sql(query), reason)
	}
	endless := sql("SELECT n FROM (WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n+1 FROM c) SELECT n FROM c) WHERE n < 2", `"node_timeout_ms": 300`)
	p.Nodes(endless).Want(`{"run_errors": 1, "sql_success": false}`)
	if p.has("t.db", before); len(must(os.ReadDir(folder))) > 0 {
		t.Error("a query wrote to the host's disk")
	}
	p.put("t.db", strings.Repeat("no database ", 100), 0)
	p.refuses(sql("DELETE FROM t"), "not a database")
}
