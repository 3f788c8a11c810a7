package activities

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/redact"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A dossier is what a worker holds towards the evidence of one lease. The phone's turn guards all but its warnings.
type dossier struct {
	epoch    uint64
	fixture  task.Fixture
	redactor redact.Redactor
	// logMark is the time of the last line that the phone had logged before the lease. Without logMarked there is none.
	logMark   string
	logMarked bool
	// pictured holds, for each step that has a picture, the move that it is of.
	pictured map[int]string
	film     *film
	filmed   bool
	tests    []task.Test

	mu       sync.Mutex
	warnings []string
}

func (d *dossier) warn(format string, args ...any) {
	const maxWarnings = 10
	d.mu.Lock()
	defer d.mu.Unlock()
	if warning := d.redactor.Text(fmt.Sprintf(format, args...)); len(d.warnings) < maxWarnings && !slices.Contains(d.warnings, warning) {
		d.warnings = append(d.warnings, warning)
	}
}

func (d *dossier) warned() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.warnings)
}

// attend opens the dossier at a lease's first activity, and starts the film once the phone is prepared.
func (p *phone) attend(ctx context.Context, v visit, in input) error {
	_, preparing := in.(task.PrepareInput)
	_, collecting := in.(task.CollectInput)
	if p.dossier == nil || p.dossier.epoch != v.lease.Epoch {
		record, err := p.store.Task(ctx, v.call.Task)
		if err != nil {
			return err
		}
		p.stopFilming(ctx, 0)
		spec := record.Task.Spec
		p.unmasked = adapters.Screen{}
		p.dossier = &dossier{epoch: v.lease.Epoch, redactor: p.secrets.redactor, pictured: map[int]string{}}
		if spec.Selftest != nil || spec.InstallOnly {
			return nil
		}
		p.dossier.fixture = spec.Fixture
		// If the host restarted during the lease, the log of before is left out with that of earlier tasks.
		p.dossier.logMark, p.dossier.logMarked = markLog(ctx, v.device)
	}
	if d := p.dossier; d.fixture.Video && !d.filmed && !preparing && !collecting {
		d.filmed = true
		p.startFilming(ctx, v)
	}
	return nil
}

// exhibit stores an artifact. Failing to is only a warning.
func (p *phone) exhibit(ctx context.Context, call task.Call, artifact task.Artifact, content []byte) (ref string) {
	ref, err := p.store.PutExhibit(ctx, call, artifact, bytes.NewReader(content))
	if err != nil {
		p.dossier.warn("%s was not kept: %v", artifact.Name, err)
		return ""
	}
	return ref
}
