package storage

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/storage/phonefiles"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

const (
	maxArchive  = 2 << 30
	maxUnzipped = 4 << 30
)

var zipType = flow.Type{
	Name: "ACTION_ZIP", Category: category, Summary: "Packs, unpacks or lists a ZIP archive on the phone, of up to 2 GiB and 20,000 entries. One that is damaged, too large or leads outside dest unpacks nothing.",
	Params: []flow.Param{
		{Name: "action", Kind: flow.ChoiceParam, Choices: []string{"zip", "unzip", "list"}, Default: "zip", Doc: "What to do."},
		{Name: "source", Required: true, Doc: "The file or directory to pack, or the archive."},
		{Name: "dest", Doc: "By default the source plus .zip, or a directory named after the archive."},
		{Name: "delete_source", Kind: flow.BoolParam, Default: "false", Doc: "Delete the source afterwards, unless it is a directory."},
		{Name: "max_unzip_bytes", Kind: flow.NumberParam, Default: "1073741824", Doc: "The most to unpack, up to 4 GiB."},
	},
	Result:  flow.Output{Name: "zip_result", Kind: flow.StringKind, Doc: "The path written, or for list the names as JSON."},
	Outputs: []flow.Output{{Name: "zip_count", Kind: flow.IntKind, Doc: "How many files were packed or unpacked, or entries listed."}},
	Success: "zip_success", Error: "zip_error", Dangerous: flow.Always,
	Android: onAndroid("The host pulls the files and pushes the result."), HarmonyOS: onHarmony,
	Run: runZip,
}

type zipped struct {
	Result string
	Count  int
}

func runZip(ctx context.Context, v *flow.Visit) error {
	job := zipJob{source: pathParam(v, "source"), dest: pathParam(v, "dest"), deletes: v.Bool("delete_source"), limit: uint64(max(0, min(int64(v.Int("max_unzip_bytes")), maxUnzipped)))}
	var made zipped
	var err error
	switch v.Choice("action") {
	case "zip":
		made, err = change(ctx, v, fmt.Sprintf("Zip %.200s", job.source), job.pack)
	case "unzip":
		made, err = change(ctx, v, fmt.Sprintf("Unzip %.200s", job.source), job.unpack)
	case "list":
		made, err = read(ctx, v, job.list)
	default:
		err = tool.Unknown(v, "action")
	}
	if err == nil {
		v.SetResult(flow.String(made.Result))
		v.Set("zip_count", flow.Int(made.Count))
	}
	return v.Report(err)
}

type zipJob struct {
	source, dest string
	deletes      bool
	limit        uint64
}

func (j zipJob) pack(ctx context.Context, disk *phonefiles.Disk) (made zipped, err error) {
	if j.dest == "" {
		j.dest = path.Clean(j.source) + ".zip"
	}
	from, to, err := findBoth(ctx, disk, j.source, j.dest)
	base, entries := path.Dir(from.Path), []phonefiles.Entry{from}
	if err == nil && from.Kind == phonefiles.Directory {
		base = from.Path
		entries, err = disk.Walk(ctx, from)
	}
	if err != nil {
		return made, err
	}
	var total int64
	for _, entry := range entries {
		if total += entry.Size; total > maxArchive {
			return made, fmt.Errorf("%s holds more than %d GiB: pack less at a time", from.Path, maxArchive>>30)
		}
	}
	file, discard, err := carrier()
	if err != nil {
		return made, err
	}
	defer discard()
	archive := zip.NewWriter(file)
	for _, entry := range entries {
		if entry.Same(to) {
			continue
		}
		header := &zip.FileHeader{Name: strings.TrimPrefix(entry.Path, base+"/"), Method: zip.Deflate, Modified: time.Unix(entry.Modified, 0)}
		if entry.Kind == phonefiles.Directory {
			header.Name += "/"
		}
		into, err := archive.CreateHeader(header)
		if err == nil && entry.Kind != phonefiles.Directory {
			made.Count++
			err = disk.Pull(ctx, entry, into, maxArchive)
		}
		if err != nil {
			return made, err
		}
	}
	if err = archive.Close(); err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if made.Result = to.Path; err == nil {
		err = disk.Put(ctx, to, file)
	}
	if err == nil && j.deletes && from.Kind == phonefiles.File {
		err = disk.Delete(ctx, from)
	}
	return made, err
}

// open pulls the archive and lends its entries.
func (j zipJob) open(ctx context.Context, disk *phonefiles.Disk, use func(phonefiles.Entry, []*zip.File) error) error {
	source, err := disk.FindFile(ctx, j.source)
	if err != nil {
		return err
	}
	file, discard, err := carrier()
	if err != nil {
		return err
	}
	defer discard()
	if err := disk.Pull(ctx, source, file, maxArchive); err != nil {
		return err
	}
	archive, err := zip.OpenReader(file.Name())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return fmt.Errorf("%s is not a whole ZIP archive (%w): check the file", source.Path, err)
	}
	defer func() { _ = archive.Close() }()
	if len(archive.File) > phonefiles.MaxEntries {
		return fmt.Errorf("%s has more than %d entries: split it", source.Path, phonefiles.MaxEntries)
	}
	for _, entry := range archive.File {
		if !utf8.ValidString(entry.Name) { // as Chinese Windows writes them
			entry.Name, _ = simplifiedchinese.GBK.NewDecoder().String(entry.Name)
		}
		entry.Name = strings.ReplaceAll(entry.Name, `\`, "/")
	}
	return use(source, archive.File)
}

func (j zipJob) list(ctx context.Context, disk *phonefiles.Disk) (zipped, error) {
	var names []flow.Value
	err := j.open(ctx, disk, func(_ phonefiles.Entry, entries []*zip.File) error {
		for _, entry := range entries {
			names = append(names, flow.String(entry.Name))
		}
		return nil
	})
	return zipped{tool.JSON(flow.List(names...)), len(names)}, err
}

func (j zipJob) unpack(ctx context.Context, disk *phonefiles.Disk) (made zipped, err error) {
	if j.dest == "" {
		j.dest = strings.TrimSuffix(j.source, path.Ext(j.source))
	}
	dir, err := disk.Find(ctx, j.dest, phonefiles.Write)
	if err != nil {
		return made, err
	}
	made.Result = dir.Path
	err = j.open(ctx, disk, func(source phonefiles.Entry, entries []*zip.File) error {
		targets, err := j.plan(ctx, disk, source, dir, entries)
		if err == nil {
			err = disk.MakeDirectory(ctx, dir)
		}
		for i := 0; err == nil && i < len(entries); i++ {
			if entries[i].Mode().IsDir() {
				err = disk.MakeDirectory(ctx, targets[i])
			} else {
				made.Count++
				err = readEntry(entries[i], func(content io.Reader) error { return disk.Put(ctx, targets[i], content) })
			}
		}
		if err == nil && j.deletes {
			err = disk.Delete(ctx, source)
		}
		return err
	})
	return made, err
}

// plan finds where each entry goes, and all that could be wrong with it, before anything is written.
func (j zipJob) plan(ctx context.Context, disk *phonefiles.Disk, source, dir phonefiles.Entry, entries []*zip.File) (targets []phonefiles.Entry, err error) {
	left := j.limit
	for _, entry := range entries {
		if entry.UncompressedSize64 > left { // the reader gives no more than an entry declares
			return nil, fmt.Errorf("%s unpacks to more than %d bytes: raise max_unzip_bytes if you trust it", source.Path, j.limit)
		}
		if left -= entry.UncompressedSize64; !fs.ValidPath(path.Clean(entry.Name)) || entry.Mode()&fs.ModeSymlink != 0 || strings.ContainsFunc(entry.Name, unicode.IsControl) {
			return nil, fmt.Errorf("the entry %.200q is a link or leads outside dest: pack the archive without it", entry.Name)
		}
	}
	for _, entry := range entries {
		target, err := disk.Find(ctx, path.Join(dir.Path, entry.Name), phonefiles.Write)
		if err != nil {
			return nil, err
		}
		if !target.Within(dir) || target.Same(source) {
			return nil, fmt.Errorf("the entry %.200q leads outside dest, or onto the archive: give another dest", entry.Name)
		}
		if err := readEntry(entry, func(content io.Reader) error { _, err := io.Copy(io.Discard, content); return err }); err != nil {
			return nil, fmt.Errorf("the entry %.200q is damaged or encrypted (%w): check the archive", entry.Name, err)
		}
		targets = append(targets, target)
	}
	return targets, nil
}

func readEntry(entry *zip.File, use func(io.Reader) error) error {
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	return use(content)
}
