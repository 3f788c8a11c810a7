package api

import (
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/phonefleet/phonefleet/internal/access"
	"github.com/phonefleet/phonefleet/internal/service"
	"github.com/phonefleet/phonefleet/internal/task"
)

type fileRequest struct {
	Digest  string `path:"sha256" pattern:"^[0-9a-f]{64}$"`
	content io.Reader
}

// Resolve takes the body as a stream, since an app can be gigabytes.
func (r *fileRequest) Resolve(request huma.Context) []error {
	r.content = request.BodyReader()
	return nil
}

func addUploadRoutes(routes huma.API, s *service.Service) {
	huma.Register(routes, operation(http.MethodGet, "/v1/files/{sha256}", "check-file", "Ask whether a file has been uploaded"),
		func(ctx context.Context, in *fileRequest) (*struct{}, error) {
			return done(s.CheckFile(ctx, in.Digest))
		})
	upload := operation(http.MethodPut, "/v1/files/{sha256}", "upload-file", "Upload the request's body as a file for tasks to install")
	upload.MaxBodyBytes = task.MaxPackageBytes
	huma.Register(routes, needs(access.Submitter, upload),
		func(ctx context.Context, in *fileRequest) (*struct{}, error) {
			return done(s.PutFile(ctx, in.Digest, in.content))
		})
}
