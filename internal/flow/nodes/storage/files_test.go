package storage

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/sha256"
	"fmt"
	"io"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/sim/hdctest"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A phone's tests work in dir, which flows know as ${d}.
type phone struct {
	*flowtest.Bench
	t   *testing.T
	dir string
}

func newPhone(t *testing.T, platform adapters.Platform) phone {
	hdc, dir := "", "/sdcard/Download/it's $qa"
	if platform == adapters.HarmonyOS {
		hdc, dir = hdctest.CLI(t), "/data/local/tmp/qa/it's $qa"
	}
	p := phone{flowtest.On(t, platform, hdc, Types), t, dir}
	p.Inputs["d"] = flow.String(dir)
	return p
}

func onBoth(t *testing.T, test func(*testing.T, phone)) {
	for _, platform := range []adapters.Platform{adapters.Android, adapters.HarmonyOS} {
		t.Run(string(platform), func(t *testing.T) { test(t, newPhone(t, platform)) })
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (p phone) put(name, content string, age time.Duration) {
	name = path.Join(p.dir, name)
	must(0, p.Phone.Files().MakeDirs(path.Dir(name)))
	must(0, p.Phone.Files().Write(name, []byte(content), time.Now().Add(-age)))
}

const absent = "(absent)"

func (p phone) content(name string) string {
	content, err := p.Phone.Files().Read(path.Join(p.dir, name))
	if err != nil {
		return absent
	}
	return string(content)
}

func (p phone) has(name, want string) {
	p.t.Helper()
	if got := p.content(name); got != want {
		p.t.Errorf("%s holds %.80q, want %.80q", name, got, want)
	}
}

// refuses runs a node that must report false, for a reason.
func (p phone) refuses(node, reason string) {
	p.t.Helper()
	run := p.Nodes(node)
	kind := p.Types[strings.Fields(node)[0]]
	if got := run.Variables[kind.Error].Str; run.Variables[kind.Success].Bool || !strings.Contains(got, reason) {
		p.t.Errorf("%s reports %q, want false with %q", node, got, reason)
	}
}

// meddled is a phone whose shell is intercepted.
type meddled struct {
	adapters.Device
	adapters.FileReader
	shell func(line string, run func() (adapters.ShellResult, error)) (adapters.ShellResult, error)
}

func (m meddled) Shell(ctx context.Context, line string, _ time.Duration) (adapters.ShellResult, error) {
	return m.shell(line, func() (adapters.ShellResult, error) { return flow.RunShell(ctx, m.Device, line) })
}

func (p phone) meddle(shell func(string, func() (adapters.ShellResult, error)) (adapters.ShellResult, error)) {
	p.Device = meddled{p.Device, p.Device.(adapters.FileReader), shell}
	p.Direct.Device = p.Device
}

func (p phone) answer(prefix string, result adapters.ShellResult) {
	p.meddle(func(line string, run func() (adapters.ShellResult, error)) (adapters.ShellResult, error) {
		if strings.HasPrefix(line, prefix) {
			return result, nil
		}
		return run()
	})
}

func file(params string) string { return "ACTION_FILE_OPERATION {" + params + "}" }

func TestFileOperations(t *testing.T) {
	onBoth(t, func(_ *testing.T, p phone) {
		p.Nodes(
			file(`"action": "write", "path": "${d}/a/-记录.txt", "content": "one; $(x)\n", "output_var": "unused"`),
			file(`"action": "write", "path": "${d}/a/-记录.txt", "content": "two", "append": true`),
			file(`"action": "read", "path": "${d}/a/-记录.txt", "output_var": "text"`),
		).Want(`{"text": "one; $(x)\ntwo", "file_result": "one; $(x)\ntwo", "unused": null, "file_success": true, "file_error": null}`)
		p.has("a/-记录.txt", "one; $(x)\ntwo")

		p.put("a/z old", "old", time.Hour)
		p.put("a/sub/empty", "", 0)
		p.Nodes(file(`"action": "list", "path": "${d}/a"`)).Want(`{"file_list": ["[D] sub", "[F] -记录.txt", "[F] z old"], "file_count": 3}`)
		p.Nodes(file(`"action": "exists", "path": "${d}/a/sub/empty"`)).Want(`{"file_result": true, "file_is_file": true, "file_is_directory": false}`)
		p.Nodes(file(`"action": "exists", "path": "${d}/no/such"`)).Want(`{"file_exists": false, "file_success": true}`)

		p.Nodes(file(`"action": "copy", "path": "${d}/a/z old", "dest": "${d}/b/c"`), file(`"action": "copy", "path": "${d}/a", "dest": "${d}/e"`)).
			Want(fmt.Sprintf(`{"file_copied_from": "%[1]s/a/-记录.txt", "file_result": "%[1]s/e/-记录.txt"}`, p.dir))
		p.has("b/c", "old")
		p.has("e/-记录.txt", "one; $(x)\ntwo")
		p.has("e/z old", absent)

		p.refuses(file(`"action": "read", "path": "${d}/none"`), "no file")
		p.refuses(file(`"action": "write", "path": "${d}/a"`), "not a file")
		p.refuses(file(`"action": "delete", "path": "${d}/none"`), "has no")
		p.refuses(file(`"action": "delete", "path": "${d}/a"`), "recursive")
		p.has("a/z old", "old")
		p.Nodes(file(`"action": "delete", "path": "${d}/a", "recursive": true`)).Want(`{"file_result": true}`)
		p.has("a/z old", absent)
	})
}

func TestALargeDirectoryIsListedWhole(t *testing.T) {
	p := newPhone(t, adapters.Android)
	for i := range 300 {
		p.put(fmt.Sprintf("IMG_%04d.jpg", i), "", 0)
	}
	p.Nodes(file(`"action": "list", "path": "${d}"`)).Want(`{"file_count": 300}`)
}

func TestPathRules(t *testing.T) {
	p := newPhone(t, adapters.Android)
	p.put("kept", "kept", 0)
	for name, reason := range map[string]string{
		"/data/local/tmp/x": "outside", "/sdcard/../data/local/tmp/x": "outside", "/sdcardx/y": "outside", "/storage/emulated/obb/x": "outside", "x": "full path",
		"/sdcard/android/DATA/com.x/y": "other apps", "/storage/emulated/0/Android/o\u200bbb/y": "other apps", "/sdcard": "protected", "/storage/1A2B-3C4D/": "protected",
	} {
		p.refuses(file(`"action": "write", "path": "`+name+`"`), reason)
	}
	p.refuses(file(`"action": "delete", "path": "/sdcard/Download", "recursive": true`), "protected")
	p.has("kept", "kept")

	p.answer("readlink -f /sdcard/link", adapters.ShellResult{Stdout: "/proc/sys/kernel/random/boot_id\n"})
	p.refuses(file(`"action": "read", "path": "/sdcard/link"`), "outside")
}

func TestPhonesThatLackCommands(t *testing.T) {
	lacking := adapters.ShellResult{Stdout: "sh: inaccessible or not found\n", ExitCode: 127}
	onBoth(t, func(_ *testing.T, p phone) {
		p.put("a", "old", 0)
		p.answer("mv", lacking)
		p.refuses(file(`"action": "write", "path": "${d}/a", "content": "new"`), "lacks the command mv")
		p.has("a", "old")
		p.Nodes(file(`"action": "list", "path": "${d}"`)).Want(`{"file_count": 1}`)

		if p.answer("readlink", lacking); p.Platform == adapters.HarmonyOS {
			p.refuses(file(`"action": "read", "path": "${d}/a"`), "lacks the command readlink")
			return
		}
		p.Nodes(file(`"action": "read", "path": "${d}/a"`)).Want(`{"file_result": "old"}`)
		p.answer("stat", lacking)
		p.refuses(file(`"action": "exists", "path": "${d}/a"`), "lacks the command stat")
	})
}

func TestAnUnansweredAppendEndsTheRun(t *testing.T) {
	p := newPhone(t, adapters.Android)
	p.put("a", "1", 0)
	p.meddle(func(line string, run func() (adapters.ShellResult, error)) (adapters.ShellResult, error) {
		if result, err := run(); !strings.HasPrefix(line, "cat") {
			return result, err
		}
		return adapters.ShellResult{}, adapters.ErrUnreachable
	})
	run := p.Flow(flowtest.Chain(file(`"action": "write", "path": "${d}/a", "content": "2", "append": true`)))
	if failure, ok := run.Halt.(*task.Failure); !ok || failure.Category != task.OutcomeUnknown { //nolint:errorlint // It is not wrapped.
		t.Errorf("the run ended with %v", run.Halt)
	}
	p.has("a", "12")
}

func TestCryptoUsesHabitatsLayout(t *testing.T) {
	onBoth(t, func(t *testing.T, p phone) {
		p.put("a", "plain", 0)
		p.Nodes(`ACTION_CRYPTO {"path": "${d}/a", "password": "口令"}`).Want(fmt.Sprintf(`{"crypto_result": "%s/a.enc"}`, p.dir))
		sealed := []byte(p.content("a.enc"))
		gcm := must(cipher.NewGCM(must(aes.NewCipher(must(pbkdf2.Key(sha256.New, "口令", sealed[:16], 100000, 32))))))
		if plain, err := gcm.Open(nil, sealed[16:28], sealed[28:], nil); string(plain) != "plain" {
			t.Errorf("it opens to %q, %v", plain, err)
		}
		p.put("a", "changed", 0)
		p.refuses(`ACTION_CRYPTO {"action": "decrypt", "path": "${d}/a.enc", "password": "wrong"}`, "password is wrong")
		p.refuses(`ACTION_CRYPTO {"path": "${d}/a", "output_path": "${d}/./a", "password": "x"}`, "would replace")
		p.refuses(`ACTION_CRYPTO {"path": "${d}/a", "password": "`+task.SecretMask("key")+`"}`, "secret input")
		p.has("a", "changed")
		p.Nodes(`ACTION_CRYPTO {"action": "decrypt", "path": "${d}/a.enc", "password": "口令"}`)
		p.has("a", "plain")
	})
}

func TestZipAndUnzip(t *testing.T) {
	onBoth(t, func(t *testing.T, p phone) {
		p.put("logs/a", "first", 0)
		p.put("logs/深/b", "second", 0)
		p.Nodes(`ACTION_ZIP {"source": "${d}/logs/", "delete_source": true}`).Want(`{"zip_count": 2, "zip_error": null}`)
		p.has("logs/a", "first")
		packed := p.content("logs.zip")
		if got := must(io.ReadAll(must(must(zip.NewReader(strings.NewReader(packed), int64(len(packed)))).Open("深/b")))); string(got) != "second" {
			t.Errorf("the archive holds %q", got)
		}
		p.put("copy.zip", packed, 0)
		p.Nodes(`ACTION_ZIP {"action": "list", "source": "${d}/copy.zip"}`).Want(`{"zip_result": "[\"a\",\"深/\",\"深/b\"]"}`)
		p.Nodes(`ACTION_ZIP {"action": "unzip", "source": "${d}/copy.zip", "delete_source": true}`).Want(`{"zip_count": 2, "zip_success": true}`)
		p.has("copy/深/b", "second")
		p.has("copy.zip", absent)
	})
}

func archiveOf(names ...string) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range names {
		must(must(archive.CreateHeader(&zip.FileHeader{Name: name})).Write([]byte("content of " + name)))
	}
	must(0, archive.Close())
	return packed.String()
}

func TestABadArchiveUnpacksNothing(t *testing.T) {
	p := newPhone(t, adapters.Android)
	for archive, reason := range map[string]string{
		archiveOf("ok", "../out"): "outside dest", archiveOf("ok", `a\..\..\out`): "outside dest", archiveOf("ok", "/sdcard/out"): "outside dest",
		archiveOf("ok", strings.Repeat("long", 30)):                              "max_unzip_bytes",
		strings.Replace(archiveOf("ok", "b"), "content of b", "content of c", 1): "damaged", "text": "not a whole ZIP",
	} {
		p.put("bad.zip", archive, 0)
		p.refuses(`ACTION_ZIP {"action": "unzip", "source": "${d}/bad.zip", "max_unzip_bytes": 100, "delete_source": true}`, reason)
		p.has("bad/ok", absent)
		p.has("out", absent)
		p.has("bad.zip", archive)
	}
	p.put("gbk.zip", archiveOf("\xd6\xd0"), 0)
	p.Nodes(`ACTION_ZIP {"action": "unzip", "source": "${d}/gbk.zip"}`)
	p.has("gbk/中", "content of \xd6\xd0")
}
