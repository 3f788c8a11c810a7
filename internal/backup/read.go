package backup

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/phonefleet/phonefleet/internal/datadir"
)

// maxLine fits the largest message that NATS can be set to take, in base64.
const maxLine = 96 << 20

var errNoBackup = errors.New("it is not a Phonefleet backup; give a file that `fleetd backup` wrote")

// Contents say what a whole backup holds.
type Contents struct {
	Header
	Messages int
	// Bytes are those of the messages.
	Bytes int64
	// Keys are nil unless AddKeys added them.
	Keys map[string][]byte
}

// Check reads a backup to its end, and refuses one that is damaged, cut short or too new.
func Check(from io.Reader) (Contents, error) {
	return read(from, func(line) error { return nil })
}

func read(from io.Reader, visit func(line) error) (found Contents, _ error) {
	unzipped, err := gzip.NewReader(from)
	if errors.Is(err, gzip.ErrHeader) || errors.Is(err, io.EOF) {
		return found, errNoBackup
	} else if err != nil {
		return found, damaged(err)
	}
	lines := bufio.NewScanner(unzipped)
	lines.Buffer(nil, maxLine)
	var ended *end
	for lines.Scan() {
		var next line
		err := json.Unmarshal(lines.Bytes(), &next)
		switch first := found.Format == 0; {
		case err != nil && lines.Err() != nil:
			return found, damaged(lines.Err())
		case first && (err != nil || next.Header == nil):
			return found, errNoBackup
		case err != nil:
			return found, damaged(err)
		case first:
			if found.Header = *next.Header; found.Format > format || found.DataFormat > datadir.Format {
				return found, fmt.Errorf("a newer Phonefleet wrote it (formats %d and %d, and this one reads up to %d and %d); upgrade fleetd",
					found.Format, found.DataFormat, format, datadir.Format)
			}
		case next.Keys != nil:
			found.Keys = next.Keys
		case ended != nil:
			return found, damaged(errors.New("more follows its end"))
		case next.End != nil:
			ended = next.End
		case next.Message != nil:
			found.Messages, found.Bytes = found.Messages+1, found.Bytes+int64(len(next.Message.Data))
		}
		if err := visit(next); err != nil {
			return found, err
		}
	}
	switch {
	case lines.Err() != nil:
		return found, damaged(lines.Err())
	case ended != nil && ended.Error != "":
		return found, fmt.Errorf("fleetd could not finish it (%s); make another", ended.Error)
	case ended == nil || ended.Messages != found.Messages:
		return found, damaged(io.ErrUnexpectedEOF)
	default:
		return found, nil
	}
}

func damaged(cause error) error {
	return fmt.Errorf("it is damaged or cut short (%w); copy it again, or use another backup", cause)
}
