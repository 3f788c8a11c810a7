package wire

import "time"

// DraftTimeout bounds the writing of one flow, repairs included.
const DraftTimeout = 10 * time.Minute

// A DraftRequest asks the chat model for a flow.
type DraftRequest struct {
	Request  string `json:"request" doc:"What the flow should do, in plain language."`
	App      string `json:"app,omitempty" doc:"The app's package or bundle name."`
	Platform string `json:"platform,omitempty" doc:"android or harmonyos. The default is the device's, or else both."`
	Device   string `json:"device,omitempty" doc:"A phone whose present screen is shown to the model."`
}

// A Draft is a flow in which lint found no error. It has not been run.
type Draft struct {
	Source    string          `json:"source" doc:"The text of the flow's file."`
	Warnings  []string        `json:"warnings"`
	Dangerous []DangerousNode `json:"dangerous"`
	Attempts  int             `json:"attempts"`
}

// A DangerousNode needs a role that allows it.
type DangerousNode struct {
	Node string `json:"node"`
	Type string `json:"type"`
	Line int    `json:"line"`
}
