package web

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/jpeg"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/image/draw"

	"github.com/phonefleet/phonefleet/internal/task"
)

const (
	maxCacheBytes  = 64 << 20
	thumbnailWidth = 360
	// maxPixels keeps a host's broken picture from taking the server's memory.
	maxPixels = 32 << 20
)

// A cache spares the store the same reads every few seconds. When it is full, it starts again.
type cache struct {
	mu      sync.Mutex
	entries map[string][]byte
	size    int
}

func (c *cache) get(key string, load func() ([]byte, error)) ([]byte, error) {
	c.mu.Lock()
	content, known := c.entries[key]
	c.mu.Unlock()
	if known {
		return content, nil
	}
	content, err := load()
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.size += len(key) + len(content); c.entries == nil || c.size > maxCacheBytes {
		c.entries, c.size = map[string][]byte{}, len(key)+len(content)
	}
	c.entries[key] = content
	return content, nil
}

// versionOf changes with an artifact's content, which another attempt or a new choice in the same step replaces.
func versionOf(of task.Task, artifact task.Artifact) string {
	return fmt.Sprintf("%d-%d", of.Attempt, artifact.Bytes)
}

func (d *dashboard) read(ctx context.Context, id, name string) ([]byte, error) {
	_, content, err := d.Service.Artifact(ctx, id, name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	return io.ReadAll(content)
}

// lastScreen serves the newest picture that one of the given tasks has kept. It never asks the phone.
func (d *dashboard) lastScreen(w http.ResponseWriter, r *http.Request) error {
	ids := r.URL.Query()["task"]
	w.Header().Set("Cache-Control", "private, max-age=60")
	for _, id := range ids[:min(len(ids), screenTasks)] {
		if picture, _ := d.lastPicture(r.Context(), id); picture != nil { // else an earlier task's must do
			return servePicture(w, picture)
		}
	}
	http.Redirect(w, r, Root+"static/no-screen.svg", http.StatusFound)
	return nil
}

func (d *dashboard) lastPicture(ctx context.Context, id string) ([]byte, error) {
	of, err := d.Service.Task(ctx, id)
	if err != nil {
		return nil, err
	}
	if of.Question != nil && of.Question.Screenshot {
		return d.contents.get("small "+id+of.Question.ID, func() ([]byte, error) { return thumbnail(d.Service.Screenshot(ctx, id, 0)) })
	}
	artifacts, err := d.Service.Artifacts(ctx, id)
	for _, artifact := range slices.Backward(artifacts) {
		if artifact.Kind == task.ScreenshotArtifact {
			return d.contents.get("small "+id+artifact.Name+versionOf(of, artifact), func() ([]byte, error) { return thumbnail(d.read(ctx, id, artifact.Name)) })
		}
	}
	return nil, err
}

func thumbnail(encoded []byte, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	if size.Width <= thumbnailWidth || size.Width*size.Height > maxPixels {
		return encoded, nil
	}
	whole, _, err := image.Decode(bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	small := image.NewRGBA(image.Rect(0, 0, thumbnailWidth, max(1, size.Height*thumbnailWidth/size.Width)))
	draw.ApproxBiLinear.Scale(small, small.Rect, whole, whole.Bounds(), draw.Src, nil)
	var picture bytes.Buffer
	err = jpeg.Encode(&picture, small, nil)
	return picture.Bytes(), err
}

// pictureType is never one that a browser runs.
func pictureType(content []byte) string {
	if kind := http.DetectContentType(content); strings.HasPrefix(kind, "image/") {
		return kind
	}
	return "application/octet-stream"
}

// inline is an address that holds a picture.
func inline(content []byte) string {
	return "data:" + pictureType(content) + ";base64," + base64.StdEncoding.EncodeToString(content)
}

// pictureFrom is empty unless a text is a picture in base64.
func pictureFrom(encoded string) template.URL {
	content, err := base64.StdEncoding.DecodeString(encoded[strings.IndexByte(encoded, ',')+1:])
	if err != nil || !strings.HasPrefix(pictureType(content), "image/") {
		return ""
	}
	return template.URL(inline(content))
}

func servePicture(w http.ResponseWriter, content []byte) error {
	w.Header().Set("Content-Type", pictureType(content))
	_, _ = w.Write(content) // fails only if the browser has gone
	return nil
}

func (d *dashboard) screenshot(w http.ResponseWriter, r *http.Request) error {
	evidence, _ := strconv.Atoi(r.FormValue("evidence"))
	picture, err := d.Service.Screenshot(r.Context(), r.PathValue("id"), evidence)
	if err != nil {
		return err
	}
	return servePicture(w, picture)
}

func (d *dashboard) artifact(w http.ResponseWriter, r *http.Request) error {
	artifact, content, err := d.Service.Artifact(r.Context(), r.PathValue("id"), r.PathValue("name"))
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	w.Header().Set("Content-Type", artifact.ContentType())
	w.Header().Set("Content-Length", strconv.FormatInt(artifact.Bytes, 10))
	w.Header().Set("Cache-Control", "private, max-age=3600")
	_, _ = io.Copy(w, content) // the length shows a broken stream
	return nil
}
