package harmony

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// copyingProgram is an hdc program for which every file on the phone holds "video".
var copyingProgram string

// TestMain writes the program first, as one written while another test forks may be too busy to run.
func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "harmony-test-")
	if err == nil {
		copyingProgram = filepath.Join(folder, "hdc")
		err = os.WriteFile(copyingProgram, []byte("#!/bin/sh\nfor last; do :; done; echo video >\"$last\"; echo 'FileTransfer finish'\n"), 0o700)
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	m.Run()
	_ = os.RemoveAll(folder)
}
