package harmony

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/internal/uitree"
)

// sceneBoard draws the launcher, the status bar and the lock screen.
const sceneBoard = "com.ohos.sceneboard"

// isShell also knows the bundles that OpenHarmony splits the scene board into.
func isShell(bundle string) bool {
	return bundle == sceneBoard || bundle == "com.ohos.systemui" || bundle == "com.ohos.launcher"
}

func isKeyboard(bundle string) bool {
	return strings.Contains(bundle, "inputmethod") || strings.HasSuffix(bundle, ".kikakeyboard")
}

func (v *view) shows() bool { return !v.Hidden && !area(v.Bounds).Empty() }

// find returns the first view that shows and matches, or nil.
func (v *view) find(matches func(*view) bool) *view {
	if v.shows() && matches(v) {
		return v
	}
	for _, child := range v.views {
		if found := child.find(matches); found != nil {
			return found
		}
	}
	return nil
}

// size returns the whole display's area.
func (l layout) size() adapters.Rect {
	all := area(l.display)
	if all.Empty() {
		for _, window := range l.windows {
			all = all.Union(area(window.Bounds))
		}
	}
	return adapters.Rect{Right: all.Max.X, Bottom: all.Max.Y}
}

// front returns the window in front, or nil if only bars and keyboards are up.
func (l layout) front() *view {
	height := l.size().Bottom
	rank := func(window *view) int {
		switch {
		case !window.shows() || isKeyboard(window.Package):
			return 0
		case window.Focused:
			return 3
		case !isShell(window.Package):
			return 2
		case area(window.Bounds).Dy() > height/2:
			return 1
		}
		return 0
	}
	pixels := func(window *view) int64 { return int64(area(window.Bounds).Dx()) * int64(area(window.Bounds).Dy()) }
	if len(l.windows) == 0 {
		return nil
	}
	front := slices.MaxFunc(l.windows, func(a, b *view) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(pixels(a), pixels(b)))
	})
	if rank(front) == 0 {
		return nil
	}
	return front
}

// screen builds the Screen of a layout that has a front window. It alters the views.
func (l layout) screen() adapters.Screen {
	front := l.front()
	var windows []*uitree.Node
	for _, window := range l.windows {
		buried := window.Package != front.Package && area(window.Bounds).In(area(front.Bounds))
		if window != front && window.shows() && !buried && !isShell(window.Package) && !isKeyboard(window.Package) {
			windows = append(windows, window.tree())
		}
	}
	// The last window's dialog is taken to be on top.
	screen := uitree.Normalise(front.Package, append(windows, front.tree()))
	screen.Bounds = l.size()
	return screen
}

var (
	lockID    = regexp.MustCompile(`(?i)screen_?lock|lock_?screen|keyguard`)
	lockWords = regexp.MustCompile(`(?i)^(?:(?:swipe|slide) up to unlock|enter (?:your )?(?:pin|lock screen password)|向?上滑动?以?解锁|请?输入锁屏密码)$`)
)

// showsLock goes by ids where it can, because the words change with the language.
func (l layout) showsLock() bool {
	return l.mayBeLock() && l.front().find(func(v *view) bool { return lockID.MatchString(v.ID) || lockWords.MatchString(v.Text) }) != nil
}

// mayBeLock reports whether the system is in front with something other than its desktop.
func (l layout) mayBeLock() bool {
	front := l.front()
	return front != nil && isShell(front.Package) && front.find(func(v *view) bool {
		return strings.HasPrefix(v.ID, "AppIcon") || strings.HasPrefix(v.ID, "SCBDesktop_Flex")
	}) == nil
}
