package wire

// A NewItem is added to a resource pool, or replaces the item with its id.
type NewItem struct {
	ID      string            `json:"id,omitempty" doc:"Without one, it is made from the fields."`
	Fields  map[string]string `json:"fields,omitempty"`
	Secrets map[string]string `json:"secrets,omitempty" doc:"Further fields, each as the name of a stored secret."`
}
