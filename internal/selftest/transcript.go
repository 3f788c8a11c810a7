package selftest

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/task"
)

// maxRawBytes stops a babbling phone from filling the store. Later commands are listed without their output.
const maxRawBytes = 64 << 20

// A transcript is a zip file with each command's output, byte for byte, in a file of its own.
type transcript struct {
	mu       sync.Mutex
	buffer   bytes.Buffer
	archive  *zip.Writer // nil once finished
	commands strings.Builder
	count    int
	rawBytes int
	err      error
}

func newTranscript() *transcript {
	t := &transcript{}
	t.archive = zip.NewWriter(&t.buffer)
	return t
}

func (t *transcript) under(trial string) func(adapters.Exchange) {
	return func(exchange adapters.Exchange) {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.archive == nil {
			return
		}
		t.count++
		name := fmt.Sprintf("output/%03d-%s", t.count, trial)
		fmt.Fprintf(&t.commands, "%s\t%q\t%d bytes\terror: %v\n", name, exchange.Command, len(exchange.Output), exchange.Err)
		if t.rawBytes += len(exchange.Output); t.rawBytes <= maxRawBytes {
			t.addLocked(name, exchange.Output)
		}
	}
}

func (t *transcript) addLocked(name string, content []byte) {
	file, err := t.archive.Create(name)
	if err == nil {
		_, err = file.Write(content)
	}
	t.err = errors.Join(t.err, err)
}

func (t *transcript) finish(info adapters.Info, trials []task.Trial) ([]byte, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	results, err := json.MarshalIndent(struct {
		Phone  adapters.Info `json:"phone"`
		Trials []task.Trial  `json:"trials"`
	}{info, trials}, "", "  ")
	t.addLocked("results.json", results)
	t.addLocked("commands.txt", []byte(t.commands.String()))
	err = errors.Join(t.err, err, t.archive.Close())
	t.archive = nil
	return t.buffer.Bytes(), err
}
