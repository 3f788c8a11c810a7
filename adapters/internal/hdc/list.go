package hdc

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// An Entry is one row of the server's list.
type Entry struct {
	Key       string // the USB serial, or IP:PORT
	Transport string // such as "USB" or "TCP"
	State     string
}

// The states that call for different handling. Servers also list "Ready" and "Unknown".
const (
	Connected    = "Connected"
	Offline      = "Offline"
	Unauthorized = "Unauthorized"
)

// List returns every phone that the server knows, each once.
func (c Client) List(ctx context.Context) ([]Entry, error) {
	reply, err := c.query(ctx, "list targets -v")
	if err != nil {
		return nil, err
	}
	entries, ok := parseList(reply)
	if !ok {
		return nil, fmt.Errorf("the hdc server at %s lists its phones as %.200q: restart it with \"hdc kill -r\"", c.Address, strings.TrimSpace(reply))
	}
	return entries, nil
}

// parseList is not ok unless the reply has rows or says that there are none.
func parseList(reply string) (entries []Entry, ok bool) {
	places := map[string]int{}
	for line := range strings.Lines(reply) {
		columns := strings.FieldsFunc(strings.TrimSpace(line), func(r rune) bool { return r == '\t' })
		if len(columns) < 2 || strings.HasPrefix(columns[0], "[Fail]") {
			ok = ok || strings.Contains(line, "[Empty]")
			continue
		}
		ok = true
		entry := Entry{Key: columns[0], State: columns[1]}
		if len(columns) > 2 {
			entry.Transport, entry.State = columns[1], columns[2]
		}
		place, repeated := places[entry.Key]
		switch {
		case entry.Transport == "UART" && entry.State == "Ready":
			// The server lists each of the host's serial ports like this.
		case !repeated:
			places[entry.Key] = len(entries)
			entries = append(entries, entry)
		case entry.State == Connected:
			entries[place] = entry
		}
	}
	return entries, ok
}

func isConnected(entries []Entry, key string) bool {
	return slices.ContainsFunc(entries, func(entry Entry) bool { return entry.Key == key && entry.State == Connected })
}

// Connect has the server dial a phone at IP:PORT.
func (c Client) Connect(ctx context.Context, address string) error {
	reply, err := c.query(ctx, "tconn "+address)
	if err != nil || strings.Contains(reply, "Connect OK") || strings.Contains(reply, "Target is connected") {
		return err
	}
	return fmt.Errorf("hdc says %.200q", strings.TrimSpace(reply))
}
