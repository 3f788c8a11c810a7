package shell

import (
	"bytes"
	"context"
	"encoding/base64"
	"hash"
	"path"
	"strconv"
	"strings"
	"time"
)

func copyFile(_ context.Context, p *Process) error { return p.transfer("cp", false) }
func moveFile(_ context.Context, p *Process) error { return p.transfer("mv", true) }

// transfer copies or moves one regular file.
func (p *Process) transfer(command string, move bool) error {
	_, files := splitFlags(p.Args)
	if len(files) != 2 {
		return p.Fail(1, "%s: Needs 2 arguments", command)
	}
	from, to := files[0], files[1]
	if target, _ := p.Files.Stat(to); target.dir {
		to = path.Join(to, path.Base(from))
	}
	data, err := p.Files.Read(from)
	if err == nil {
		err = p.Files.Write(to, data, time.Now())
	}
	if err == nil && move && absolute(from) != absolute(to) {
		err = p.Files.Remove(from)
	}
	if err != nil {
		return p.Fail(1, "%s: %s: %v", command, from, err)
	}
	return nil
}

func touch(_ context.Context, p *Process) error {
	return p.eachFile("touch", p.Args, func(file string) error {
		data, _ := p.Files.Read(file) // A missing file is created.
		return p.Files.Write(file, data, time.Now())
	})
}

// changeMode only checks that the files exist, since they have no modes of their own.
func changeMode(_ context.Context, p *Process) error {
	_, operands := splitFlags(p.Args)
	if len(operands) < 2 {
		return p.Fail(1, "chmod: Needs 2 arguments")
	}
	return p.eachFile("chmod", operands[1:], func(file string) error {
		_, err := p.Files.Stat(file)
		return err
	})
}

func stat(_ context.Context, p *Process) error {
	if p.Arg(0) != "-c" || len(p.Args) < 3 {
		return p.Fail(1, "stat: only -c FORMAT FILE is simulated")
	}
	return p.eachFile("stat", p.Args[2:], func(file string) error {
		info, err := p.Files.Stat(file)
		if err == nil {
			kind := "regular file"
			if info.dir {
				kind = "directory"
			} else if len(info.data) == 0 {
				kind = "regular empty file"
			}
			fields := strings.NewReplacer("%n", file, "%F", kind, "%s", strconv.Itoa(len(info.data)), "%Y", strconv.FormatInt(info.modified.Unix(), 10))
			p.Printf("%s\n", fields.Replace(p.Args[1]))
		}
		return err
	})
}

// readLink knows no links, so -f only tidies a path whose directory exists. It fails silently, as toybox's does.
func readLink(_ context.Context, p *Process) error {
	flags, files := splitFlags(p.Args)
	if flags != "f" || len(files) != 1 {
		return Status(1)
	}
	if parent, _ := p.Files.Stat(path.Dir(absolute(files[0]))); !parent.dir {
		return Status(1)
	}
	p.Printf("%s\n", absolute(files[0]))
	return nil
}

func wordCount(_ context.Context, p *Process) error {
	flags, files := splitFlags(p.Args)
	var text boundedBuffer
	if err := p.concatenate("wc", files, &text); err != nil {
		return err
	}
	var columns []string
	for i, count := range []int{bytes.Count(text.data, []byte("\n")), len(bytes.Fields(text.data)), len(text.data)} {
		if flags == "" || strings.Contains(flags, "lwc"[i:i+1]) {
			columns = append(columns, strconv.Itoa(count))
		}
	}
	p.Printf("%s\n", strings.Join(append(columns, files...), " "))
	return nil
}

func base64Filter(_ context.Context, p *Process) error {
	const lineLength = 76
	flags, files := splitFlags(p.Args)
	var text boundedBuffer
	if err := p.concatenate("base64", files, &text); err != nil {
		return err
	}
	if strings.Contains(flags, "d") {
		data, _ := base64.StdEncoding.DecodeString(string(text.data)) // A phone prints as much as it could decode.
		p.Printf("%s", data)
		return nil
	}
	for rest := base64.StdEncoding.EncodeToString(text.data); rest != ""; {
		end := min(lineLength, len(rest))
		p.Printf("%s\n", rest[:end])
		rest = rest[end:]
	}
	return nil
}

func checksum(command string, newHash func() hash.Hash) Program {
	return func(_ context.Context, p *Process) error {
		files := p.Args
		if len(files) == 0 {
			files = []string{"-"}
		}
		var result error
		for _, file := range files {
			sum := newHash()
			if err := p.concatenate(command, []string{file}, sum); err != nil {
				result = err
				continue
			}
			p.Printf("%x  %s\n", sum.Sum(nil), file)
		}
		return result
	}
}
