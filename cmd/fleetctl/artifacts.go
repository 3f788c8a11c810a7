package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A listedArtifact says whose an artifact is, and where it was saved.
type listedArtifact struct {
	Task string `json:"task_id"`
	Case string `json:"case,omitempty"`
	Cell string `json:"cell,omitempty"`
	task.Artifact
	Path string `json:"path,omitempty"`
}

func artifactsCommand() *cobra.Command {
	var folder string
	command := onTask(&cobra.Command{
		Use:   "artifacts ID",
		Short: "List or download the evidence of a task, or of a whole run",
		Example: `  fleetctl artifacts "$id"
  fleetctl artifacts -o evidence "$run"    # a folder for each attempt`,
	}, func(ctx context.Context, s session, id string) error {
		listed, err := s.listArtifacts(ctx, id)
		for i := 0; folder != "" && err == nil && i < len(listed); i++ {
			err = s.saveArtifact(ctx, &listed[i], folder, listed[i].Task != id)
		}
		return show(s, listed, err, s.printArtifacts)
	})
	command.Args = one("task or run id")
	command.Flags().StringVarP(&folder, "output", "o", "", "save them in this `DIR`")
	return command
}

func (s session) listArtifacts(ctx context.Context, id string) ([]listedArtifact, error) {
	owners := []listedArtifact{{Task: id}}
	if cli.IsRun(id) {
		found, err := s.fleet.Run(ctx, id)
		if err != nil {
			return nil, err
		}
		owners = nil
		for _, result := range found.Cases {
			for _, attempt := range slices.Concat(result.Attempts, result.Experiments) {
				if attempt.Device != "" {
					owners = append(owners, listedArtifact{Task: attempt.Task, Case: result.Name, Cell: result.Cell})
				}
			}
		}
	}
	listed := []listedArtifact{}
	for _, owner := range owners {
		artifacts, err := s.fleet.Artifacts(ctx, owner.Task)
		if err != nil {
			return nil, err
		}
		for _, artifact := range artifacts {
			owner.Artifact = artifact
			listed = append(listed, owner)
		}
	}
	return listed, nil
}

// saveArtifact leaves no file behind that is not whole.
func (s session) saveArtifact(ctx context.Context, artifact *listedArtifact, folder string, byTask bool) error {
	if !task.IsArtifactName(artifact.Name) || !filepath.IsLocal(artifact.Task) {
		return fmt.Errorf("the server lists %.80q of %.80q, which is no safe name for a file; check FLEET_SERVER", artifact.Name, artifact.Task)
	}
	if byTask {
		folder = filepath.Join(folder, artifact.Task)
	}
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return cli.Usage(fmt.Errorf("%w; give -o a folder that you may write to", err))
	}
	content, err := s.fleet.Artifact(ctx, artifact.Task, artifact.Name)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	file, err := os.CreateTemp(folder, ".download-")
	if err != nil {
		return cli.Usage(fmt.Errorf("%w; give -o a folder that you may write to", err))
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("%s of %s was not saved (%w); check the free space and fleetd, then try again", artifact.Name, artifact.Task, err)
	}
	artifact.Path = filepath.Join(folder, artifact.Name)
	return cli.Usage(os.Rename(file.Name(), artifact.Path))
}

func (s session) printArtifacts(listed []listedArtifact) {
	if len(listed) == 0 {
		s.out.Note("No artifacts. A task leaves them as it runs on a phone.")
		return
	}
	header, ofRun := "NAME KIND BYTES", listed[0].Case != ""
	if ofRun {
		header += " TASK CASE CELL"
	}
	var rows [][]string
	for _, artifact := range listed {
		row := []string{artifact.Name, artifact.Kind, strconv.FormatInt(artifact.Bytes, 10)}
		if artifact.Path != "" {
			row[0] = artifact.Path
		}
		if ofRun {
			row = append(row, artifact.Task, artifact.Case, artifact.Cell)
		}
		rows = append(rows, row)
	}
	s.out.Table(header, rows)
}
