package agent

import (
	"regexp"
	"slices"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/agent/page"
	"github.com/phonefleet/phonefleet/internal/check/words"
	"github.com/phonefleet/phonefleet/internal/task"
)

var (
	signInLabel  = regexp.MustCompile(`(?i)^((sign|log)[ -]?(in|on)( now)?|anmelden|einloggen|(立即)?登 ?录)$`)
	signOutLabel = regexp.MustCompile(`(?i)^((sign|log)[ -]?(out|off)|abmelden|退出登录)$`)
	furtherStep  = regexp.MustCompile(`(?i)\b(verif(y|ication)|check your|approve|signing in|logging in|please wait|two.(step|factor)|expired)\b|验证|正在登录`)
	refusalText  = regexp.MustCompile(`(?i)\b(wrong|incorrect|invalid|failed|error|denied|declined|locked|suspended|try again|unable to|could not|couldn.t|too many|falsch|gesperrt|account\b.{0,20}\b(blocked|disabled|banned|deactivated))\b|错误|失败|不正确|已被?(冻结|封禁|停用)`)
	signUpText   = regexp.MustCompile(`(?i)sign up|register|create (an |your )?account|forgot|registrieren|注册|忘记`)
	welcomeText  = regexp.MustCompile(`(?i)^(welcome( back)?|hello|hi|good (morning|afternoon|evening)|(you are |you.re )?(signed|logged) in|willkommen|hallo)\b|^(欢迎|你好|登录成功)`)
)

// signingIn is the state of a sign-in, which may take several pages.
type signingIn struct {
	Filled []slot `json:"filled,omitempty"`
	// Sent is how many of those had been filled when a button was last pressed.
	Sent   int  `json:"sent,omitempty"`
	Handed bool `json:"handed,omitempty"` // a person was asked to do it
}

// signIn fills the form once. A second try with the same password could only lock the account.
func (s *step) signIn() verdict {
	state := &s.progress.SignIn
	if s.moved != nil && s.moved.Purpose == toAct {
		state.Sent = len(state.Filled)
	}
	sent := state.Sent > 0 && state.Sent == len(state.Filled)
	if s.Screen.Dialog != "" && len(s.view.Fields) == 0 {
		if sent {
			return s.signInRefused()
		}
		return verdict{}
	}
	for _, kind := range []slot{userSlot, passwordSlot, codeSlot} {
		if field, ok := s.loginField(kind); ok && !slices.Contains(state.Filled, kind) {
			if line := s.otherBusiness(); line != "" {
				return fail(task.SafetyBlocked, "NOT_A_SIGN_IN",
					"could not sign in: %s says %.120q, so its form does more than that, and it was left alone. Spell out its steps in the goal if you mean them", s.where(), line)
			}
			if v := s.fillLogin(kind, field); v.decided() {
				return v
			}
			state.Filled, s.progress.Typing, sent = append(state.Filled, kind), typing{}, false
		}
	}
	button, hasButton := s.buttonMatching(signInLabel)
	onForm := len(s.fieldsOf(passwordSlot))+len(s.fieldsOf(codeSlot)) > 0
	switch {
	case !sent && len(state.Filled) > 0 && len(s.formFields()) > 0:
		return firstVerdict(s.challenged, s.sendLogin)
	case !onForm && !hasButton && (state.Handed || sent && slices.Contains(state.Filled, passwordSlot) || slices.Contains(state.Filled, codeSlot)):
		return firstVerdict(s.challenged, s.signedIn)
	case sent:
		return firstVerdict(s.challenged, s.loginUnanswered)
	case hasButton && s.progress.Acts == 0:
		return must(tapRow(toAct, button))
	}
	return s.signedInBefore()
}

func (s *step) loginField(kind slot) (page.Field, bool) {
	if field, ok := s.fieldInUse(); ok && s.progress.Typing.Slot == kind {
		return field, true
	}
	passwords := s.fieldsOf(passwordSlot)
	// Two password fields make or change a password, and a lone address field may be a newsletter's.
	if len(passwords) > 1 || !s.hasButton(signInLabel) && s.progress.Acts == 0 && !signInLabel.MatchString(s.view.Title) && (len(passwords) == 0 || len(s.formFields()) > 2) {
		return page.Field{}, false
	}
	fields := s.fieldsOf(kind)
	if kind == userSlot && len(fields) == 0 && len(passwords) == 1 {
		fields = s.fieldsWhere(func(f page.Field) bool { return !f.Search && fieldSlot(f) == "" })
	}
	if len(fields) != 1 {
		return page.Field{}, false
	}
	return fields[0], true
}

func (s *step) fillLogin(kind slot, field page.Field) verdict {
	text, phrase := s.want.Value, "user name"
	switch kind {
	case passwordSlot:
		text, phrase = s.want.Body, "password"
	case codeSlot:
		text, phrase = "", "verification code"
	default:
	}
	if text == "" {
		if s.memory.Previous.Kind == goal.Type && (slices.Contains(s.memory.Typed, field.Value) || field.Element.Password && s.memory.TypedPassword) {
			return verdict{} // the goal's own steps have filled it
		}
		if s.CanAsk && s.want.Body == "" && len(s.fieldsOf(passwordSlot)) > 0 && len(s.inputsCalled("password")) == 0 && !s.memory.TypedPassword {
			s.progress.SignIn.Handed = true
			return s.handOff("enter the account's password")
		}
		var open verdict
		if text, open = s.inputFor(phrase); open.decided() {
			return open
		}
	}
	s.progress.Typing.Slot = kind
	return s.fill(field, text)
}

func (s *step) sendLogin() verdict {
	button, ok := s.buttonMatching(signInLabel)
	if !ok {
		button, ok = s.acceptButton()
	}
	fields := s.formFields()
	o := submit(fields[len(fields)-1])
	if o.purpose = toAct; ok {
		o = tapRow(toAct, button)
	}
	o.stage = s.progress.Acts
	return must(o)
}

func (s *step) signedIn() verdict {
	if v := s.signInRefused(); v.decided() {
		return v
	}
	if s.Screen.Loading {
		return firstVerdict(func() verdict { return s.wait(longestWait) }, s.loginUnanswered)
	}
	if s.onLauncher() || s.Screen.Package != s.memory.App || len(s.formFields()) > 0 || s.saying(furtherStep) != "" {
		return s.leaveToExpect("the form gave way to " + s.where() + ", which may be a further part of it")
	}
	if s.hasButton(retryLabel) || len(s.complaints()) > 0 && len(s.buttons()) < fullPageControls {
		return s.leaveToExpect("the form gave way to " + s.where() + ", which reports trouble")
	}
	if sign := s.signOfSession(); sign != "" {
		return s.proved("the sign-in form was accepted and gave way to %s, which shows %s", s.where(), sign)
	}
	return s.unproved("the form gave way to " + s.where() + ", which shows no sign of an account")
}

// fullPageControls is the least that tells a page of the app from a notice with a button or two.
const fullPageControls = 4

// signOfSession names what shows that somebody is signed in, and is empty if nothing does.
func (s *step) signOfSession() string {
	user := s.userName()
	switch {
	case s.hasButton(signOutLabel):
		return "a way to sign out"
	case user != "" && slices.ContainsFunc(s.view.Rows, func(row page.Row) bool { return words.Contains(row.Element.Label, user) }):
		return "the user's name"
	case s.saying(welcomeText) != "":
		return "a welcome"
	case len(s.complaints()) == 0 && len(s.view.Switches)+len(s.namedControls()) >= fullPageControls:
		return "the app's controls"
	}
	return ""
}

func (s *step) namedControls() []page.Row {
	return slices.DeleteFunc(slices.Clone(s.view.Rows), func(row page.Row) bool { return !row.Element.Clickable || row.BesideSwitch })
}

func (s *step) userName() string {
	if names := s.inputsCalled("user name"); s.want.Value == "" && len(names) > 0 {
		return s.inputText(names[0])
	}
	return s.want.Value
}

func (s *step) loginUnanswered() verdict {
	if v := s.signInRefused(); v.decided() || s.progress.Act == nil {
		return v
	}
	return s.unchanged()
}

func (s *step) signInRefused() verdict {
	complaint := s.saying(refusalText)
	if complaint == "" {
		return verdict{}
	}
	return fail(task.CheckFailed, "SIGN_IN_REFUSED", "could not sign in: %s says %.120q. Check the account and its password", s.where(), complaint)
}

// signedInBefore accepts a session that was there already, if it is the right user's.
func (s *step) signedInBefore() verdict {
	if !s.hasButton(signOutLabel) {
		return verdict{}
	}
	user := s.userName()
	if user == "" || slices.ContainsFunc(s.view.Rows, func(row page.Row) bool {
		return slices.ContainsFunc(append([]string{row.Name}, row.Details...), func(text string) bool { return words.Fold(text) == words.Fold(user) })
	}) {
		s.note(Note{Kind: Obstacle, Name: "the account was signed in already, so the way there was not seen"})
		return s.proved("%s shows that the account is signed in already", s.where())
	}
	return s.leaveToExpect("an account is signed in already, and " + s.where() + " does not show that it is this one")
}

// coveredBySecret reports whether a move of the credentials class only hands
// over a secret that the task declared, which is its approval.
func (s *step) coveredBySecret(o option) bool {
	if o.Secret != "" {
		return true
	}
	if s.App != "" && s.Screen.Package != s.App {
		return false
	}
	named, typedHere := o.Action.Kind == adapters.Tap && signInLabel.MatchString(o.name), s.memory.SecretOn == s.pageName()
	if s.want.Kind != goal.SignIn {
		return typedHere && (named || o.Action.Kind == adapters.PressKey && s.onlySignsIn())
	}
	declared := s.secretIn(s.want.Body) != "" || s.want.Body == "" &&
		slices.ContainsFunc(s.inputsCalled("password"), func(name string) bool { return s.Inputs[name].Secret != "" })
	// The buttons that lead to the password field send no password.
	return o.purpose == toAct && (typedHere || declared && len(s.fieldsOf(passwordSlot)) == 0) && (named || s.onlySignsIn())
}

// onlySignsIn reports whether the page is a sign-in form, and not one that takes a password to pay or delete.
func (s *step) onlySignsIn() bool {
	return s.otherBusiness() == "" && (s.hasButton(signInLabel) || s.want.Kind == goal.SignIn)
}

// otherBusiness returns the line that makes a form one to pay, delete or the like, and is empty for a sign-in form.
// Beside a sign-in button only the title counts, because such pages advertise what an account is good for.
func (s *step) otherBusiness() string {
	hasButton := s.hasButton(signInLabel)
	for _, row := range s.view.Rows {
		line := row.Element.Label
		if row.Element.Clickable || hasButton && row.Name != s.view.Title || signUpText.MatchString(line) {
			continue
		}
		if slices.ContainsFunc(s.classesSaid(line), func(class task.Risk) bool { return class != task.Credentials && class != task.Consent }) {
			return line
		}
	}
	return ""
}

func (s *step) pageName() string { return s.Screen.Package + " " + s.view.Title }
