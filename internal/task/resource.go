package task

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Limits on resources.
const (
	MaxResources      = 10 // of one task
	MaxResourceFields = 20
)

// A Resource is an item of a pool, as a task was granted it.
type Resource struct {
	Pool   string                `json:"pool"`
	ID     string                `json:"id"`
	Fields map[string]InputValue `json:"fields"`
}

var (
	resourceWord      = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,38}$`)
	poolName          = nameRule{regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`), 80}
	itemID            = nameRule{regexp.MustCompile(`^[\pL\pN+][\pL\pN_.@+:-]*$`), 120}
	resourceReference = regexp.MustCompile(`\$\{(\w+)\.(\w+)\}`)
)

// ValidatePoolName refuses what cannot name a pool of resources.
func ValidatePoolName(name string) error {
	if !poolName.MatchString(name) {
		return fmt.Errorf("%.90q cannot name a resource pool; use up to 80 letters, digits, . _ and -, as in shop-users", name)
	}
	return nil
}

// Validate reports the first thing wrong with an item.
func (r Resource) Validate() error {
	if !itemID.MatchString(r.ID) {
		return fmt.Errorf("%.130q cannot be an item's id; use up to 120 letters, digits and . _ @ + : -", r.ID)
	}
	if len(r.Fields) > MaxResourceFields {
		return fmt.Errorf("the item has more than %d fields; remove some", MaxResourceFields)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Fields)) {
		if !resourceWord.MatchString(name) {
			return fmt.Errorf("a task could not read the field %.60q; name it with up to 39 ASCII letters, digits and _, as in user_name", name)
		}
		if err := r.Fields[name].validate(name); err != nil {
			return fmt.Errorf("field %s: %w", name, err)
		}
	}
	return ValidatePoolName(r.Pool)
}

func (s Spec) validateResources() error {
	if len(s.Resources) > MaxResources {
		return fmt.Errorf("the task has more than %d resources; remove some", MaxResources)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Resources)) {
		if !resourceWord.MatchString(name) {
			return fmt.Errorf("resources: %.60q could not be read as ${name.field}; use up to 39 ASCII letters, digits and _, as in account", name)
		}
		if err := ValidatePoolName(s.Resources[name]); err != nil {
			return fmt.Errorf("resources: %w", err)
		}
		for _, platform := range Platforms {
			for input := range s.InputsOn(platform) {
				if strings.HasPrefix(input, name+".") {
					return errors.New("the input " + input + " clashes with the fields of the resource " + name + "; rename one")
				}
			}
		}
	}
	return nil
}

// FieldsRead returns the fields of a resource that the task's goals and checks name.
func (s Spec) FieldsRead(resource string) (fields []string) {
	texts, checks := []string{s.Goal}, slices.Clone(s.Expect)
	for _, subtask := range s.Subtasks {
		texts, checks = append(texts, subtask.Goal), append(checks, subtask.Expect...)
	}
	for _, check := range checks {
		texts = append(texts, check.Text, check.NoText, check.Exact, check.Regex, check.ID)
	}
	for _, match := range resourceReference.FindAllStringSubmatch(strings.Join(texts, "\n"), -1) {
		if match[1] == resource {
			fields = append(fields, match[2])
		}
	}
	return fields
}

// Equipped returns the task's spec with the fields of its resources among the inputs.
func (t Task) Equipped() Spec {
	spec := t.Spec
	spec.Inputs = maps.Clone(spec.Inputs)
	for name, resource := range t.Resources {
		for field, value := range resource.Fields {
			spec.SetInput("", name+"."+field, value)
		}
	}
	return spec
}

// Fill puts the fields of the task's resources into checks. A secret one becomes what secret gives for its input.
// It fails on a field that the item lacks, since a no_text that names one could never fail.
func (t Task) Fill(checks []Check, secret func(input string) string) (_ []Check, err error) {
	fill := func(text string, quote func(string) string) string {
		return resourceReference.ReplaceAllStringFunc(text, func(reference string) string {
			input := reference[2 : len(reference)-1]
			name, field, _ := strings.Cut(input, ".")
			resource, leased := t.Resources[name]
			value, has := resource.Fields[field]
			switch {
			case leased && !has:
				err = Fail(UnsupportedTask, "INPUT_MISSING", "a check names %s, and item %s of %s has no such field; add it with `fleetctl resource add`", reference, resource.ID, resource.Pool)
			case value.Secret != "":
				return quote(secret(input))
			case has:
				return quote(value.Value)
			}
			return reference
		})
	}
	checks = slices.Clone(checks)
	for i := range checks {
		c := &checks[i]
		for _, text := range []*string{&c.Text, &c.NoText, &c.Exact, &c.ID} {
			*text = fill(*text, strings.Clone)
		}
		c.Regex = fill(c.Regex, regexp.QuoteMeta)
	}
	return checks, err
}
