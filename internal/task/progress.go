package task

// Progress is how far the agent has come with a goal, as of its last decision.
type Progress struct {
	Attempt int    `json:"attempt"`
	Subtask int    `json:"subtask" doc:"Counts from 0."`
	Subgoal string `json:"subgoal,omitempty" doc:"The part of the goal that it works on."`
	Proved  int    `json:"proved" doc:"Parts of the goal for which code has evidence."`
	Left    int    `json:"left" doc:"Parts that are still to do."`
}

// A SubtaskEnd tells of one subtask that was pursued to a verdict.
type SubtaskEnd struct {
	Verified bool   `json:"verified"`
	Answer   string `json:"answer,omitempty"`
	Steps    int    `json:"steps"`
	Evidence int    `json:"evidence" doc:"How many entries of the task's evidence are this subtask's."`
}
