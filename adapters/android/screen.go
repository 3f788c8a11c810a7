package android

import (
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/uitree"
)

const systemUI = "com.android.systemui"

// classify records what a node's class says that its flags do not.
func classify(node *uitree.Node, class string) {
	node.Class = strings.ToValidUTF8(class, "\uFFFD")
	is := func(kinds ...string) bool {
		return slices.ContainsFunc(kinds, func(kind string) bool { return strings.HasSuffix(class, kind) })
	}
	switch {
	case is("EditText", "AutoCompleteTextView", "SearchAutoComplete"):
		node.Role = adapters.RoleField
	case is("SeekBar", "RatingBar", "Slider"):
		node.Role = adapters.RoleSlider
	case is("Switch", "SwitchCompat", "CheckBox", "RadioButton", "ToggleButton"):
		node.Role = adapters.RoleSwitch
	case is("Spinner") && node.Clickable:
		// Android's drop-down claims to scroll, but opens on a tap.
		node.Role = adapters.RoleButton
	case is("ProgressBar", "ProgressIndicator"):
		// A long bar is as often a gauge, of battery or storage, that never goes away.
		isRound := node.Bounds.Right-node.Bounds.Left <= 3*(node.Bounds.Bottom-node.Bounds.Top)
		node.Spinner = isRound || strings.Contains(strings.ToLower(node.ID+node.Description), "loading")
	}
}

func screenOf(windows []*uitree.Node) adapters.Screen {
	front := slices.MaxFunc(windows, func(a, b *uitree.Node) int { return prominence(a) - prominence(b) })
	for _, window := range windows {
		if dialog := markDialogs(window, window); dialog != nil {
			front = dialog
		}
	}
	app := packageOf(front)
	for _, window := range windows {
		markAmbient(window, app)
	}
	return uitree.Normalise(app, windows)
}

// prominence ranks windows by area, with the system's bars after any app.
func prominence(window *uitree.Node) int {
	if window.Package == systemUI {
		return 0
	}
	return 1 + areaOf(window.Bounds)
}

func areaOf(r adapters.Rect) int { return max(0, r.Right-r.Left) * max(0, r.Bottom-r.Top) }

func hasArea(node *uitree.Node) bool {
	return areaOf(node.Bounds) > 0 || slices.ContainsFunc(node.Children, hasArea)
}

// keyguardPackage matches what draws lock screens and always-on displays.
var keyguardPackage = regexp.MustCompile(`systemui|keyguard|lockscreen|\.aod`)

// mayBeKeyguard also holds for the notification shade, which has the same ids.
func mayBeKeyguard(screen adapters.Screen, windows []*uitree.Node) bool {
	return keyguardPackage.MatchString(screen.Package) || slices.ContainsFunc(windows, func(window *uitree.Node) bool {
		return areaOf(window.Bounds) > areaOf(screen.Bounds)/2 && keyguardPackage.MatchString(packageOf(window))
	})
}

func packageOf(node *uitree.Node) string {
	for node.Package == "" && len(node.Children) > 0 {
		node = node.Children[0]
	}
	return node.Package
}

func markAmbient(node *uitree.Node, app string) {
	if node.Package == systemUI {
		name := idName(node.ID)
		node.Ambient = app != systemUI || name == "status_bar" || name == "clock"
	}
	for _, child := range node.Children {
		markAmbient(child, app)
	}
}

// dialogsBySpecificity orders the kinds, since each has the ids of those before it too.
var dialogsBySpecificity = []adapters.Dialog{"", adapters.AlertDialog, adapters.PermissionDialog, adapters.CrashDialog, adapters.NotRespondingDialog}

// markDialogs marks each frame that holds a dialog's ids, and returns the last.
// A frame is a window, a part drawn by another package, or an alert's panel.
func markDialogs(node, frame *uitree.Node) (last *uitree.Node) {
	if (node.Package != "" && node.Package != frame.Package) || idName(node.ID) == "parentPanel" {
		frame = node
	}
	if kind := dialogOf(node.ID); kind != "" && !node.Hidden {
		last = frame
		if slices.Index(dialogsBySpecificity, kind) > slices.Index(dialogsBySpecificity, frame.Dialog) {
			frame.Dialog = kind
		}
	}
	for _, child := range node.Children {
		if dialog := markDialogs(child, frame); dialog != nil {
			last = dialog
		}
	}
	return last
}

// dialogOf goes by ids, because the words change with language and vendor.
func dialogOf(id string) adapters.Dialog {
	name := idName(id)
	switch {
	case id == "android:id/aerr_wait":
		return adapters.NotRespondingDialog
	case strings.HasPrefix(id, "android:id/aerr_"):
		return adapters.CrashDialog
	case strings.HasPrefix(name, "permission_allow") || strings.HasPrefix(name, "permission_deny"):
		return adapters.PermissionDialog
	case name == "alertTitle" || name == "parentPanel" || id == "android:id/button1":
		return adapters.AlertDialog
	}
	return ""
}

func idName(id string) string {
	return id[strings.LastIndexByte(id, '/')+1:]
}
