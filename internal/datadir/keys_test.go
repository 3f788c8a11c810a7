package datadir

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSharedKeysReplaceNoneUnasked(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	read := func(dir, name string) string {
		data, err := os.ReadFile(filepath.Join(dir, name))
		check(err)
		return string(data)
	}
	shared, other, data := t.TempDir(), t.TempDir(), filepath.Join(t.TempDir(), "data")
	if err := CopyKeys(shared, data, false); err == nil || !strings.Contains(err.Error(), "fleetd keys") {
		t.Errorf("an empty directory gives %v", err)
	}
	check(MakeKeys(shared))
	key := read(shared, keyFile)
	check(MakeKeys(shared))
	for _, name := range KeyFiles { // as an editor on Windows saves them
		check(writeFile(filepath.Join(shared, name), []byte("\ufeff"+strings.ReplaceAll(read(shared, name), "\n", "\r\n"))))
	}
	check(CopyKeys(shared, data, false))
	dir, err := Open(data)
	check(err)
	check(dir.PinToken("abc"))
	check(dir.Close())
	if check(CopyKeys(shared, data, false)); dir.SecretsKey != strings.TrimSpace(key) {
		t.Error("the data directory has another key than was first made")
	}

	check(MakeKeys(other))
	before := read(data, keyFile)
	if err := CopyKeys(other, data, false); err == nil || read(data, keyFile) != before {
		t.Errorf("other keys were taken unasked: %v", err)
	}
	if check(CopyKeys(other, data, true)); read(data, keyFile) != read(other, keyFile) || read(data, keyFile+".replaced") != before {
		t.Error("the key was not replaced, or the old one not kept")
	}
}
