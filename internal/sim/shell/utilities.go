package shell

import (
	"context"
	"crypto/md5"
	"crypto/sha256"
	"errors"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"mvdan.cc/sh/v3/expand"
)

func utilities() map[string]Program {
	succeed := func(context.Context, *Process) error { return nil }
	return map[string]Program{
		"true": succeed, ":": succeed, "false": func(context.Context, *Process) error { return Status(1) },
		"echo": echo, "printf": printf, "sleep": sleep, "test": test, "[": bracketTest,
		"cat": cat, "rm": remove, "mkdir": makeDirectory, "ls": list,
		"grep": grep, "head": lineRange("head"), "tail": lineRange("tail"),
		"cp": copyFile, "mv": moveFile, "touch": touch, "chmod": changeMode, "stat": stat, "wc": wordCount, "base64": base64Filter,
		"readlink": readLink, "md5sum": checksum("md5sum", md5.New), "sha256sum": checksum("sha256sum", sha256.New),
	}
}

// splitFlags separates leading single-letter flags from the operands.
func splitFlags(args []string) (flags string, operands []string) {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		if args[0] == "--" {
			return flags, args[1:]
		}
		flags, args = flags+args[0][1:], args[1:]
	}
	return flags, args
}

// eachFile applies do to every operand, and fails at the end if any failed.
func (p *Process) eachFile(command string, files []string, do func(file string) error) error {
	var result error
	for _, file := range files {
		if err := do(file); err != nil {
			result = p.Fail(1, "%s: %s: %v", command, file, err)
		}
	}
	return result
}

func echo(_ context.Context, p *Process) error {
	if p.Arg(0) == "-n" {
		p.Printf("%s", strings.Join(p.Args[1:], " "))
	} else {
		p.Printf("%s\n", strings.Join(p.Args, " "))
	}
	return nil
}

func printf(_ context.Context, p *Process) error {
	if len(p.Args) == 0 {
		return p.Fail(1, "printf: Needs 1 argument")
	}
	for args := p.Args[1:]; ; {
		// The library's default configuration is shared, and not safe for concurrent use.
		text, used, err := expand.Format(&expand.Config{}, p.Args[0], args)
		if err != nil {
			return p.Fail(1, "printf: %v", err)
		}
		p.Printf("%s", text)
		if args = args[used:]; used == 0 || len(args) == 0 {
			return nil
		}
	}
}

func sleep(ctx context.Context, p *Process) error {
	duration, err := time.ParseDuration(strings.TrimSuffix(p.Arg(0), "s") + "s")
	if err != nil {
		return p.Fail(1, "sleep: Not a number '%s'", p.Arg(0))
	}
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func bracketTest(ctx context.Context, p *Process) error {
	last := len(p.Args) - 1
	if last < 0 || p.Args[last] != "]" {
		return p.Fail(2, "%s: [: missing ]", name)
	}
	p.Args = p.Args[:last]
	return test(ctx, p)
}

func test(_ context.Context, p *Process) error {
	args, want := p.Args, true
	if len(args) > 1 && args[0] == "!" {
		args, want = args[1:], false
	}
	holds, known := len(args) == 1 && args[0] != "", len(args) < 2
	switch len(args) {
	case 2:
		file, err := p.Files.Stat(args[1])
		holds, known = map[string]bool{
			"-n": args[1] != "", "-z": args[1] == "",
			"-e": err == nil, "-r": err == nil, "-f": err == nil && !file.dir, "-d": file.dir, "-s": file.Size() > 0,
		}[args[0]]
	case 3:
		a, _ := strconv.Atoi(args[0]) // A phone's shell reads other words as 0.
		b, _ := strconv.Atoi(args[2])
		holds, known = map[string]bool{
			"=": args[0] == args[2], "==": args[0] == args[2], "!=": args[0] != args[2],
			"-eq": a == b, "-ne": a != b, "-lt": a < b, "-le": a <= b, "-gt": a > b, "-ge": a >= b,
		}[args[1]]
	}
	switch {
	case !known:
		return p.Fail(2, "%s: test: unexpected operator/operand", name)
	case holds != want:
		return Status(1)
	}
	return nil
}

func cat(_ context.Context, p *Process) error { return p.concatenate("cat", p.Args, p.Stdout) }

func (p *Process) concatenate(command string, files []string, to io.Writer) error {
	if len(files) == 0 {
		files = []string{"-"}
	}
	return p.eachFile(command, files, func(file string) error {
		reader, err := p.openReader(file)
		if err == nil {
			_, err = io.Copy(to, reader)
		}
		return err
	})
}

func remove(_ context.Context, p *Process) error {
	flags, files := splitFlags(p.Args)
	force := strings.Contains(flags, "f")
	if len(files) == 0 && !force {
		return p.Fail(1, "rm: Needs 1 argument")
	}
	return p.eachFile("rm", files, func(file string) error {
		if info, _ := p.Files.Stat(file); info.dir && !strings.ContainsAny(flags, "rR") {
			return errIsDirectory
		}
		if err := p.Files.Remove(file); !force || !errors.Is(err, errNotFound) {
			return err
		}
		return nil
	})
}

func makeDirectory(_ context.Context, p *Process) error {
	flags, dirs := splitFlags(p.Args)
	return p.eachFile("mkdir", dirs, func(dir string) error {
		if _, err := p.Files.Stat(path.Dir(absolute(dir))); err != nil && !strings.Contains(flags, "p") {
			return err
		}
		return p.Files.MakeDirs(dir)
	})
}

func list(_ context.Context, p *Process) error {
	flags, names := splitFlags(p.Args)
	if len(names) == 0 {
		names = []string{"/"}
	}
	return p.eachFile("ls", names, func(file string) error {
		entries, err := p.Files.List(file)
		if errors.Is(err, errNotDirectory) {
			p.Printf("%s\n", file)
			return nil
		}
		if strings.Contains(flags, "t") {
			slices.SortStableFunc(entries, func(a, b File) int { return b.modified.Compare(a.modified) })
		}
		for _, entry := range entries {
			p.Printf("%s\n", entry.name)
		}
		return err
	})
}
