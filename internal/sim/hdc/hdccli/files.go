package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/phonefleet/phonefleet/internal/sim/hdc"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

func isFlag(arg string) bool { return strings.HasPrefix(arg, "-") }

func operands(args []string) []string { return slices.DeleteFunc(slices.Clone(args), isFlag) }

func cannotOpen(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return failure(fmt.Sprintf("[Fail]Error opening file: %v, path:%s", err, name))
}

// refused passes on what the server said in place of going ahead.
func refused(reply string) error {
	if reply == "" {
		return failure("[Fail][E002106] Failed to communicate with daemon")
	}
	return failure(strings.TrimSpace(reply))
}

func (c *cli) file(ctx context.Context, args []string) error {
	args = operands(args)
	if len(args) != 3 || args[0] != "send" && args[0] != "recv" {
		return failure("[Fail]There is no local and remote path")
	}
	transfer, began := c.send, time.Now()
	if args[0] == "recv" {
		transfer = c.receive
	}
	size, err := transfer(ctx, args[1], args[2])
	if err != nil {
		return err
	}
	took := max(1, time.Since(began).Milliseconds())
	c.say("FileTransfer finish, Size:%d, File count = 1, time:%dms rate:%.2fkB/s", size, took, float64(size)/float64(took))
	return nil
}

func (c *cli) send(ctx context.Context, local, remote string) (size int, err error) {
	file, err := os.Open(local)
	if err != nil {
		return 0, cannotOpen(local, err)
	}
	defer func() { _ = file.Close() }()
	// One byte too many is enough for the phone to refuse the file.
	data, err := io.ReadAll(io.LimitReader(file, shell.MaxFileSize+1))
	if err != nil {
		return 0, cannotOpen(local, err)
	}
	reply, err := c.fetch(ctx, fmt.Sprintf("%s%d\n%s\n%s", hdc.RequestSend, len(data), filepath.Base(local), remote), data)
	if err == nil && reply != hdc.ReplyFile {
		err = refused(reply)
	}
	return len(data), err
}

func (c *cli) receive(ctx context.Context, remote, local string) (size int, err error) {
	reply, err := c.fetch(ctx, hdc.RequestReceive+remote, nil)
	if err != nil {
		return 0, err
	}
	rest, ok := strings.CutPrefix(reply, hdc.ReplyFile)
	if !ok {
		return 0, refused(reply)
	}
	announced, data, _ := strings.Cut(rest, "\n")
	if announced != strconv.Itoa(len(data)) {
		return 0, refused("")
	}
	if info, err := os.Stat(local); err == nil && info.IsDir() {
		local = filepath.Join(local, path.Base(remote))
	}
	if err := os.WriteFile(local, []byte(data), 0o600); err != nil {
		return 0, cannotOpen(local, err)
	}
	return len(data), nil
}

// install stages each package on the phone and hands it to bm, as the daemon does.
func (c *cli) install(ctx context.Context, args []string) error {
	packages := findPackages(operands(args))
	if len(packages) == 0 {
		return failure("[Fail][E006001] Not any installation package was found")
	}
	for _, local := range packages {
		remote := "/data/local/tmp/" + rand.Text() + ".hap"
		if _, err := c.send(ctx, local, remote); err != nil {
			return err
		}
		if err := c.manageApp(ctx, "install", local, "bm install -p "+remote+"; rm "+remote); err != nil {
			return err
		}
	}
	c.say("AppMod finish")
	return nil
}

func findPackages(names []string) (packages []string) {
	for _, name := range names {
		candidates := []string{name}
		entries, _ := os.ReadDir(name) // A file has none.
		for _, entry := range entries {
			candidates = append(candidates, filepath.Join(name, entry.Name()))
		}
		for _, file := range candidates {
			if info, err := os.Stat(file); err == nil && !info.IsDir() && slices.Contains([]string{".hap", ".hsp"}, filepath.Ext(file)) {
				packages = append(packages, file)
			}
		}
	}
	return packages
}

func (c *cli) uninstall(ctx context.Context, args []string) error {
	bundle, err := syntax.Quote(strings.Join(operands(args), " "), syntax.LangPOSIX)
	if err != nil {
		return failure("[Fail]" + err.Error())
	}
	line := "bm uninstall -n " + bundle
	if slices.Contains(args, "-k") {
		line += " -k"
	}
	if err := c.manageApp(ctx, "uninstall", "", line); err != nil {
		return err
	}
	c.say("AppMod finish")
	return nil
}

// manageApp frames bm's answer in the same way whether or not bm succeeded.
func (c *cli) manageApp(ctx context.Context, verb, local, line string) error {
	reply, err := c.fetch(ctx, "shell "+line, nil)
	if err != nil {
		return err
	}
	if reply == "" || strings.HasPrefix(reply, "[Fail]") {
		return refused(reply)
	}
	c.say("[Info]App %s path:%s msg:%s", verb, local, strings.ReplaceAll(reply, "\n", " "))
	return nil
}
