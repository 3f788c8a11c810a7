package task

// A Flow says which flow a task runs.
type Flow struct {
	Name   string            `json:"name,omitempty" doc:"A stored flow's name. Beside source, it only names that in messages."`
	Source string            `json:"source,omitempty" doc:"The text of a flow file."`
	Called map[string]string `json:"called,omitempty" doc:"The texts of the files that it calls, by their paths from its own folder."`
	SHA256 string            `json:"sha256,omitempty" doc:"Stands for source and called once the server has stored them."`
}
