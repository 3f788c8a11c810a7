package web

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/taskfile"
	"github.com/phonefleet/phonefleet/internal/wire"
)

const pastedName = "pasted.yaml"

type submitView struct {
	Nonce string
	Risks []task.Risk
	// Again says that the form has been sent once, so that a box that is not ticked was unticked.
	Again bool
}

func (d *dashboard) submitForm(r *http.Request) (page, error) {
	return page{Template: "submit", Title: "New task", Section: "submit", Body: submitView{rand.Text(), task.Risks, r.Method == http.MethodPost}}, nil
}

// keyFor makes a form that is sent twice one submission, and a form that was changed another.
func keyFor[Spec task.Spec | run.Spec](r *http.Request, spec Spec) string {
	sent, _ := json.Marshal(spec) // the service refuses a spec that does not encode
	return fmt.Sprintf("dashboard-%x", sha256.Sum256(append(sent, cmp.Or(field(r, "nonce"), rand.Text())...)))
}

func (d *dashboard) submit(r *http.Request) (string, error) {
	suite, err := suiteOf(r)
	var on map[string]string
	if err == nil {
		on, err = selectorOf(r)
	}
	for i := 0; i < len(suite.Cases) && err == nil; i++ {
		err = applyOptions(r, &suite.Cases[i].Task)
	}
	if err != nil {
		return "", wire.Invalid("%v", err)
	}
	if suite.Plain {
		return d.submitTask(r, suite.Cases[0].Task, on)
	}
	spec := suite.Spec
	spec.On = taskfile.SharedSelector(spec.Cases)
	if maps.Copy(spec.On, on); field(r, "priority") != "" {
		spec.Priority = spec.Cases[0].Task.Priority
	}
	taskfile.ShareFlows(&spec)
	started, _, err := d.Service.SubmitRun(r.Context(), spec, keyFor(r, spec))
	return runPath(started.ID), err
}

func (d *dashboard) submitTask(r *http.Request, spec task.Spec, on map[string]string) (string, error) {
	if err := spec.Narrow(on); err != nil {
		return "", wire.Invalid("%v", err)
	}
	accepted, _, err := d.Service.Submit(r.Context(), spec, keyFor(r, spec))
	return taskPath(accepted.ID), err
}

func selectorOf(r *http.Request) (map[string]string, error) {
	typed := field(r, "on")
	if platform := field(r, "platform"); platform != "" {
		typed = strings.TrimSpace(typed + " platform=" + platform)
	}
	return parseSelector(typed)
}

// applyOptions puts the form's fields on top of a task, as flags go on top of a file.
func applyOptions(r *http.Request, spec *task.Spec) (err error) {
	if app := field(r, "app"); app != "" {
		spec.App = map[string]string{}
		for _, platform := range task.Platforms {
			spec.App[platform] = app
		}
	}
	for _, expected := range lines(r, "expect") {
		spec.Expect = append(spec.Expect, task.Check{Text: expected})
	}
	for _, risk := range r.Form["allow"] {
		spec.Allow = append(spec.Allow, task.Risk(risk))
	}
	if field(r, "pictures") != "" {
		spec.Screenshots = cmp.Or(spec.Screenshots, task.EveryStep)
	}
	spec.Strict = spec.Strict || field(r, "strict") != ""
	if priority := field(r, "priority"); priority != "" {
		if spec.Priority, err = strconv.Atoi(priority); err != nil {
			return fmt.Errorf("the priority %.20q is no whole number; larger goes first", priority)
		}
	}
	given := map[string]bool{}
	for _, kind := range []string{"inputs", "secrets"} {
		for n, pair := range lines(r, kind) {
			name, value, paired := strings.Cut(pair, "=")
			if name, value = strings.TrimSpace(name), strings.TrimSpace(value); !paired || given[name] {
				return fmt.Errorf("line %d of the %s needs a name of its own; write it like name=value", n+1, kind)
			}
			input := task.InputValue{Value: value, Description: spec.Inputs[name].Description}
			if given[name] = true; kind == "secrets" {
				input.Value, input.Secret = "", value
			}
			spec.SetInput("", name, input)
		}
	}
	return nil
}

// suiteOf reads the form's goal, or else its file.
func suiteOf(r *http.Request) (taskfile.Suite, error) {
	if field(r, "kind") != "file" {
		goal := strings.TrimSpace(text(r, "goal"))
		if goal == "" {
			return taskfile.Suite{}, wire.Invalid("the goal is empty; say what to do, such as: Open Settings and view battery information")
		}
		return taskfile.Suite{Plain: true, Spec: run.Spec{Cases: []run.Case{{Task: task.Spec{Goal: goal}}}}}, nil
	}
	chosen, chosenErr := uploadsOf(r, "file")
	folder, err := uploadsOf(r, "folder")
	if err = cmp.Or(chosenErr, err); err != nil {
		return taskfile.Suite{}, err
	}
	if pasted := text(r, "source"); strings.TrimSpace(pasted) != "" {
		chosen[pastedName] = []byte(pasted)
	}
	if len(chosen) != 1 {
		return taskfile.Suite{}, wire.Invalid("choose one file, or else paste one's text")
	}
	name := slices.Collect(maps.Keys(chosen))[0]
	main := placeIn(folder, path.Base(name), chosen[name])
	folder[main] = chosen[name]
	return folder.LoadSuite(main)
}

// placeIn finds a file in its folder, since a browser tells no single file's path. One that is not there goes to the top.
func placeIn(folder taskfile.Uploads, name string, content []byte) string {
	top := ""
	for _, known := range slices.Sorted(maps.Keys(folder)) {
		if path.Base(known) == name && bytes.Equal(folder[known], content) {
			return known
		}
		if first, _, nested := strings.Cut(known, "/"); nested {
			top = first
		}
	}
	return path.Join(top, name)
}

func uploadsOf(r *http.Request, name string) (taskfile.Uploads, error) {
	uploads := taskfile.Uploads{}
	for _, header := range cmp.Or(r.MultipartForm, &multipart.Form{}).File[name] {
		_, disposition, _ := mime.ParseMediaType(header.Header.Get("Content-Disposition")) // Filename has lost the folders
		file, err := header.Open()
		if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(file)
		if err = cmp.Or(err, file.Close()); err != nil {
			return nil, err
		}
		uploads[path.Clean(cmp.Or(disposition["filename"], header.Filename))] = content
	}
	return uploads, nil
}
