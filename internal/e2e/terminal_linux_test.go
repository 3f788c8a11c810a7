package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func openTerminal(t *testing.T) (keyboard, terminal *os.File) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		t.Skip("no pseudo-terminal: ", err)
	}
	t.Cleanup(func() { _ = keyboard.Close() })
	if err := unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0); err != nil {
		t.Fatal(err)
	}
	number := must(unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN))(t)
	terminal = must(os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0))(t)
	t.Cleanup(func() { _ = terminal.Close() })
	return keyboard, terminal
}

func TestTerminalAsksAndIgnoresWhatWasTypedAhead(t *testing.T) {
	t.Parallel()
	f, phones := startDev(t, 1)
	keyboard, terminal := openTerminal(t)
	var shown syncBuffer
	go func() { _, _ = io.Copy(&shown, keyboard) }()
	must(keyboard.WriteString("yes\n"))(t)

	submit := exec.CommandContext(t.Context(), filepath.Join(binDir, "fleetctl"), "submit", "--wait", f.payTask())
	submit.Env, submit.Stdin, submit.Stdout, submit.Stderr = f.env, terminal, terminal, terminal
	if err := submit.Start(); err != nil {
		t.Fatal(err)
	}
	shows := func(text string) { eventually(t, text, func() bool { return strings.Contains(shown.String(), text) }) }
	shows("[yes/no]")
	must(keyboard.WriteString("maybe\n"))(t)
	shows("answer approve or deny")
	wantPayments(t, phones[0], 0)
	must(keyboard.WriteString("y\n"))(t)
	if err := submit.Wait(); err != nil {
		t.Fatalf("%v: %s", err, &shown)
	}
	wantPayments(t, phones[0], 1)
	wantContains(t, shown.String(), "The screen: ")
}
