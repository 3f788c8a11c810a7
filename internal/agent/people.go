package agent

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/task"
)

var (
	captchaText = regexp.MustCompile(`(?i)not a robot|(verify|prove|confirm) (that )?you( a|.)re (a )?human|(solve|complete|enter) the (captcha|puzzle)|^captcha$|` +
		`select all (images|squares)|characters (you see|shown)|kein roboter|人机验证|拖动.*(滑块|拼图)|完成安全验证`)
	biometricText = regexp.MustCompile(`(?i)^(touch|place your finger on) the (fingerprint )?sensor|^(confirm|verify|scan) your (fingerprint|face)|` +
		`^looking for your face|fingerabdrucksensor berühren|请?验证(指纹|人脸)|请按压.*指纹`)
	lockText   = regexp.MustCompile(`(?i)to unlock$|^swipe up to open|^(enter|draw) (your )?(pin|pattern|password)|^device locked|entsperren|解锁|锁屏密码`)
	lockID     = regexp.MustCompile(`(?i)keyguard|biometric|screenlock`)
	systemSkin = regexp.MustCompile(`systemui|sceneboard`)
)

// hear files the reply to the question that the last step asked.
func (s *step) hear() {
	if key := s.memory.Pending; key != "" {
		if s.memory.Replies == nil {
			s.memory.Replies = map[string]string{}
		}
		s.memory.Replies[key], s.memory.Pending = strings.TrimSpace(s.Answer), ""
	}
}

// inquire asks a person. It has no opinion if nobody can be asked, or that was asked before.
func (s *step) inquire(key string, question task.Question) verdict {
	if _, asked := s.memory.Replies[key]; asked || !s.CanAsk {
		return verdict{}
	}
	s.memory.Pending = key
	return verdict{ask: &question}
}

// which returns the index of the option that a person chose, or else the question or the failure.
func (s *step) which(prompt string, options []string) (int, verdict) {
	key := s.want.String() + ": " + strings.Join(options, "\n")
	if v := s.inquire(key, task.Question{Type: task.SelectOption, Prompt: prompt, Options: options}); v.decided() {
		return 0, v
	}
	reply := s.memory.Replies[key]
	if at := slices.IndexFunc(options, func(option string) bool { return strings.EqualFold(option, reply) }); at >= 0 {
		return at, verdict{}
	}
	if number, err := strconv.Atoi(reply); err == nil && number >= 1 && number <= len(options) {
		return number - 1, verdict{}
	}
	return 0, fail(task.UnsupportedTask, "AMBIGUOUS",
		"could not %s: it may mean any of %.80q. Name the one that is meant, or open its page first", s.want, options)
}

// whichControl tells controls of one name apart by the text above each.
func (s *step) whichControl(controls []adapters.Element) (int, verdict) {
	var options []string
	for i, control := range controls {
		option := fmt.Sprintf("%.60s (%d from the top)", control.Label, i+1)
		for _, row := range slices.Backward(s.view.Rows) {
			if row.Element.Bounds.Top < control.Bounds.Bottom && !strings.HasPrefix(control.Label, row.Name) {
				option += fmt.Sprintf(", by %.60s", row.Name)
				break
			}
		}
		options = append(options, option)
	}
	return s.which(fmt.Sprintf("Which control on %s is meant by `%s`?", s.where(), s.want), options)
}

// handOff has a person do on the phone what the agent cannot.
func (s *step) handOff(what string) verdict {
	question := task.Question{Type: task.Handoff, Prompt: fmt.Sprintf("To %s, a person must %s on the phone. Approve once that is done.", s.want, what)}
	if v := s.inquire(s.want.String()+": "+what, question); v.decided() {
		return v
	}
	return fail(task.SafetyBlocked, "PERSON_NEEDED", "could not %s: a person must %s on %s. Do that first, or use a test build that does not ask", s.want, what, s.where())
}

// lockedOut hands over a lock screen or the system's own check of a finger or face.
func (s *step) lockedOut() verdict {
	if systemSkin.MatchString(s.Screen.Package) && slices.ContainsFunc(s.Screen.Elements, func(e adapters.Element) bool {
		return lockID.MatchString(e.ID) || e.Role == adapters.RoleText && lockText.MatchString(e.Label)
	}) {
		return s.handOff("get past the lock")
	}
	return verdict{}
}

// challenged hands over an app's test for a person.
func (s *step) challenged() verdict {
	const longestPrompt = 80
	// A long page only mentions such a test.
	if len(s.view.Rows) > 20 {
		return verdict{}
	}
	for _, e := range s.Screen.Elements {
		switch {
		case e.Role == adapters.RoleField || len(e.Label) > longestPrompt:
		case captchaText.MatchString(e.Label):
			return s.handOff("solve the captcha")
		case biometricText.MatchString(e.Label):
			return s.handOff("pass the fingerprint or face check")
		}
	}
	return verdict{}
}
