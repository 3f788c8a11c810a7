package view

import (
	"cmp"
	"encoding/json"
	"fmt"
	"image"
	_ "image/jpeg" // for the size of HarmonyOS screenshots
	_ "image/png"
	"io"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	maxExcerpt = 32 << 10
	maxTree    = 4 << 20
)

// A Frame is one picture of a filmstrip.
type Frame struct {
	Link, Title, Caption string
	Width, Height        int
	Touched              *image.Rectangle
}

// A File is an artifact that is not a picture.
type File struct {
	Title, Link string
	Bytes       int64
	Excerpt     string
	// Part is "start" or "end" if the excerpt is not all of it.
	Part string
	Open bool
}

// AddArtifact shows an artifact that is served at link.
func (a *Attempt) AddArtifact(artifact task.Artifact, link string, content *io.SectionReader) error {
	titles := map[string]string{
		task.TreeArtifact: "Last UI tree", task.LogArtifact: "Log", task.CrashArtifact: "Crash report", task.OutputArtifact: "Output", task.VideoArtifact: "Video",
	}
	file := File{Title: cmp.Or(titles[artifact.Kind], artifact.Name), Link: link, Bytes: content.Size(), Open: artifact.Kind == task.CrashArtifact}
	switch artifact.Kind {
	case task.ScreenshotArtifact:
		return a.addFrame(artifact, link, content)
	case task.VideoArtifact:
		a.Videos = append(a.Videos, file)
		return nil
	case task.TreeArtifact:
		var screen adapters.Screen
		if json.NewDecoder(io.NewSectionReader(content, 0, maxTree)).Decode(&screen) == nil && len(screen.Elements) > 0 {
			file.Excerpt = Clip(outline(screen), maxExcerpt)
			a.Files = append(a.Files, file)
			return nil
		}
	}
	from := int64(0)
	if content.Size() > maxExcerpt {
		// A log ends with the failure, while a crash report starts with it.
		if file.Part = "start"; artifact.Kind == task.LogArtifact || artifact.Kind == task.OutputArtifact {
			file.Part, from = "end", content.Size()-maxExcerpt
		}
	}
	excerpt, err := io.ReadAll(io.NewSectionReader(content, from, maxExcerpt))
	if file.Excerpt = string(excerpt); from > 0 {
		file.Excerpt = file.Excerpt[strings.IndexByte(file.Excerpt, '\n')+1:]
	}
	a.Files = append(a.Files, file)
	return err
}

func (a *Attempt) addFrame(artifact task.Artifact, link string, content io.Reader) error {
	size, _, err := image.DecodeConfig(content)
	if err != nil {
		return fmt.Errorf("it is no PNG or JPEG picture: %w", err)
	}
	frame := Frame{Link: link, Title: "Last screen", Width: size.Width, Height: size.Height}
	if artifact.Step > 0 {
		frame.Title = fmt.Sprintf("Step %d", artifact.Step)
		for _, step := range a.Log {
			if step.Number == artifact.Step && !step.Minor && frame.Caption == "" {
				frame.Caption = strings.TrimSuffix(step.Message, ": "+string(task.Performed))
			}
		}
	}
	if t := artifact.Target; t != nil {
		// A point or a straight swipe has no area, and SVG would draw nothing.
		touched, least := image.Rect(t[0], t[1], t[2], t[3]), size.Width/20
		if touched.Dx() < least || touched.Dy() < least {
			touched = touched.Inset(-least / 2)
		}
		frame.Touched = &touched
	}
	a.Frames = append(a.Frames, frame)
	return nil
}

func outline(screen adapters.Screen) string {
	lines := []string{screen.Package}
	var ancestors []string
	for _, e := range screen.Elements {
		for len(ancestors) > 0 && !strings.HasPrefix(e.Path, ancestors[len(ancestors)-1]+".") {
			ancestors = ancestors[:len(ancestors)-1]
		}
		ancestors = append(ancestors, e.Path)
		line := fmt.Sprintf("%s%s %q", strings.Repeat("  ", len(ancestors)), e.Role, Plain(e.Label))
		for _, detail := range []struct {
			holds bool
			text  string
		}{
			{e.Text != "" && e.Text != e.Label, fmt.Sprintf("text=%q", Plain(e.Text))}, {e.ID != "", "id=" + e.ID},
			{e.Checked, "checked"}, {e.Disabled, "disabled"}, {e.Focused, "focused"},
		} {
			if detail.holds {
				line += " " + detail.text
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
