package wire

import "github.com/phonefleet/phonefleet/internal/task"

// PushBuild names apps whose files have been uploaded.
type PushBuild struct {
	Name string         `json:"name"`
	Apps []task.Package `json:"apps"`
}
