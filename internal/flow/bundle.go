package flow

// A Bundle is the text of a flow and of all that it calls. It is stored, so add to it and never rename.
type Bundle struct {
	Name   string            `json:"name"`
	Source string            `json:"source"`
	Called map[string]string `json:"called,omitempty"`
}

// Program reads every flow of the bundle.
func (b Bundle) Program() (program Program, err error) {
	if program.Main, err = Parse([]byte(b.Source)); err != nil {
		return program, err
	}
	program.Called = map[string]*Flow{}
	for name, source := range b.Called {
		if program.Called[name], err = Parse([]byte(source)); err != nil {
			return program, err
		}
	}
	return program, nil
}
