package report

import (
	"context"
	"errors"

	"github.com/phonefleet/phonefleet/internal/run"
)

func writeHTML(context.Context, *fetcher, run.Run, string) error { return errors.ErrUnsupported }
