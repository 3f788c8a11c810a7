package task

// A Fixture is what surrounds a task's own work on its phone.
type Fixture struct {
	Reset     string            `json:"reset,omitempty" enum:"none,restart,clear_data,reinstall" doc:"What is done to the app first."`
	Settings  Settings          `json:"settings,omitzero" doc:"Applied to the phone or selected on, and restored when the lease ends."`
	Setup     *Flow             `json:"setup,omitempty"`
	Teardown  *Flow             `json:"teardown,omitempty" doc:"Runs even after a failure."`
	Resources map[string]string `json:"resources,omitempty" doc:"For each name, the pool that one item is leased from. Its fields are the inputs NAME.FIELD."`
	// Screenshots and Video say how much evidence is kept, beyond the last screen.
	Screenshots string `json:"screenshots,omitempty" enum:"last,steps"`
	Video       bool   `json:"video,omitempty"`
}

// Settings are what a task asks of its phone.
type Settings struct {
	Locale      string `json:"locale,omitempty"`
	Animations  *bool  `json:"animations,omitempty"`
	Permissions string `json:"permissions,omitempty" enum:"grant,revoke" doc:"For all that the app asks for."`
}

// An Instrumentation is a test package that the phone's own runner runs.
type Instrumentation struct {
	Package map[string]string `json:"package" doc:"The test package or bundle, by platform."`
	Runner  string            `json:"runner,omitempty"`
	Module  string            `json:"module,omitempty" doc:"On HarmonyOS, the test module."`
	Tests   []string          `json:"tests,omitempty" doc:"Only these, each as CLASS or CLASS#METHOD."`
	Args    map[string]string `json:"args,omitempty"`
	Split   string            `json:"split,omitempty" enum:"none,class,method" doc:"In a run, each part is a case of its own."`
	List    bool              `json:"list,omitempty" doc:"Name the tests, and run none."`
}

// A Test is one method of an Instrumentation.
type Test struct {
	Class   string `json:"class"`
	Method  string `json:"method"`
	Status  string `json:"status" enum:"listed,passed,failed,skipped"`
	Message string `json:"message,omitempty"`
}

// An Artifact is a file of evidence that a task has left.
type Artifact struct {
	Name string `json:"name" doc:"Unique in the task, and safe as a file's name."`
	Kind string `json:"kind" enum:"screenshot,tree,log,crash,video,output"`
	Step int    `json:"step,omitempty" doc:"The step whose screen it shows. The last screen has none."`
	// Target is the area that the step touched: left, top, right and bottom, in the picture's own pixels.
	Target *[4]int `json:"target,omitempty"`
	Bytes  int64   `json:"bytes"`
}

// Membership ties a task to the run that made it.
type Membership struct {
	Run   string `json:"run_id"`
	Suite string `json:"suite"`
	Case  string `json:"case"`
	Cell  string `json:"cell"`

	Experiment bool `json:"experiment,omitempty" doc:"It only serves to find the blame."`
}
