package adapters

import "context"

// An Exchange is one command that was sent to a phone, and its raw output.
type Exchange struct {
	Command string
	Output  []byte
	Err     error
}

type transcriptKey struct{}

// WithTranscript returns a context under which a Device hands every Exchange
// to note, possibly from several goroutines. Commands hold typed text, so it is for diagnosis only.
func WithTranscript(ctx context.Context, note func(Exchange)) context.Context {
	return context.WithValue(ctx, transcriptKey{}, note)
}

// Transcribe is how a Device honours WithTranscript.
func Transcribe(ctx context.Context, exchange Exchange) {
	if note, ok := ctx.Value(transcriptKey{}).(func(Exchange)); ok {
		note(exchange)
	}
}
