// Package hand carries a person's requests from fleetd to a phone's host.
// fleetd decides who may ask; the host fences each request by its lease.
package hand

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/hostcall"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	// WorkTime is how long one request may work on a phone.
	WorkTime = time.Minute
	// answerTime ends before a client of the API gives up.
	answerTime = WorkTime + 20*time.Second
	maxMessage = 64 << 20
	kind       = "hand"
)

// Op says what a Request wants.
type Op string

// The kinds of Request.
const (
	Glance      Op = "glance" // a screenshot, with no lease: Call names only the phone and its holder
	Screen      Op = "screen"
	Screenshot  Op = "screenshot"
	Node        Op = "node"
	Shell       Op = "shell"
	ADBFeatures Op = "adb_features"
	ADBService  Op = "adb_service" // after the Reply, the stream is the service's
)

// A Request is never stored, so what a person types may travel in it.
type Request struct {
	task.Call
	Op Op `json:"op"`
	// By names the token, for the task's log.
	By string `json:"by,omitempty"`
	// Text is a Node's flow or a Shell's line.
	Text      string            `json:"text,omitempty"`
	Service   []byte            `json:"service,omitempty"`
	Variables map[string]string `json:"variables,omitempty"`
	// Key makes a repeat of the request act no second time.
	Key string `json:"key,omitempty"`
}

// Seal returns a digest from which nobody without the Key can guess at data.
func (r Request) Seal(data []byte) string {
	mac := hmac.New(sha256.New, []byte(r.Key))
	mac.Write(data)
	return hex.EncodeToString(mac.Sum(nil)[:16])
}

// Branch names the request in the journal.
func (r Request) Branch() string {
	return "hand-" + r.Seal(fmt.Appendf(nil, "%q %q", r.Text, r.Variables))
}

// A Reply holds what its Op gives, or an Error.
type Reply struct {
	Error string `json:"error,omitempty"`
	// Ended says that the Error is the end of the lease.
	Ended bool `json:"ended,omitempty"`

	Screen   adapters.Screen      `json:"screen,omitzero"`
	Image    []byte               `json:"image,omitempty"`
	Shell    adapters.ShellResult `json:"shell,omitzero"`
	Features []string             `json:"features,omitempty"`
	// A Node that is unfinished gives neither a Result nor an Ask.
	Result    *task.Result               `json:"result,omitempty"`
	Ask       *task.AskInput             `json:"ask,omitempty"`
	Message   string                     `json:"message,omitempty"`
	Variables map[string]json.RawMessage `json:"variables,omitempty"`
}

// ErrEnded means that the phone is no longer in the caller's hands.
var ErrEnded = errors.New("the lease has ended")

// Ask sends a request to the phone's host, and returns its reply.
func Ask(ctx context.Context, conn *nats.Conn, request Request) (Reply, error) {
	stream, reply, err := Open(ctx, conn, request)
	if err == nil {
		_ = stream.Close()
	}
	return reply, err
}

// Open is Ask for a reply that a stream follows. The stream is closed when ctx ends.
func Open(ctx context.Context, conn *nats.Conn, request Request) (_ io.ReadWriteCloser, reply Reply, err error) {
	pipe, err := hostcall.Dial(ctx, conn, kind, request.Lease.Host)
	if err != nil {
		return nil, reply, fmt.Errorf("host %s does not answer (%w); see `fleetctl devices`", request.Lease.Host, err)
	}
	late := time.AfterFunc(answerTime, func() { _ = pipe.Close() })
	if err = write(pipe, request); err == nil {
		reply, err = read[Reply](pipe)
	}
	switch {
	case !late.Stop():
		err = fmt.Errorf("host %s gave no answer within %s", request.Lease.Host, answerTime)
	case err != nil:
		err = fmt.Errorf("host %s stopped answering (%w)", request.Lease.Host, err)
	case reply.Ended:
		err = ErrEnded
	case reply.Error != "":
		err = errors.New(reply.Error)
	default:
		return pipe, reply, nil
	}
	_ = pipe.Close()
	return nil, reply, err
}

// Serve answers requests until ctx ends. A stream that answer returns is joined to the caller's, and then closed.
func Serve(ctx context.Context, conn *nats.Conn, host string, answer func(context.Context, Request) (Reply, io.ReadWriteCloser, error)) error {
	return hostcall.Listen(ctx, conn, kind, host, func(asking context.Context, pipe *hostcall.Pipe) {
		request, err := read[Request](pipe)
		if err != nil {
			return
		}
		reply, stream, err := answer(asking, request)
		if err != nil {
			reply = Reply{Error: err.Error(), Ended: errors.Is(err, ErrEnded)}
		}
		if err := write(pipe, reply); stream != nil && err == nil {
			Join(pipe, stream)
		} else if stream != nil {
			_ = stream.Close()
		}
	})
}

// Join copies both ways until one stream ends, and closes both. The adb protocol has no half-closed streams.
func Join(a, b io.ReadWriteCloser) {
	ended := make(chan struct{}, 2)
	pour := func(into, from io.ReadWriteCloser) {
		// A failed write must not cut off what that side said last, which the other pour is still reading.
		_, _ = io.Copy(lenient{into}, from)
		ended <- struct{}{}
	}
	go pour(a, b)
	go pour(b, a)
	<-ended
	_, _ = a.Close(), b.Close()
	<-ended
}

type lenient struct{ io.Writer }

func (l lenient) Write(data []byte) (int, error) {
	_, _ = l.Writer.Write(data)
	return len(data), nil
}

func write[T Request | Reply](w io.Writer, message T) error {
	data, err := json.Marshal(message)
	if err == nil {
		_, err = w.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...))
	}
	return err
}

func read[T Request | Reply](r io.Reader) (message T, err error) {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return message, err
	}
	if size > maxMessage {
		return message, fmt.Errorf("a message is larger than %d MiB", maxMessage>>20)
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(r, data); err != nil {
		return message, err
	}
	err = json.Unmarshal(data, &message)
	return message, err
}
