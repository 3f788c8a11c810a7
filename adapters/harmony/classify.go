package harmony

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/uitree"
)

// roles holds the types that settle a role. Those in lower case are a web page's.
var roles = map[string]adapters.Role{
	"TextInput": adapters.RoleField, "TextArea": adapters.RoleField, "RichEditor": adapters.RoleField,
	"Search": adapters.RoleField, "SearchField": adapters.RoleField,
	"textField": adapters.RoleField, "searchBox": adapters.RoleField, "textFieldWithComboBox": adapters.RoleField,

	"Toggle": adapters.RoleSwitch, "Switch": adapters.RoleSwitch, "Radio": adapters.RoleSwitch,
	"Checkbox": adapters.RoleSwitch, "CheckboxGroup": adapters.RoleSwitch,
	"switch": adapters.RoleSwitch, "checkBox": adapters.RoleSwitch, "radioButton": adapters.RoleSwitch,

	"Slider": adapters.RoleSlider, "Rating": adapters.RoleSlider, "slider": adapters.RoleSlider,

	"button": adapters.RoleButton, "link": adapters.RoleButton,
}

var (
	passwordWords = regexp.MustCompile(`(?i)pass(?:word|wd|code|phrase)|pwd|(?:^|[^a-z])pin(?:[^a-z]|$)|密码|密碼|口令`)
	allowWords    = regexp.MustCompile(`(?i)^(?:allow\b.*|(?:始终|本次使用|仅使用期间)?允许)$`)
	denyWords     = regexp.MustCompile(`(?i)^(?:deny|don.t allow|禁止|不允许|拒绝)$`)
)

// contents is what a view needs to know of those below it.
type contents struct {
	firstText    string
	hasField     bool
	allow, deny  bool // such buttons are among them
	ofPermission bool // an id or a bundle is about permissions
}

func (c *contents) add(other contents) {
	c.firstText = cmp.Or(c.firstText, other.firstText)
	c.hasField = c.hasField || other.hasField
	c.allow = c.allow || other.allow
	c.deny = c.deny || other.deny
	c.ofPermission = c.ofPermission || other.ofPermission
}

// surroundings is what a view needs to know of those above it.
type surroundings struct {
	viewport adapters.Rect // the part of the window that the lists above it show
	covered  bool
	inDialog bool
}

// tree returns a window as the normaliser takes it.
func (v *view) tree() *uitree.Node {
	v.settle(surroundings{viewport: v.Bounds})
	return &v.Node
}

// settle records what the types of v and its descendants say that their flags do not.
func (v *view) settle(around surroundings) contents {
	// Older phones list the rows that have scrolled out of sight as visible.
	v.Bounds = rectOf(area(v.Bounds).Intersect(area(around.viewport)))
	v.Hidden = v.Hidden || around.covered
	if v.Scrollable && v.shows() {
		around.viewport = v.Bounds
	}
	around.inDialog = around.inDialog || v.isDialog()

	var inside contents
	cover := v.coverIndex()
	v.Children = make([]*uitree.Node, len(v.views))
	for i, child := range v.views {
		childAround := around
		childAround.covered = around.covered || i < cover
		inside.add(child.settle(childAround))
		v.Children[i] = &child.Node
	}
	if !v.shows() {
		return inside
	}
	v.classify(inside)
	own := contents{firstText: v.Text, hasField: v.Role == adapters.RoleField}
	if around.inDialog {
		own.allow, own.deny = allowWords.MatchString(v.Text), denyWords.MatchString(v.Text)
		own.ofPermission = strings.Contains(strings.ToLower(v.ID+v.Package), "permission")
	}
	own.add(inside)
	return own
}

func (v *view) isDialog() bool { return strings.HasSuffix(v.kind, "Dialog") || v.kind == "ActionSheet" }

// coverIndex is the child that hides those before it, which still claim to be visible.
func (v *view) coverIndex() int {
	cover := 0
	for i, child := range v.views {
		if child.kind == "ModalPage" && child.shows() && len(child.views) > 0 {
			cover = i
		}
	}
	return cover
}

func (v *view) classify(inside contents) {
	v.Role, v.Class = roles[v.kind], v.kind
	v.Spinner = v.kind == "LoadingProgress"
	v.Ambient = v.kind == "TextClock" || v.kind == "TextTimer"
	v.Description, v.Hint = legible(v.Description), legible(v.Hint)
	switch {
	case v.Role == adapters.RoleField && inside.hasField:
		// A Search frames the field that takes the text.
		v.Role, v.Text, v.Hint, v.Clickable, v.LongClickable = "", "", "", false, false
	case v.Role == adapters.RoleField:
		// A layout has no flag for this. A TextArea cannot be a password field.
		v.Password = v.kind != "TextArea" && v.kind != "RichEditor" &&
			(isMasked(v.Text) || passwordWords.MatchString(v.Hint+" "+v.ID+" "+v.Description))
		return
	case v.Role == adapters.RoleSwitch && v.Hint == "Switch":
		// This names the toggle's shape, and would keep it from borrowing its row's words.
		v.Hint = ""
	case v.Role == adapters.RoleButton:
		v.Clickable = true
	case v.isDialog() && inside.firstText != "":
		// A tap on the dialog itself is a tap on the shade around it.
		v.Dialog, v.Clickable = adapters.AlertDialog, false
		if inside.ofPermission || (inside.allow && inside.deny) {
			v.Dialog = adapters.PermissionDialog
		}
	case v.kind == "ModalPage" && inside.firstText == "" && len(v.views) == 1 && v.views[0].kind == "UIExtensionComponent":
		// Another process has put something here that the dump does not show.
		v.Dialog = adapters.AlertDialog
	}
	v.Text = legible(v.Text)
	if inside.firstText != "" && (v.Text == inside.firstText || strings.HasPrefix(v.Text, inside.firstText+", ")) && v.isPassive() {
		// Some containers repeat their children's texts.
		v.Text = ""
	}
}

func (v *view) isPassive() bool { return v.Role == "" && !v.Clickable && !v.Checkable }

func isMasked(text string) bool { return text != "" && strings.Trim(text, "*•●·") == "" }

// legible drops direction marks and icon glyphs, which no one could type into a check.
func legible(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Co) {
			return -1
		}
		return r
	}, text))
}
