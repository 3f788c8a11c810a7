package taskfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestUploadedSuiteReadsAsOnDisk(t *testing.T) {
	t.Chdir("../../examples")
	sent := Uploads{}
	if err := fs.WalkDir(os.DirFS("."), "shop", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			sent[path], err = os.ReadFile(path)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	want, err := LoadSuite([]string{"shop/suite.yaml"})
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	if got, err := sent.LoadSuite("shop/suite.yaml"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestUploadsNeverReadTheDisk(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for name, content := range map[string]string{
		"task.yaml": "goal: Press Home", "rows.csv": "a\n1\n", "app.apk": "PK",
		"flow.json": `{"start_node_id": "a", "nodes": {"a": {"type": "ACTION_GLOBAL_KEY", "params": {"key": "home"}}}}`,
	} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for content, want := range map[string]string{
		"cases: [task.yaml]": "not sent",
		"cases: ['*.json']":  "matches no",
		"cases: ['" + filepath.Join(dir, "*.yaml") + "']": "matches no",
		"flow: " + filepath.Join(dir, "flow.json"):        "not sent",
		"goal: Press Home\nsetup: flow.json":              "not sent",
		"goal: Type ${a}\nrows: rows.csv":                 "not sent",
		"goal: Press Home\ninstall: app.apk":              "build push",
		`{"start_node_id": "a", "nodes": {"a": {"type": "ACTION_CALL_FLOW", "params": {"flow": "flow.json"}}}}`: "not sent",
	} {
		if _, err := (Uploads{"sent.yaml": []byte(content)}).LoadSuite("sent.yaml"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
}
