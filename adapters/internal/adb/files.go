package adb

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/electricbubble/gadb"

	"github.com/phonefleet/phonefleet/adapters"
)

const (
	// transferFactor is how many command timeouts a transfer or an install may take.
	transferFactor = 20
	maxSyncChunk   = 64 << 10
	maxSyncPath    = 1000
)

// ErrFileRefused means that the phone would not read or write a file.
var ErrFileRefused = errors.New("the phone refused the file")

// TransferTimeout is the time limit of work that grows with the size of a file.
func (t *Transport) TransferTimeout() time.Duration { return transferFactor * t.client.Timeout }

// Pull copies a file of at most limit bytes from the phone.
func (t *Transport) Pull(ctx context.Context, path string, into io.Writer, limit int64) error {
	file := &limitedWriter{into: into, room: limit}
	_, err := t.transfer(ctx, Cmd("pull", path), func(phone gadb.Device) error { return phone.Pull(path, file) })
	if file.err != nil {
		return fmt.Errorf("pull: %w", file.err)
	}
	return err
}

// Push copies a file to the phone. The content must be able to seek only
// because gadb loses the last bytes of readers that are not files or buffers.
func (t *Transport) Push(ctx context.Context, content io.ReadSeeker, path string) (Result, error) {
	return t.transfer(ctx, Cmd("push", path), func(phone gadb.Device) error { return phone.Push(content, path, time.Now()) })
}

func (t *Transport) transfer(ctx context.Context, command Command, call func(gadb.Device) error) (Result, error) {
	return t.run(ctx, "sync", command.Within(t.TransferTimeout()), func(ctx context.Context) (Result, error) {
		if len(command.args[0]) > maxSyncPath {
			return Result{}, fmt.Errorf("%w: a path of over %d bytes", adapters.ErrUnsupported, maxSyncPath)
		}
		s, err := t.openSync(ctx)
		if err != nil {
			return Result{}, err
		}
		defer s.release()
		opened := make(chan *socket, 1)
		opened <- s
		close(opened)
		err = withGadb(ctx, func(_ context.Context, caller net.Conn) { relaySync(caller, opened) }, func(server gadb.Client) error {
			phones, err := server.DeviceList()
			if err != nil {
				return err
			}
			return call(phones[0])
		})
		if err == nil {
			return Result{Sent: true}, nil
		}
		if _, reason, refused := strings.Cut(err.Error(), "(fail): "); refused {
			return Result{Sent: true}, fmt.Errorf("%w (%.200q): check its path, and the phone's free storage", ErrFileRefused, reason)
		}
		return Result{Sent: true}, unreachable(ctx, err)
	})
}

// openSync allows the phone only a command's time to open the service.
func (t *Transport) openSync(ctx context.Context) (*socket, error) {
	s, err := t.connect(ctx)
	if err != nil {
		return nil, unreachable(ctx, err)
	}
	_ = s.SetDeadline(time.Now().Add(t.client.Timeout))
	if err := s.request("sync:"); err != nil {
		s.release()
		return nil, t.explainUnopened(ctx, err)
	}
	_ = s.SetDeadline(time.Time{})
	return s, nil
}

// relaySync plays a server with one phone, whose sync service is already open.
// That lets gadb, which knows only plain and unique serials, reach any phone.
func relaySync(caller net.Conn, opened <-chan *socket) {
	const onlyPhone = "phone device product:p model:m\n"
	for {
		service, err := readBlock(caller)
		if err != nil {
			return
		}
		_, _ = io.WriteString(caller, "OKAY")
		switch service {
		case "host:devices-l":
			_, _ = fmt.Fprintf(caller, "%04x%s", len(onlyPhone), onlyPhone)
		case "sync:":
			if phone := <-opened; phone != nil {
				splice(caller, phone, func() { copySyncReplies(caller, phone) })
			}
			return
		}
	}
}

// copySyncReplies stops at a length beyond the protocol's, which gadb would allocate.
func copySyncReplies(to io.Writer, from io.Reader) {
	for {
		var header [8]byte
		if _, err := io.ReadFull(from, header[:]); err != nil {
			return
		}
		size := binary.LittleEndian.Uint32(header[4:])
		if size > maxSyncChunk {
			return
		}
		_, _ = to.Write(header[:])
		if _, err := io.CopyN(to, from, int64(size)); err != nil {
			return
		}
	}
}

// A limitedWriter keeps its error, which is the host's and not the phone's.
type limitedWriter struct {
	into          io.Writer
	room, written int64
	err           error
}

func (w *limitedWriter) Write(data []byte) (n int, err error) {
	if w.written += int64(len(data)); w.written > w.room {
		w.err = fmt.Errorf("%w: a file of over %d MiB", adapters.ErrUnsupported, w.room>>20)
	} else {
		n, w.err = w.into.Write(data)
	}
	return n, w.err
}
