package storage

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/storage/phonefiles"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

const maxTextFile = flow.MaxVariableBytes - 1<<20

var fileType = flow.Type{
	Name: "ACTION_FILE_OPERATION", Category: category, Summary: "Reads, writes, copies, deletes, tests or lists files on the phone. It reads up to 15 MiB.",
	Params: []flow.Param{
		{Name: "action", Kind: flow.ChoiceParam, Required: true, Choices: []string{"read", "write", "copy", "delete", "exists", "list"}, Doc: "What to do."},
		{Name: "path", Required: true, Doc: "The file or directory. Of a directory, copy takes only the newest file."},
		{Name: "content", Doc: "For write."},
		{Name: "append", Kind: flow.BoolParam, Default: "false", Doc: "Write at the file's end."},
		{Name: "dest", Doc: "For copy: the new file, or the directory that gets it."},
		{Name: "recursive", Kind: flow.BoolParam, Default: "false", Doc: "Needed to delete a directory."},
	},
	Result: flow.Output{Name: "file_result", Doc: "The content, the path written, a boolean for delete and exists, or the listing as JSON. output_var gets only a content or a listing."}, KeepsResult: true,
	Outputs: []flow.Output{
		{Name: "file_exists", Kind: flow.BoolKind, Doc: "For exists."},
		{Name: "file_is_directory", Kind: flow.BoolKind, Doc: "For exists."},
		{Name: "file_is_file", Kind: flow.BoolKind, Doc: "For exists."},
		{Name: "file_list", Kind: flow.ListKind, Doc: "For list: sorted entries such as [D] name and [F] name."},
		{Name: "file_count", Kind: flow.IntKind, Doc: "For list."},
		{Name: "file_copied_from", Kind: flow.StringKind, Doc: "The file that copy took."},
	},
	Success: "file_success", Error: "file_error", Dangerous: flow.Always,
	Android: onAndroid("Shell commands, push and pull."), HarmonyOS: onHarmony,
	Run: func(ctx context.Context, v *flow.Visit) error {
		operation := map[string]func(context.Context, *flow.Visit, string) error{
			"read": readFile, "write": writeFile, "copy": copyFile, "delete": deleteFile, "exists": testFile, "list": listFiles,
		}[v.Choice("action")]
		if operation == nil {
			return v.Report(tool.Unknown(v, "action"))
		}
		return v.Report(operation(ctx, v, pathParam(v, "path")))
	},
}

func pathParam(v *flow.Visit, name string) string { return strings.TrimSpace(v.Text(name)) }

func readFile(ctx context.Context, v *flow.Visit, name string) error {
	content, err := read(ctx, v, func(ctx context.Context, disk *phonefiles.Disk) ([]byte, error) {
		return pullBytes(ctx, disk, name, maxTextFile)
	})
	if err == nil {
		v.SetResult(flow.String(strings.TrimPrefix(string(content), "\uFEFF")))
	}
	return err
}

func writeFile(ctx context.Context, v *flow.Visit, name string) error {
	content, appends, verb := v.Text("content"), v.Bool("append"), "Write"
	if appends {
		verb = "Append to"
	}
	written, err := change(ctx, v, fmt.Sprintf("%s %.200s", verb, name), func(ctx context.Context, disk *phonefiles.Disk) (string, error) {
		file, err := disk.Find(ctx, name, phonefiles.Write)
		if err != nil {
			return "", err
		}
		if appends {
			return file.Path, disk.Append(ctx, file, strings.NewReader(content))
		}
		return file.Path, disk.Put(ctx, file, strings.NewReader(content))
	})
	if err == nil {
		v.Set("file_result", flow.String(written))
	}
	return err
}

func copyFile(ctx context.Context, v *flow.Visit, name string) error {
	type copied struct{ From, To string }
	dest := pathParam(v, "dest")
	made, err := change(ctx, v, fmt.Sprintf("Copy %.200s to %.200s", name, dest), func(ctx context.Context, disk *phonefiles.Disk) (copied, error) {
		source, err := disk.Find(ctx, name, phonefiles.Read)
		if err != nil {
			return copied{}, err
		}
		from, err := newestFile(ctx, disk, source)
		if err != nil {
			return copied{}, err
		}
		to, err := disk.Find(ctx, dest, phonefiles.Read)
		if err == nil && (to.Kind == phonefiles.Directory || to.Kind == phonefiles.Absent && (source.Kind == phonefiles.Directory || strings.HasSuffix(dest, "/"))) {
			to.Path = path.Join(dest, path.Base(from.Path))
		}
		if err == nil {
			to, err = disk.Find(ctx, to.Path, phonefiles.Write)
		}
		if err == nil {
			err = disk.Copy(ctx, from, to)
		}
		return copied{from.Path, to.Path}, err
	})
	if err == nil {
		v.Set("file_result", flow.String(made.To))
		v.Set("file_copied_from", flow.String(made.From))
	}
	return err
}

// newestFile returns source itself, or the newest file in it.
func newestFile(ctx context.Context, disk *phonefiles.Disk, source phonefiles.Entry) (newest phonefiles.Entry, err error) {
	files := []phonefiles.Entry{source}
	if source.Kind == phonefiles.Directory {
		if files, err = disk.List(ctx, source); err != nil {
			return newest, err
		}
	}
	if files = slices.DeleteFunc(files, func(e phonefiles.Entry) bool { return e.Kind != phonefiles.File }); len(files) == 0 {
		return newest, fmt.Errorf("the phone has no file at or in %s: check the path", source.Path)
	}
	// Times are whole seconds. Cameras' and loggers' names rise.
	return slices.MaxFunc(files, func(a, b phonefiles.Entry) int {
		return cmp.Or(cmp.Compare(a.Modified, b.Modified), strings.Compare(a.Path, b.Path))
	}), nil
}

func deleteFile(ctx context.Context, v *flow.Visit, name string) error {
	recursive := v.Bool("recursive")
	deleted, err := change(ctx, v, fmt.Sprintf("Delete %.200s", name), func(ctx context.Context, disk *phonefiles.Disk) (bool, error) {
		switch entry, err := disk.Find(ctx, name, phonefiles.Write); {
		case err != nil:
			return false, err
		case entry.Kind == phonefiles.Absent:
			return false, fmt.Errorf("the phone has no %s: check the path, or mark the node optional", entry.Path)
		case entry.Kind == phonefiles.Directory && !recursive:
			return false, fmt.Errorf("%s is a directory: set recursive to delete it", entry.Path)
		default:
			return true, disk.Delete(ctx, entry)
		}
	})
	v.Set("file_result", flow.Bool(deleted))
	return err
}

func testFile(ctx context.Context, v *flow.Visit, name string) error {
	entry, err := read(ctx, v, func(ctx context.Context, disk *phonefiles.Disk) (phonefiles.Entry, error) {
		return disk.Find(ctx, name, phonefiles.Read)
	})
	v.Set("file_result", flow.Bool(entry.Kind != phonefiles.Absent))
	v.Set("file_exists", flow.Bool(entry.Kind != phonefiles.Absent))
	v.Set("file_is_directory", flow.Bool(entry.Kind == phonefiles.Directory))
	v.Set("file_is_file", flow.Bool(entry.Kind == phonefiles.File))
	return err
}

func listFiles(ctx context.Context, v *flow.Visit, name string) error {
	entries, err := read(ctx, v, func(ctx context.Context, disk *phonefiles.Disk) ([]phonefiles.Entry, error) {
		dir, err := disk.Find(ctx, name, phonefiles.Read)
		if err != nil {
			return nil, err
		}
		return disk.List(ctx, dir)
	})
	if err != nil {
		return err
	}
	var directories, files []flow.Value
	for _, entry := range entries {
		if entry.Kind == phonefiles.Directory {
			directories = append(directories, flow.String("[D] "+path.Base(entry.Path)))
		} else {
			files = append(files, flow.String("[F] "+path.Base(entry.Path)))
		}
	}
	listing := flow.List(slices.Concat(directories, files)...)
	v.SetResult(flow.String(tool.JSON(listing)))
	v.Set("file_list", listing)
	v.Set("file_count", flow.Int(len(entries)))
	return nil
}
