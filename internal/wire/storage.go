package wire

import (
	"fmt"
	"net/http"

	"github.com/phonefleet/phonefleet/internal/task"
)

// Storage says what the fleet stores, and how much more it may.
type Storage struct {
	UsedBytes    int64            `json:"used_bytes"`
	Parts        map[string]int64 `json:"parts" doc:"The bytes of each bucket, and of the embedded Temporal's database."`
	CapBytes     int64            `json:"cap_bytes" doc:"Zero for none."`
	FreeBytes    *int64           `json:"free_bytes" doc:"On the data directory's disk. Null with an external NATS."`
	MinFreeBytes int64            `json:"min_free_bytes"`
	Retention    task.Duration    `json:"retention" doc:"Zero keeps everything."`
	Full         string           `json:"full,omitempty" doc:"Why new work is refused, and the remedy."`
}

// A PruneRequest asks to delete now what a shorter retention would.
type PruneRequest struct {
	OlderThan task.Duration `json:"older_than"`
}

// Pruned counts what was deleted.
type Pruned struct {
	Runs      int   `json:"runs"`
	Tasks     int   `json:"tasks"`
	Artifacts int   `json:"artifacts"`
	Builds    int   `json:"builds"`
	Files     int   `json:"files" doc:"Uploads and flows."`
	Bytes     int64 `json:"bytes" doc:"Of the artifacts and files."`
}

// NoRoom refuses new work for want of disk space.
func NoRoom(why string) error { return &Refusal{Status: http.StatusInsufficientStorage, Detail: why} }

// Megabyte is the unit of the settings that end in _mb.
const Megabyte = 1 << 20

// Megabytes words a size.
func Megabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/Megabyte) }
