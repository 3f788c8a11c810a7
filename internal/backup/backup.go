// Package backup copies a fleet's stores into one file while it works, and back.
//
// The file is gzipped JSON Lines, and holds messages and no files of NATS. So it
// does not depend on the version of NATS, or on where that runs. It holds nothing
// of Temporal: a restore ends all open work, and timers are made from their records.
package backup

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/phonefleet/phonefleet/internal/datadir"
	"github.com/phonefleet/phonefleet/internal/rawstream"
)

// format is the version of the file.
const format = 1

// A Header begins a backup.
type Header struct {
	Format     int       `json:"format"`
	DataFormat int       `json:"data_format"`
	CreatedAt  time.Time `json:"created_at"`
	// KeyID tells which key sealed the secrets, and nothing about that key.
	KeyID string `json:"key_id"`
}

// A line has one field set. A stream's messages follow it, and only Keys may follow the End.
type line struct {
	Header  *Header                 `json:"phonefleet_backup,omitempty"`
	Stream  *jetstream.StreamConfig `json:"stream,omitempty"`
	Message *rawstream.Message      `json:"message,omitempty"`
	End     *end                    `json:"end,omitempty"`
	Keys    map[string][]byte       `json:"keys,omitempty"`
}

type end struct {
	Messages int    `json:"messages"`
	Error    string `json:"error,omitempty"`
}

// KeyID returns the Header.KeyID of a key.
func KeyID(secretsKey string) string {
	id := hmac.New(sha256.New, []byte(secretsKey))
	id.Write([]byte("backup"))
	return fmt.Sprintf("%.8x", id.Sum(nil))
}

// A record is written after what it refers to. So copying records first leaves no reference
// without its target, though the fleet goes on working. Other buckets follow these, and objects come last.
var copiedFirst = []string{"KV_runs", "KV_run-log", "KV_leases", "KV_tasks", "KV_flows", "KV_recordings", "KV_builds"}

// electionStream says which fleetd leads, and where the fleet runs. Neither holds after a restore.
const electionStream = "KV_fleetd"

func rank(stream string) int {
	if at := slices.Index(copiedFirst, stream); at >= 0 {
		return at
	}
	if strings.HasPrefix(stream, "OBJ_") {
		return len(copiedFirst) + 1
	}
	return len(copiedFirst)
}

func streamNames(ctx context.Context, js jetstream.JetStream) (names []string, _ error) {
	listed := js.StreamNames(ctx)
	for name := range listed.Name() {
		if name != electionStream {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) })
	return names, listed.Err()
}

// Write copies every stream. Nothing may be pruned meanwhile. A failure is noted in the output too, for whoever reads that.
func Write(ctx context.Context, js jetstream.JetStream, secretsKey string, to io.Writer) error {
	var ended end
	var failure error
	err := compressed(to, func(lines *json.Encoder) error {
		if err := lines.Encode(line{Header: &Header{Format: format, DataFormat: datadir.Format, CreatedAt: time.Now().UTC(), KeyID: KeyID(secretsKey)}}); err != nil {
			return err
		}
		if ended.Messages, failure = writeStreams(ctx, js, lines); failure != nil {
			ended.Error = failure.Error()
		}
		return lines.Encode(line{End: &ended})
	})
	return cmp.Or(failure, err)
}

// AddKeys appends the files of keys, by name, to a backup.
func AddKeys(to io.Writer, keys map[string][]byte) error {
	return compressed(to, func(lines *json.Encoder) error { return lines.Encode(line{Keys: keys}) })
}

func compressed(to io.Writer, write func(*json.Encoder) error) error {
	buffered := bufio.NewWriterSize(to, 64<<10)
	zipped, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed) // only the level could be wrong
	return cmp.Or(write(json.NewEncoder(zipped)), zipped.Close(), buffered.Flush())
}

func writeStreams(ctx context.Context, js jetstream.JetStream, lines *json.Encoder) (messages int, _ error) {
	names, err := streamNames(ctx, js)
	if err == nil {
		err = CheckFinished(ctx, js.Conn())
	}
	if err != nil {
		return 0, err
	}
	for _, name := range names {
		stream, err := js.Stream(ctx, name)
		if err == nil {
			err = lines.Encode(line{Stream: &stream.CachedInfo().Config})
		}
		if err == nil {
			err = rawstream.Read(ctx, stream, ">", func(message rawstream.Message) error {
				messages++
				return lines.Encode(line{Message: &message})
			})
		}
		if err != nil {
			return messages, fmt.Errorf("reading %s: %w", name, err)
		}
	}
	return messages, nil
}
