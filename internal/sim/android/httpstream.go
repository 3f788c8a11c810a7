package android

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"sync"

	"github.com/phonefleet/phonefleet/internal/sim/adb"
)

const maxRequestBody = 1 << 20

// serveHTTP makes each stream one connection to a server that lasts as long as life.
func serveHTTP(life context.Context, handler http.Handler) adb.Service {
	return func(ctx context.Context, stream io.ReadWriteCloser) {
		near, far := net.Pipe()
		cut := func() { _ = near.Close() }
		defer context.AfterFunc(ctx, cut)()
		defer context.AfterFunc(life, cut)()
		var copying sync.WaitGroup
		copying.Go(func() {
			_, _ = io.Copy(near, stream)
			cut()
		})
		copying.Go(func() {
			_, _ = io.Copy(stream, near)
			_ = stream.Close()
		})
		listener := &oneConnection{conn: far, ended: make(chan struct{})}
		server := http.Server{Handler: http.MaxBytesHandler(handler, maxRequestBody), ConnState: listener.note}
		_ = server.Serve(listener) // It always fails, once the connection has ended.
		copying.Wait()
	}
}

// oneConnection is a listener that accepts once, and fails when that connection has ended.
type oneConnection struct {
	conn     net.Conn
	accepted bool
	ended    chan struct{}
}

func (l *oneConnection) note(_ net.Conn, state http.ConnState) {
	if state == http.StateClosed {
		close(l.ended)
	}
}

func (l *oneConnection) Accept() (net.Conn, error) {
	if !l.accepted {
		l.accepted = true
		return l.conn, nil
	}
	<-l.ended
	return nil, net.ErrClosed
}

func (l *oneConnection) Close() error   { return nil }
func (l *oneConnection) Addr() net.Addr { return l.conn.LocalAddr() }

// toJSON is for the package's own plain types, which always encode.
func toJSON[T any](value T) json.RawMessage {
	encoded, _ := json.Marshal(value)
	return encoded
}

func writeJSON(w http.ResponseWriter, status int, body json.RawMessage) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// dropConnection ends a request with no reply.
func dropConnection() { panic(http.ErrAbortHandler) }

// hangUntilGone reads the request first, since only then is a client's hang-up noticed.
func hangUntilGone(r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
	dropConnection()
}
