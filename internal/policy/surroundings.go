package policy

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/task"
)

// This file judges the controls whose own name gives nothing away.

var (
	// identityPrompts mark a screen that is there only to prove who the user is.
	identityPrompts = list(`enter payment password, enter your payment password, enter pin, enter your pin, enter the pin,
		enter your device pin, confirm your pin, re-enter your pin, enter passcode, enter your passcode, draw your pattern,
		touch the fingerprint sensor, verify it's you, verify your identity, pin eingeben, gib deine pin ein,
		fingerabdrucksensor berühren, 输入支付密码, 输入交易密码, 输入锁屏密码, 验证指纹, 请验证人脸, 輸入支付密碼`)
	messageWords = list(`message, chat, comment, reply, compose, composer, nachricht, kommentar, 消息, 信息内容, 短信内容, 评论, 回复, 说点什么, 訊息`)
	// fieldTools stand beside a field without sending it.
	fieldTools = list(`clear, emoji, sticker, attach, attachment, camera, gallery, more, add, save, search, scan, dropdown, end icon,
		anhängen, kamera, speichern, 表情, 更多, 添加, 保存, 搜索`)
	slideWords = list(`slide to, swipe to, wischen, schieben, 滑动, 滑動`)
	exits      = list(`back, navigate up, go back, zurück, nach oben, 返回, 转到上一层级`)
	// keypadKey matches "5" and "5 | JKL".
	keypadKey = regexp.MustCompile(`^\d\W*(?:[A-Z]{3,4})?$`)
)

// leaves reports whether the control only leads away from the screen.
func leaves(control adapters.Element) bool {
	return Refuses(control.Label) || slices.Contains(exits, bare(control.Label))
}

// says reports whether a static text holds one of the phrases.
func (j judge) says(phrases []string) bool {
	return slices.ContainsFunc(j.screen.Elements, func(e adapters.Element) bool {
		return e.Role == adapters.RoleText && mentions(fold(e.Label), phrases)
	})
}

// provesIdentity reports whether a tap enters a PIN, or answers a call for one or for a fingerprint.
func (j judge) provesIdentity(control adapters.Element) bool {
	return j.says(identityPrompts) || keypadKey.MatchString(control.Label) && j.hasPassword()
}

// inInstaller reports whether the app in front is the system's for installs or permissions, from any vendor.
func (j judge) inInstaller() bool {
	app := j.screen.Package[strings.LastIndexByte(j.screen.Package, '.')+1:]
	return app == "packageinstaller" || app == "permissioncontroller" || app == "permissionmanager"
}

// ofInstaller goes by ids and roles, so it holds in every language.
func (j judge) ofInstaller(control adapters.Element) risks {
	switch id := fold(idWords(control.ID)); {
	case mentions(id, cancelIDs):
		return nil
	case control.Checkable:
		return risks{task.Consent}
	case j.screen.Dialog != "", Accepts(control), strings.HasSuffix(j.screen.Package, "packageinstaller"):
		if j.says(list(`uninstall, deinstallieren, 卸载`)) {
			return risks{task.Destruction}
		}
		return risks{task.Consent}
	}
	return nil // a row in the lists of apps and permissions
}

// sendsMessage reports whether the control is the last on the line of a filled message field.
func (j judge) sendsMessage(control adapters.Element) bool {
	if mentions(fold(control.Label+" | "+idWords(control.ID)), fieldTools) {
		return false
	}
	return slices.ContainsFunc(j.screen.Elements, func(field adapters.Element) bool {
		if field.Role != adapters.RoleField || field.Text == "" || !follows(control, field) || mentions(fieldName(field), searchWords) {
			return false
		}
		isLast := !slices.ContainsFunc(j.screen.Elements, func(e adapters.Element) bool { return e.Clickable && follows(e, control) })
		// An open keyboard lifts a chat's field to about the middle of the screen.
		isLow := field.Bounds.Bottom*5 > j.screen.Bounds.Bottom*2
		return isLast && (mentions(fieldName(field), messageWords) || isLow && !hasLetters(control.Label))
	})
}

// follows reports whether the control is on the same line as the other, and to its right.
func follows(control, other adapters.Element) bool {
	center := control.Bounds.Center()
	return center.X >= other.Bounds.Right && center.Y >= other.Bounds.Top && center.Y < other.Bounds.Bottom
}

// ofSlide returns the risk of a swipe that starts on a control such as "Slide to pay".
func (j judge) ofSlide(from adapters.Point) risks {
	for _, e := range j.screen.Elements {
		if label := fold(e.Label); e.Role != adapters.RoleList && holds(e.Bounds, from) && mentions(label, slideWords) {
			return append(ofLabel(label), ofName(j.extra, label)...)
		}
	}
	return nil
}

// elementAt returns the topmost control at the point, or else the text there, or nil.
func (j judge) elementAt(at adapters.Point) *adapters.Element {
	var found *adapters.Element
	for i, e := range j.screen.Elements {
		if e.Role != adapters.RoleList && holds(e.Bounds, at) && (e.Clickable || found == nil || !found.Clickable) {
			found = &j.screen.Elements[i]
		}
	}
	return found
}

func (j judge) focusedField() *adapters.Element {
	for i, e := range j.screen.Elements {
		if e.Role == adapters.RoleField && e.Focused {
			return &j.screen.Elements[i]
		}
	}
	return nil
}

func holds(area adapters.Rect, at adapters.Point) bool {
	return at.X >= area.Left && at.X < area.Right && at.Y >= area.Top && at.Y < area.Bottom
}

func hasLetters(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }
