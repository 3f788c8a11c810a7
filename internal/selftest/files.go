package selftest

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"os"

	"github.com/phonefleet/phonefleet/adapters"
)

// scratchFile lies in the directory that the shell may write on both platforms.
const scratchFile = "/data/local/tmp/phonefleet-selftest.bin"

func (b *bench) push(ctx context.Context) (string, error) {
	content := make([]byte, 100_000) // more than one packet, and every byte that a terminal would rewrite
	_, _ = rand.Read(content)
	file, err := os.CreateTemp("", "phonefleet-selftest-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	if err := b.Perform(ctx, adapters.Action{Kind: adapters.PushFile, Files: []string{file.Name()}, Text: scratchFile}); err != nil {
		return "", err
	}
	b.pushed = content
	if !b.can(adapters.CanPullFile) {
		return "", unseen("the file cannot be read back")
	}
	return b.pull(ctx)
}

func (b *bench) pull(ctx context.Context) (string, error) {
	if b.pushed == nil {
		return "", skipped("no file was pushed")
	}
	reader, err := ability[adapters.FileReader](b)
	if err != nil {
		return "", err
	}
	var pulled bytes.Buffer
	if err := reader.ReadFile(ctx, scratchFile, &pulled); err != nil {
		return "", err
	}
	return "100 kB came back unchanged", unless(bytes.Equal(pulled.Bytes(), b.pushed), "%d bytes were pushed, and %d other ones came back", len(b.pushed), pulled.Len())
}

func (b *bench) remove(ctx context.Context) (string, error) {
	if b.pushed == nil {
		return "", skipped("no file was pushed")
	}
	if err := b.Perform(ctx, adapters.Action{Kind: adapters.Remove, Text: scratchFile}); err != nil {
		return "", err
	}
	if !b.can(adapters.CanPullFile) {
		return "", unseen("the file cannot be read back")
	}
	_, err := b.pull(ctx)
	if errors.Is(err, adapters.ErrUnreachable) {
		return "", err
	}
	return "the file is gone", unless(err != nil, "the file is still there")
}
