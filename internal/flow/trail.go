package flow

import "slices"

// A Footprint is what a run has done at one node of its main flow. The log cannot tell that: it leaves out nodes that only compute.
type Footprint struct {
	Visits int `json:"visits"`
	// Failed is of the latest visit.
	Failed bool `json:"failed,omitempty"`
	// Next holds each node that the run has gone to from here.
	Next []string `json:"next,omitempty"`
}

func (v *Visit) leaveFootprint(failed bool) {
	if v.path.Flow != "" {
		return
	}
	left := v.machine.State.Trail[v.path.Key]
	left.Visits, left.Failed = left.Visits+1, failed
	put(&v.machine.State.Trail, v.path.Key, left)
	v.noteWayTo(v.next)
}

func (v *Visit) noteWayTo(key string) {
	left := v.machine.State.Trail[v.path.Key]
	if v.path.Flow == "" && v.machine.node(Place{Key: key}) != nil && !slices.Contains(left.Next, key) {
		left.Next = append(left.Next, key)
		put(&v.machine.State.Trail, v.path.Key, left)
	}
}
