package running

import "context"

// Drop deletes a run that has ended. Its attempts must be gone, or a new run with its id would take their verdicts for its own.
func (r *Runs) Drop(ctx context.Context, id string) error {
	r.accepting.Lock()
	defer r.accepting.Unlock()
	if err := r.store.Drop(ctx, id); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if group := r.records[id].Run.Group; r.newest[group].ID == id {
		delete(r.newest, group)
	}
	delete(r.records, id)
	return nil
}
