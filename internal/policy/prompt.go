package policy

import (
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/check/words"
	"github.com/phonefleet/phonefleet/internal/task"
)

// This file judges what a screen asks.

var (
	// signInAsides stand on sign-in pages without being what the form does.
	signInAsides = list(`sign up, signup, register, create account, create an account, add account, switch account, reset password,
		reset your password, registrieren, konto erstellen, konto hinzufügen, passwort zurücksetzen, 注册, 註冊, 切换账号, 添加账号, 重置密码`)
	forgetting = list(`forgot, forgotten, forget your, forget password, vergessen, 忘记, 忘記`)
	signingIn  = list(`sign in, signin, log in, login, anmelden, einloggen, 登录, 登入, 登錄`)
)

// ofPrompt returns the risks of saying yes to what the screen asks.
func (j judge) ofPrompt(withButtons bool) risks {
	if j.hasPassword() {
		return j.ofSecretPrompt(withButtons)
	}
	var said []string
	for _, element := range j.screen.Elements {
		if element.Role == adapters.RoleText || withButtons {
			said = append(said, element.Label)
		}
	}
	return j.ofText(fold(strings.Join(said, " | ")))
}

func (j judge) ofText(folded string) risks {
	found := ofName(j.extra, folded)
	for _, class := range classes {
		if mentions(folded, class.commands) || mentions(folded, class.topics) {
			found, folded = append(found, class.risk), without(folded, class.commands)
		}
	}
	if price.MatchString(folded) {
		found = append(found, task.Money)
	}
	return found
}

// ofSecretPrompt adds to credentials what the secret is asked for, if that is graver.
func (j judge) ofSecretPrompt(withButtons bool) risks {
	found := risks{task.Credentials}
	for _, element := range j.screen.Elements {
		line := without(without(fold(element.Label), harmless), signInAsides)
		isPrompt := element.Role == adapters.RoleText && !element.Clickable
		if element.Role == adapters.RoleField || !isPrompt && !withButtons || mentions(line, forgetting) {
			continue
		}
		for _, risk := range j.ofText(line) {
			// "Sign in to check out" pays nothing yet.
			pays := risk == task.Money && (price.MatchString(line) || !mentions(line, signingIn))
			if pays || risk == task.Account || risk == task.Destruction {
				found = append(found, risk)
			}
		}
	}
	return found
}

// ofCommandInFull finds that a button named "Delete" under "Delete account?" is about the account.
func (j judge) ofCommandInFull(name string) risks {
	if OfLabel(name) == task.Destruction && j.says(accountEndings) {
		return risks{task.Account}
	}
	return nil
}

// onlySeemsToRefuse reports whether a dialog's Close or Cancel is its way of saying yes:
// it is the positive button, or repeats the question's verb with no other button to accept.
func (j judge) onlySeemsToRefuse(button adapters.Element) bool {
	if button.ID == positiveButton {
		return true
	}
	verb := bare(nameOf(button))
	asks := func(e adapters.Element) bool {
		question := fold(e.Label)
		return !e.Clickable && strings.HasPrefix(question, verb) && words.ContainsFolded(question, verb) && OfLabel(question) != ""
	}
	saysYes := func(e adapters.Element) bool {
		return e.Clickable && (e.ID == positiveButton || Accepts(e) || OfLabel(e.Label) != "")
	}
	return slices.ContainsFunc(j.screen.Elements, asks) && !slices.ContainsFunc(j.screen.Elements, saysYes)
}

func (j judge) hasPassword() bool {
	return slices.ContainsFunc(j.screen.Elements, func(e adapters.Element) bool { return e.Password })
}
