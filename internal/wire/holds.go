package wire

// A Selection names phones, by id or serial or else by a selector.
type Selection struct {
	Devices []string          `json:"devices,omitempty" maxItems:"10000" doc:"Ids or serials."`
	On      map[string]string `json:"on,omitempty" maxProperties:"100" doc:"A selector, in place of devices."`
}

// A HoldRequest begins or ends holds on phones.
type HoldRequest struct {
	Selection
	Reason string `json:"reason,omitempty" maxLength:"500"`
}

// A Labelling changes the labels of some phones.
type Labelling struct {
	Selection
	Labels map[string]string `json:"labels" doc:"An empty value removes the label."`
}
