package hostcall_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/nats-io/nats.go"
	"pgregory.net/rapid"

	"github.com/phonefleet/phonefleet/internal/hostcall"
	"github.com/phonefleet/phonefleet/internal/natstest"
	"github.com/phonefleet/phonefleet/internal/seeded"
)

// dialer has a confined host serve pipes.
func dialer(t testing.TB, serve func(context.Context, *hostcall.Pipe)) (dial func() *hostcall.Pipe, server *nats.Conn) {
	connectAs := natstest.StartWithHosts(t)
	server, host := connectAs(""), connectAs("rack")
	if err := errors.Join(hostcall.Listen(t.Context(), host, "test", "rack", serve), host.Flush()); err != nil {
		t.Fatal(err)
	}
	return func() *hostcall.Pipe {
		pipe, err := hostcall.Dial(t.Context(), server, "test", "rack")
		if err != nil {
			t.Fatal(err)
		}
		return pipe
	}, server
}

func TestAPipeDeliversAllThatWasWrittenBeforeItClosed(t *testing.T) {
	dial, _ := dialer(t, func(_ context.Context, pipe *hostcall.Pipe) {
		var size int64
		if binary.Read(pipe, binary.BigEndian, &size) == nil {
			_, _ = io.CopyN(pipe, pipe, size)
		}
	})
	seeded.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 4096, 64<<10 - 1, 64 << 10, 64<<10 + 1, 600 << 10}), 0, 6).Draw(t, "pieces")
		size := 0
		for _, piece := range pieces {
			size += piece
		}
		data, pipe := make([]byte, size), dial()
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		go func() {
			_ = binary.Write(pipe, binary.BigEndian, int64(size))
			rest := bytes.NewBuffer(data)
			for _, piece := range pieces {
				_, _ = pipe.Write(rest.Next(piece))
			}
		}()
		if echoed, err := io.ReadAll(pipe); err != nil || !bytes.Equal(echoed, data) {
			t.Fatalf("%d of %d bytes came back: %v", len(echoed), size, err)
		}
	})
}

func TestAPipeBreaksRatherThanSkipALostMessage(t *testing.T) {
	hostEnded := make(chan struct{})
	dial, server := dialer(t, func(ctx context.Context, pipe *hostcall.Pipe) {
		_, _ = pipe.Write([]byte("first"))
		<-ctx.Done()
		close(hostEnded)
	})
	tap, err := server.SubscribeSync(hostcall.Subject("test", "rack") + ".*.up")
	if err != nil {
		t.Fatal(err)
	}
	pipe := dial()
	first, err := tap.NextMsgWithContext(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	afterAHole := bytes.Clone(first.Data)
	binary.BigEndian.PutUint64(afterAHole[1:], 10)
	if err := server.Publish(first.Subject, afterAHole); err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(pipe); string(got) != "first" || !errors.Is(err, hostcall.ErrBroken) {
		t.Errorf("read %q, %v", got, err)
	}
	<-hostEnded
}

func BenchmarkPipe(b *testing.B) {
	dial, _ := dialer(b, func(_ context.Context, pipe *hostcall.Pipe) { _, _ = io.Copy(io.Discard, pipe) })
	pipe, data := dial(), make([]byte, 1<<20)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if _, err := pipe.Write(data); err != nil {
			b.Fatal(err)
		}
	}
}
