package agent

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/agent/terms"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A slot is the kind of thing that a field takes or an input holds.
type slot string

const (
	passwordSlot slot = "password"
	codeSlot     slot = "code"
	userSlot     slot = "user"
)

var (
	passwordName = regexp.MustCompile(`(?i)pass(word|code|phrase|wd|wort)|\b(pass|pwd?|pin)\b|kennwort|密码`)
	codeName     = regexp.MustCompile(`(?i)\b(otp|2fa|(verification|security|one.time|sms) code)\b|验证码`)
	userName     = regexp.MustCompile(`(?i)\b(user ?(name|id)?|e-?mail|login|account|phone|mobile|benutzer(name)?)\b|用户名|账号|帐号|邮箱|手机号`)
	secretName   = regexp.MustCompile(`(?i)secret|token|\b(key|cvv|cvc|card)\b`)
	slotName     = regexp.MustCompile(`(?i)^((account|user)(.s)? )?(pass(word|code)|pin|user ?(name|id)?|login|e-?mail( address)?|phone number|(verification|security) code)$`)
	pointsAtOne  = regexp.MustCompile(`(?i)^(the|my) (given|provided|supplied) `)
	nameBreaks   = strings.NewReplacer("_", " ", ".", " ")
)

func slotOf(name string) slot {
	switch name = nameBreaks.Replace(name); {
	case codeName.MatchString(name):
		return codeSlot
	case passwordName.MatchString(name):
		return passwordSlot
	case userName.MatchString(name):
		return userSlot
	}
	return ""
}

func fieldSlot(field page.Field) slot {
	if field.Search {
		return ""
	}
	kind := slotOf(strings.Join(field.Names, " | "))
	if field.Element.Password && kind != codeSlot {
		return passwordSlot
	}
	return kind
}

func (s *step) inputNames() []string { return slices.Sorted(maps.Keys(s.Inputs)) }

func (s *step) inputSlot(name string) slot {
	return cmp.Or(slotOf(name), slotOf(s.Inputs[name].Description))
}

// inputText is the input as a screen shows it. A secret goes by its mask until the phone's host types it.
func (s *step) inputText(name string) string {
	if s.Inputs[name].Secret != "" {
		return task.SecretMask(name)
	}
	return s.Inputs[name].Value
}

// secretIn returns the secret input whose mask the text holds.
func (s *step) secretIn(text string) string {
	for _, name := range s.inputNames() {
		if s.Inputs[name].Secret != "" && strings.Contains(text, task.SecretMask(name)) {
			return name
		}
	}
	return ""
}

// inputsCalled returns the inputs that a phrase means: by name, else by description, else by kind.
func (s *step) inputsCalled(phrase string) []string {
	wanted, kind := terms.NewName(phrase), slotOf(phrase)
	for _, fits := range []func(string) bool{
		func(name string) bool { return wanted.Grade(nameBreaks.Replace(name)) == terms.Exact },
		func(name string) bool { return wanted.Grade(s.Inputs[name].Description) >= terms.Loose },
		func(name string) bool { return kind != "" && s.inputSlot(name) == kind },
	} {
		if found := slices.DeleteFunc(s.inputNames(), func(name string) bool { return !fits(name) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

// inputFor returns the text of the input that a phrase means, asking a person where that helps.
func (s *step) inputFor(phrase string) (string, verdict) {
	switch names := s.inputsCalled(phrase); len(names) {
	case 0:
		return s.missingInput(phrase)
	case 1:
		return s.inputText(names[0]), verdict{}
	default:
		at, v := s.which(fmt.Sprintf("Which input is the %.60s?", phrase), names)
		return s.inputText(names[at]), v
	}
}

// missingInput never asks for a secret, because an answer is stored in the clear.
func (s *step) missingInput(name string) (string, verdict) {
	key := "input " + name
	if slotOf(name) == passwordSlot || secretName.MatchString(nameBreaks.Replace(name)) {
		return "", fail(task.UnsupportedTask, "INPUT_MISSING", "could not %s: the task has no input %.60q. Give it with --secret", s.want, name)
	}
	if reply := s.memory.Replies[key]; reply != "" {
		return reply, verdict{}
	}
	if v := s.inquire(key, task.Question{Type: task.TextQuestion, Prompt: fmt.Sprintf("What is the value of %.60q? It is needed to %s.", name, s.want)}); v.decided() {
		return "", v
	}
	return "", fail(task.UnsupportedTask, "INPUT_MISSING", "could not %s: the task has no input %.60q. Give it with --input", s.want, name)
}

// resolve puts the inputs' values into the current requirement.
func (s *step) resolve() verdict {
	want := s.memory.Todo[0]
	var open verdict
	if want.Planned {
		s.want = want // a model's words ask a person for nothing
		return open
	}
	for _, text := range []*string{&want.Name, &want.Value, &want.Body, &want.Whole} {
		*text = goal.Reference.ReplaceAllStringFunc(*text, func(reference string) (value string) {
			name := reference[2 : len(reference)-1]
			if _, ok := s.Inputs[name]; ok {
				return s.inputText(name)
			}
			if !open.decided() {
				value, open = s.missingInput(name)
			}
			return value
		})
	}
	if open.decided() {
		return open
	}
	if s.meansInput(want) {
		want.Value, open = s.inputFor(want.Input)
	} else if want.Input = ""; want.Kind == goal.Type && goal.Reference.FindString(s.memory.Todo[0].Value) == s.memory.Todo[0].Value {
		want.Input = strings.Trim(s.memory.Todo[0].Value, "${}")
	}
	if !open.decided() {
		s.want, s.name = want, terms.NewName(want.Name)
	}
	return open
}

// meansInput tells "type the password" from "type the end".
func (s *step) meansInput(want goal.Requirement) bool {
	switch {
	case want.Input == "":
		return false
	case want.Value == want.Input:
		_, ok := s.Inputs[want.Input]
		return ok
	}
	return pointsAtOne.MatchString(want.Value) || slotName.MatchString(want.Input) ||
		slotOf(want.Input) == "" && len(s.inputsCalled(want.Input)) > 0
}

// fieldsFor returns the fields that an input belongs in: by name or description, else by kind.
func (s *step) fieldsFor(input string) []page.Field {
	name, description, kind := terms.NewName(nameBreaks.Replace(input)), terms.NewName(s.Inputs[input].Description), s.inputSlot(input)
	named := s.fieldsWhere(func(f page.Field) bool {
		return slices.ContainsFunc(f.Names, func(n string) bool { return max(name.Grade(n), description.Grade(n)) >= terms.Loose })
	})
	if len(named) > 0 || kind == "" {
		return named
	}
	return s.fieldsOf(kind)
}

func (s *step) fieldsOf(kind slot) []page.Field {
	return s.fieldsWhere(func(f page.Field) bool { return fieldSlot(f) == kind })
}

func (s *step) fieldsWhere(keep func(page.Field) bool) []page.Field {
	return slices.DeleteFunc(slices.Clone(s.view.Fields), func(f page.Field) bool { return !keep(f) })
}

// formFields are the fields that hold content, as a search field does not.
func (s *step) formFields() []page.Field {
	return s.fieldsWhere(func(f page.Field) bool { return !f.Search })
}
