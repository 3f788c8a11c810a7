package shell_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/phonefleet/phonefleet/internal/seeded"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

var errCut = errors.New("cut")

func run(ctx context.Context, line string) (stdout, stderr string, status shell.Status, err error) {
	sh := shell.New(shell.NewFiles("/sdcard"), map[string]shell.Program{
		"cut-off": func(context.Context, *shell.Process) error { return errCut },
	})
	var out, errOut strings.Builder
	status, err = sh.Run(ctx, line, shell.Streams{Stdin: strings.NewReader(""), Stdout: &out, Stderr: &errOut})
	return out.String(), errOut.String(), status, err
}

func TestCommandLines(t *testing.T) {
	for _, tc := range []struct {
		line, stdout, stderr string
		status               shell.Status
	}{
		{line: `echo 'a  b' "c$(echo d)" \$e`, stdout: "a  b cd $e\n"},
		{line: "x=1; (x=2); echo $x `echo y` $((x+2))", stdout: "1 y 3\n"},
		{line: `false; echo $?; ! false && echo yes || echo no`, stdout: "1\nyes\n"},
		{line: `x=$(exit 4); echo $?`, stdout: "4\n"},
		{line: `false; rc=$?; true; exit $rc`, status: 1},
		{line: `sh -c 'exit 7'; echo $?; exit 9; echo never`, stdout: "7\n", status: 9},
		{line: `echo a >/sdcard/f; echo b >>/sdcard/f; cat </sdcard/f; rm /sdcard/*; ls /sdcard`, stdout: "a\nb\n"},
		{line: `{ echo a; nope; } 2>&1 >/dev/null | grep -c 'not found'`, stdout: "1\n"},
		{line: `printf '%s\n' a b c d | grep -v 'a\|x' | head -n 2 | tail -1`, stdout: "c\n"},
		{line: `for f in a b; do if [ $f = a ]; then echo 1; else echo 2; fi; done`, stdout: "1\n2\n"},
		{line: `i=0; while [ $i -lt 2 ]; do i=$((i+1)); done; echo $i`, stdout: "2\n"},
		{line: "cat <<END\nhello\nEND", stdout: "hello\n"},
		{line: `mkdir -p /sdcard/a/b; rm /sdcard/a`, stderr: "Is a directory", status: 1},
		{line: `rm -f /sdcard/none`},
		{line: `sleep 1000 & kill -INT $!; wait $!; echo $?`, stdout: "130\n"},
		{line: `(echo a; exit 3) & wait $!; echo $?`, stdout: "a\n3\n"},
		{line: `kill -9 $$; echo never`, status: 137},
		{line: `kill 1`, stderr: "No such process", status: 1},
		{line: `case a.png in *.jpg) echo 1;; x|*.png) echo 2;; *) echo 3;; esac`, stdout: "2\n"},
		{line: `printf 'a b c\nd\n' | while read -r x y; do echo "$y-$x"; done`, stdout: "b c-a\n-d\n"},
		{line: `echo hi | base64 >/sdcard/a; cp /sdcard/a /sdcard/b; mv /sdcard/b /sdcard/c; base64 -d /sdcard/c; ls /sdcard`, stdout: "hi\na\nc\n"},
		{line: `touch /sdcard/a; chmod 755 /sdcard/a; stat -c %s /sdcard/a; echo abc | wc -c; md5sum </sdcard/a`, stdout: "0\n4\nd41d8cd98f00b204e9800998ecf8427e  -\n"},
		{line: `cat /sdcard/none`, stderr: "cat: /sdcard/none: No such file or directory", status: 1},
		{line: `echo >/x`, stderr: "Read-only file system", status: 1},
		{line: `echo >/dev/tty`, stderr: "No such device", status: 1},
		{line: `curl`, stderr: "curl: inaccessible or not found", status: 127},
		{line: `echo 'open`, stderr: "syntax error", status: 1},
		{line: `while true; do :; done`, stderr: "too many commands", status: 1},
		{line: `x='sh -c "x=\"$x\"; $x"'; while true; do x=$x$x; done`, stderr: "too large", status: 1},
		{line: `echo {1..999999999}`, stderr: "too large", status: 1},
	} {
		stdout, stderr, status, err := run(t.Context(), tc.line)
		if err != nil || stdout != tc.stdout || status != tc.status || !strings.Contains(stderr, tc.stderr) || tc.stderr == "" && stderr != "" {
			t.Errorf("%s\ngot  %q, %q, status %d, %v\nwant %q, %q, status %d", tc.line, stdout, stderr, status, err, tc.stdout, tc.stderr, tc.status)
		}
	}
}

func TestTheHostIsOutOfReach(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "file")
	if err := os.WriteFile(file, []byte("hidden"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("ON_HOST", "hidden")
	for _, line := range []string{
		"cat FILE", "cat <FILE", "echo $(<FILE)", "ls DIR", "echo DIR/*", "[ -r FILE ] && echo hidden", "echo $ON_HOST",
		"rm -rf DIR", "echo x >FILE", "echo x >DIR/new", "/bin/cat FILE", "TMPDIR=DIR; cat <(echo x)",
	} {
		stdout, _, _, err := run(t.Context(), strings.NewReplacer("FILE", file, "DIR", dir).Replace(line))
		if err != nil || strings.Contains(stdout, "hidden") || strings.Contains(stdout, "file") {
			t.Errorf("%s gave %q, %v", line, stdout, err)
		}
	}
	entries, _ := os.ReadDir(dir)
	if data, err := os.ReadFile(file); err != nil || string(data) != "hidden" || len(entries) != 1 {
		t.Errorf("the host's files changed: %q, %v, %v", data, entries, err)
	}
}

func TestACutEndsTheWholeLine(t *testing.T) {
	for _, line := range []string{"cut-off; echo x", "cut-off || echo x", "echo $(cut-off)", "(cut-off) | echo x", "! sh -c cut-off; echo x"} {
		if stdout, _, _, err := run(t.Context(), line); !errors.Is(err, errCut) || stdout != "" {
			t.Errorf("%s gave %q, %v", line, stdout, err)
		}
	}
}

func TestQuotedTextIsNeverCode(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a '\"$()`\\\n;|&*?{},.~#%-中"))).Draw(t, "text")
		stdout, stderr, _, err := run(t.Context(), "printf %s '"+strings.ReplaceAll(text, "'", `'\''`)+"'")
		if stdout != text || err != nil {
			t.Fatalf("got %q, %q, %v", stdout, stderr, err)
		}
	})
}
