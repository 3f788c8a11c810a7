package client

import (
	"context"
	"net/http"
	"os"

	"github.com/phonefleet/phonefleet/internal/task"
)

// Upload sends those files of the packages that the server lacks.
func (c *Client) Upload(ctx context.Context, packages []task.Package) error {
	for _, app := range packages {
		for _, file := range app.Files {
			if err := c.upload(ctx, file); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Client) upload(ctx context.Context, file task.File) error {
	path := "/v1/files/" + file.SHA256
	if answer, err := c.open(ctx, request{method: http.MethodGet, path: path}); err == nil {
		return answer.Close()
	}
	content, err := os.Open(file.Path)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	answer, err := c.open(ctx, request{method: http.MethodPut, path: path, body: content})
	if err != nil {
		return err
	}
	return answer.Close()
}
