// Package wire holds what the HTTP API and its clients both know. Its JSON is
// a promise to users: add to it, and never rename.
package wire

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"time"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/refusal"
	"github.com/phonefleet/phonefleet/internal/task"
)

// Backends tell a host how to reach Temporal and NATS.
type Backends struct {
	Temporal string `json:"temporal" doc:"HOST:PORT. Without HOST, the API's."`
	NATS     string `json:"nats"`
	Token    string `json:"token"`
	Host     string `json:"host,omitempty" doc:"The host that the token is confined to, which reaches the stores through fleetd."`
	TLS      bool   `json:"tls,omitempty" doc:"Both show the API's certificate."`
	// Trust is the client's side of that TLS.
	Trust *tls.Config `json:"-"`

	ExternalTemporal *Cluster `json:"external_temporal,omitempty" doc:"Takes the place of temporal."`
	ExternalNATS     *Cluster `json:"external_nats,omitempty" doc:"Takes the place of nats."`
	Servers          []string `json:"servers,omitempty" doc:"The URL of each fleetd, if there may be several."`
	// Fence, unless it is nil, must hold for anything to be sent.
	Fence func() bool `json:"-"`
}

// A Plan is what a submission would do.
type Plan struct {
	Spec     task.Spec          `json:"spec" doc:"With the server's defaults filled in."`
	Devices  []devicepool.Phone `json:"devices" doc:"The phones that could take it."`
	Warnings []string           `json:"warnings"`
}

// A Decision is what a task's first step would be.
type Decision struct {
	Package    string               `json:"package" doc:"The app in front."`
	Provider   string               `json:"provider"`
	ModelCalls int                  `json:"model_calls"`
	Candidates []task.Consideration `json:"candidates"`
	Choice     string               `json:"choice"`
	Question   *task.Question       `json:"question,omitempty" doc:"What a person would be asked first."`
	Failure    *task.Failure        `json:"failure,omitempty"`
}

// An Answer replies to a task's open question.
type Answer struct {
	Question string `json:"question_id,omitempty" doc:"Refuse the answer unless this is the open question."`
	Answer   string `json:"answer,omitempty"`
	Approve  bool   `json:"approve,omitempty" doc:"For an approval or a handoff."`
	Deny     bool   `json:"deny,omitempty" doc:"For any question."`
	By       string `json:"by,omitempty" maxLength:"100" doc:"Who says so. It is recorded beside the token's name, and not checked."`
}

// A Secret is all that can be read back of one.
type Secret struct {
	Name  string    `json:"name"`
	SetAt time.Time `json:"set_at"`
}

// A SecretValue sets a secret.
type SecretValue struct {
	Value string `json:"value"`
}

// A Filter picks tasks. A zero field picks all.
type Filter struct {
	Status []task.Status
	Device string
	Since  time.Time
	Limit  int
	// Run and Suite pick the attempts of runs.
	Run, Suite string
}

// Limits on a list of tasks.
const (
	DefaultListLimit = 50
	MaxListLimit     = 1000
)

// An Update is one message of a task's stream: an event, or the task when its
// status or reason has changed. The last one holds the task in a final state.
type Update struct {
	Event *task.Event `json:"event,omitempty"`
	Task  *task.Task  `json:"task,omitempty"`
}

// A Refusal is a request that the server will not serve. Detail names the
// cause and the remedy. As JSON it is an RFC 9457 problem.
type Refusal = refusal.Error

// Invalid refuses bad input.
func Invalid(format string, args ...any) error {
	return &Refusal{Status: http.StatusUnprocessableEntity, Detail: fmt.Sprintf(format, args...)}
}

// NotFound refuses a name that the server does not know.
func NotFound(format string, args ...any) error {
	return &Refusal{Status: http.StatusNotFound, Detail: fmt.Sprintf(format, args...)}
}

// Conflict refuses what the present state does not allow.
func Conflict(format string, args ...any) error {
	return &Refusal{Status: http.StatusConflict, Detail: fmt.Sprintf(format, args...)}
}

// Unavailable refuses for a fault of the fleet.
func Unavailable(format string, args ...any) error {
	return &Refusal{Status: http.StatusServiceUnavailable, Detail: fmt.Sprintf(format, args...)}
}
