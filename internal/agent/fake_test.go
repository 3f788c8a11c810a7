package agent_test

import (
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/task"
)

// An item is a line of a fake app. It is a page too if it has items.
type item struct {
	name, summary string
	kind          itemKind
	title         string // of its page, if that is not its name
	items         []*item

	on     bool
	text   string // in a field
	prompt string // of the dialog that confirms a button
	broken bool   // it ignores taps
	taps   int
	fired  int // a button's effect
}

type itemKind int

const (
	pageItem itemKind = iota
	switchItem
	valueItem
	headerItem
	buttonItem
	fieldItem
	searchItem
)

func menu(name string, items ...*item) *item { return &item{name: name, items: items} }
func toggle(name string, on bool) *item      { return &item{name: name, kind: switchItem, on: on} }
func value(name, shown string) *item         { return &item{name: name, kind: valueItem, summary: shown} }
func header(name string) *item               { return &item{name: name, kind: headerItem} }
func field(name string) *item                { return &item{name: name, kind: fieldItem} }
func searchBox() *item                       { return &item{name: "Search here", kind: searchItem} }
func button(name, prompt string) *item       { return &item{name: name, kind: buttonItem, prompt: prompt} }

func (it *item) with(change func(*item)) *item {
	change(it)
	return it
}

func (it *item) walk(visit func(*item)) {
	visit(it)
	for _, child := range it.items {
		child.walk(visit)
	}
}

func (it *item) find(name string) (found *item) {
	it.walk(func(other *item) {
		if other.name == name {
			found = other
		}
	})
	return found
}

// A layout is one maker's way to draw the same app.
type layout struct {
	name        string
	rows        int  // that fit on the screen
	noArrow     bool // Back is only a key
	titleInList bool // the title scrolls away with the rows
	mergedRows  bool // a row is one element, and a switch is its whole row
	noCatalog   bool // the phone does not list its apps
	shyRows     bool // rows take taps without saying so
	forgetful   bool // Back returns to the top of a list
}

var layouts = []layout{
	{name: "toolbar", rows: 8},
	{name: "small", rows: 5, noArrow: true, noCatalog: true, forgetful: true},
	{name: "merged", rows: 10, mergedRows: true, titleInList: true},
}

const (
	fakeApp      = "org.example.prefs"
	fakeLauncher = "org.example.desk"
	rowHeight    = 200
	listTop      = 300
)

type visit struct {
	page   *item
	offset int
}

// A fakePhone has a home screen and one app.
type fakePhone struct {
	layout
	root    *item
	stack   []visit
	inApp   bool
	asking  *item
	focus   *item
	notice  string // on every page
	effects int    // changes whenever a button fires
	targets map[adapters.Rect]func()
}

func newPhone(l layout, root *item) *fakePhone {
	return &fakePhone{layout: l, root: root, stack: []visit{{page: root}}}
}

func (p *fakePhone) top() *visit { return &p.stack[len(p.stack)-1] }

// leaveOn puts the app in the background on a page, as an earlier task might.
func (p *fakePhone) leaveOn(path ...string) {
	for _, name := range path {
		p.stack = append(p.stack, visit{page: p.top().page.find(name)})
	}
	p.top().offset = max(0, len(p.lines())-p.rows)
}

func (p *fakePhone) apps() []adapters.App {
	if p.noCatalog {
		return nil
	}
	return []adapters.App{{ID: fakeApp, Label: p.root.name}, {ID: "org.example.other"}}
}

func (p *fakePhone) title() string {
	if page := p.top().page; page.title != "" {
		return page.title
	}
	return p.top().page.name
}

func (p *fakePhone) lines() []*item {
	items := p.top().page.items
	if len(items) > 0 && items[0].kind == searchItem && items[0].text != "" {
		query := items[0].text
		items = items[:1:1]
		p.root.walk(func(it *item) {
			if it.kind == pageItem && it != p.root && strings.Contains(strings.ToLower(it.name), strings.ToLower(query)) {
				items = append(items, it)
			}
		})
		if len(items) == 1 {
			items = append(items, header("No results for "+query))
		}
	}
	if p.titleInList {
		return append([]*item{header(p.title())}, items...)
	}
	return items
}

type canvas struct {
	adapters.Screen
	phone *fakePhone
}

func (c *canvas) text(path, text string, bounds adapters.Rect) {
	c.Elements = append(c.Elements, adapters.Element{Path: path, Role: adapters.RoleText, Label: text, Text: text, Bounds: bounds})
}

func (c *canvas) control(e adapters.Element, onTap func()) {
	if e.Clickable = true; !c.phone.shyRows || !strings.HasPrefix(e.Path, "0.2.") {
		c.Elements = append(c.Elements, e)
	}
	c.phone.targets[e.Bounds] = onTap
}

func (c *canvas) button(path, text string, bounds adapters.Rect, onTap func()) {
	c.control(adapters.Element{Path: path, Role: adapters.RoleButton, Label: text, Text: text, Bounds: bounds}, onTap)
}

func box(left, top, right, bottom int) adapters.Rect {
	return adapters.Rect{Left: left, Top: top, Right: right, Bottom: bottom}
}

func (p *fakePhone) observe() adapters.Screen {
	p.targets = map[adapters.Rect]func(){}
	bottom := listTop + p.rows*rowHeight
	c := &canvas{Screen: adapters.Screen{Package: fakeApp, Bounds: box(0, 0, 1000, bottom+100)}, phone: p}
	switch {
	case !p.inApp:
		c.Package = fakeLauncher
		c.button("0.0", p.root.name, box(0, 600, 200, 800), func() { p.inApp = true })
	case p.asking != nil:
		c.Dialog = adapters.AlertDialog
		c.text("0.0", p.asking.prompt, box(100, 500, 900, 600))
		c.button("0.1", "Not now", box(100, 700, 400, 800), func() { p.asking = nil })
		c.button("0.2", "OK", box(600, 700, 900, 800), func() { p.asking.fired++; p.asking = nil })
	default:
		p.drawPage(c, bottom)
	}
	hash := fnv.New64a()
	_, _ = fmt.Fprint(hash, c.Screen, p.effects)
	c.Fingerprint = strconv.FormatUint(hash.Sum64(), 16)
	return c.Screen
}

func (p *fakePhone) drawPage(c *canvas, bottom int) {
	if len(p.stack) > 1 && !p.noArrow {
		c.control(adapters.Element{Path: "0.0", Role: adapters.RoleButton, Label: "Zurück", Description: "Zurück", Bounds: box(0, 100, 150, 250)}, p.back)
	}
	if !p.titleInList {
		c.text("0.1", p.title(), box(200, 130, 800, 220))
	}
	lines := p.lines()
	if len(lines) > p.rows || p.titleInList {
		c.Elements = append(c.Elements, adapters.Element{Path: "0.2", Role: adapters.RoleList, Scrollable: true, Bounds: box(0, listTop, 1000, bottom)})
	}
	lines = lines[min(p.top().offset, len(lines)):]
	for i, it := range lines[:min(p.rows, len(lines))] {
		p.drawItem(c, "0.2."+strconv.Itoa(i), listTop+i*rowHeight, it)
	}
	if p.notice != "" {
		c.text("0.3", p.notice, box(0, bottom, 1000, bottom+100))
	}
}

func (p *fakePhone) drawItem(c *canvas, path string, top int, it *item) {
	row := adapters.Element{Path: path, Role: adapters.RoleButton, Label: it.name, Bounds: box(0, top, 1000, top+rowHeight)}
	if it.summary != "" {
		row.Label += " | " + it.summary
	}
	switch {
	case it.kind == fieldItem || it.kind == searchItem:
		row.Role, row.Hint, row.Text, row.Focused = adapters.RoleField, it.name, it.text, p.focus == it
		if row.Password = it.name == "Password"; row.Password {
			row.Text = ""
		}
		c.control(row, func() { p.focus = it })
		return
	case it.kind == valueItem || it.kind == headerItem:
	case p.mergedRows:
		if it.kind == switchItem {
			row.Role, row.Checkable, row.Checked = adapters.RoleSwitch, true, it.on
		}
		row.Label = strings.ReplaceAll(row.Label, " | ", "\n")
		row.Description = row.Label
		c.control(row, func() { p.tap(it) })
		return
	default:
		c.control(row, func() { p.tap(it) })
	}
	c.text(path+".0", it.name, box(50, top+40, 700, top+100))
	if it.summary != "" {
		c.text(path+".1", it.summary, box(50, top+100, 700, top+160))
	}
	if it.kind == switchItem {
		c.Elements = append(c.Elements, adapters.Element{
			Path: path + ".2", Role: adapters.RoleSwitch, Label: row.Label, Checkable: true, Checked: it.on, Bounds: box(800, top+60, 950, top+140),
		})
	}
}

func (p *fakePhone) tap(it *item) {
	it.taps++
	switch {
	case it.broken:
	case it.kind == switchItem:
		it.on = !it.on
	case it.kind == pageItem:
		p.stack, p.focus = append(p.stack, visit{page: it}), nil
	case it.prompt != "":
		p.asking = it
	default:
		it.fired++
		p.effects++
	}
}

func (p *fakePhone) back() {
	switch {
	case p.asking != nil:
		p.asking = nil
	case len(p.stack) == 1:
		p.inApp = false
	default:
		if p.stack = p.stack[:len(p.stack)-1]; p.forgetful {
			p.top().offset = 0
		}
	}
}

func (p *fakePhone) perform(action adapters.Action) task.Outcome {
	switch action.Kind {
	case adapters.Launch:
		if p.noCatalog || action.App.ID != fakeApp {
			return task.Refused
		}
		p.inApp = true
	case adapters.Tap:
		for bounds, onTap := range p.targets {
			if at := action.At; at.X >= bounds.Left && at.X < bounds.Right && at.Y >= bounds.Top && at.Y < bounds.Bottom {
				onTap()
			}
		}
	case adapters.Swipe:
		if p.inApp {
			p.top().offset = max(0, min(p.top().offset+(action.At.Y-action.To.Y)/rowHeight, len(p.lines())-p.rows))
		}
	case adapters.PressKey:
		if action.Key == adapters.KeyBack {
			p.back()
		}
		p.inApp = p.inApp && action.Key != adapters.KeyHome
	case adapters.TypeText:
		p.focus.text += action.Text
	case adapters.ClearText:
		if p.focus == nil {
			return task.Refused
		}
		p.focus.text = ""
	default:
		return task.Refused
	}
	return task.Performed
}
