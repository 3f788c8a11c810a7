package hdc

import (
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

const failTransfer = "[Fail]Transfer Stop at:0/%d(Bytes), Reason: i/o error"

func (c client) failToOpen(name string, err error) {
	c.say(fmt.Sprintf("[Fail]Error opening file: %s, path:%s", strings.ToLower(err.Error()), name))
}

// takeFile makes no directory, as hdc makes none for a single file.
func (c client) takeFile(t target, header string) {
	number, names, _ := strings.Cut(header, "\n")
	base, name, _ := strings.Cut(names, "\n")
	size, err := strconv.Atoi(number)
	if err != nil || size < 0 || size > shell.MaxFileSize {
		c.failToOpen(name, shell.ErrNoSpace)
		return
	}
	var data []byte
	for len(data) < size {
		frame, err := c.Receive()
		if err != nil {
			return
		}
		data = append(data, frame...)
	}
	files := t.device.system.Files()
	if existing, _ := files.Stat(name); existing.IsDir() {
		name = path.Join(name, base)
	}
	if !t.session.alive() || t.device.system.Strikes(faultTransferStops) {
		c.say(fmt.Sprintf(failTransfer, size))
	} else if err := files.Write(name, data[:size], time.Now()); err != nil {
		c.failToOpen(name, err)
	} else {
		_ = c.Send([]byte(ReplyFile))
	}
}

func (c client) giveFile(t target, name string) {
	data, err := t.device.system.Files().Read(name)
	switch {
	case err != nil:
		c.failToOpen(name, err)
	case t.device.system.Strikes(faultTransferStops):
		c.say(fmt.Sprintf(failTransfer, len(data)))
	default:
		out := &frameWriter{conn: c.Conn}
		_, _ = fmt.Fprintf(out, "%s%d\n", ReplyFile, len(data))
		_, _ = out.Write(data)
	}
}
