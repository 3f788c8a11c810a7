package hdc

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"github.com/phonefleet/phonefleet/adapters"
)

var (
	errConnecting = fmt.Errorf("%w: hdc is still connecting to it: try again shortly", adapters.ErrUnreachable)
	errGone       = fmt.Errorf("%w: hdc no longer has it connected: check its cable or network", adapters.ErrUnreachable)
	errLinkLost   = fmt.Errorf("%w: the link broke during the command: check the phone's cable, hub or network", adapters.ErrUnreachable)
)

// failures match a code where there is one, since the wording changes between versions.
var failures = []struct {
	message *regexp.Regexp
	sent    bool
	err     error
}{
	{regexp.MustCompile(`E000004|channel is being established`), false, errConnecting},
	{regexp.MustCompile(`E001005|Not match target|Device not found|need connect-key`), false, errGone},
	{regexp.MustCompile(`E00000[23]|(?i)unauthorized`), false,
		fmt.Errorf("%w: it has not accepted this computer: unlock it and allow debugging", adapters.ErrUnreachable)},
	{regexp.MustCompile(`E000001|version is too low`), false,
		fmt.Errorf("%w: this hdc is too old for the phone: upgrade it and restart its server", adapters.ErrOutOfService)},
	{regexp.MustCompile(`E002106|E001003|communicate with daemon|session is dead|communication abnormal`), true, errLinkLost},
}

// ErrRefused is a failure message of hdc's own that says nothing of the link.
var ErrRefused = errors.New("hdc refused the command")

var failMark = []byte("[Fail]")

// judge looks for hdc's own failure message, which shares the stream with the
// phone's output. It comes in place of that output, or ends it.
func judge(result Result) (Result, error) {
	output := bytes.TrimSpace(result.Output)
	alone := bytes.HasPrefix(output, failMark)
	if !alone {
		// A screen may show such words too, but never with a raw CRLF after them.
		lastLine := output[bytes.LastIndexByte(output, '\n')+1:]
		start := bytes.LastIndex(lastLine, failMark)
		if start < 0 || !bytes.HasSuffix(result.Output, []byte("\r\n")) {
			return result, nil
		}
		output = lastLine[start:]
	}
	message, _, _ := bytes.Cut(output, []byte("\n"))
	for _, failure := range failures {
		if failure.message.Match(message) {
			result.Sent = failure.sent || !alone
			return result, failure.err
		}
	}
	if alone {
		return result, fmt.Errorf("%w: %.200q", ErrRefused, bytes.TrimSpace(message))
	}
	return result, nil
}
