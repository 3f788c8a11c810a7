package android

import (
	"cmp"
	"image"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

// dump renders the active window only: a dialog hides the page behind it.
func dump(s handset.Screen) string {
	var root node
	switch {
	case s.Asleep:
	case s.Dialog != nil:
		root = window(s.Dialog.Bounds, dialog(s))
	case s.Style == handset.Grid:
		root = window(s.Bounds(), launcher(s))
	case s.Style == handset.Index:
		root = window(s.Bounds(), indexPage(s))
	case s.Style == handset.Search:
		root = window(s.Bounds(), searchPage(s))
	default:
		root = window(s.Bounds(), listPage(s))
	}
	var out strings.Builder
	out.WriteString(`<?xml version='1.0' encoding='UTF-8' standalone='yes' ?><hierarchy rotation="0">`)
	root.write(&out, s.App, 0, s.Bounds())
	out.WriteString("</hierarchy>")
	return out.String()
}

func window(bounds image.Rectangle, content node) node {
	return group(frameLayout, "", bounds,
		group(linearLayout, "", bounds,
			group(frameLayout, "android:id/content", bounds, content)))
}

func launcher(s handset.Screen) node {
	cells := group(viewGroup, "", s.Content)
	for _, item := range s.Items {
		cells.children = append(cells.children, node{
			class: textView, text: item.Label, description: item.Label, bounds: item.Bounds, clickable: true, longClickable: true,
		})
	}
	return group(frameLayout, "launcher", s.Bounds(),
		group(frameLayout, "drag_layer", s.Bounds(),
			group(scrollView, "workspace", s.Bounds(), cells)))
}

func indexPage(s handset.Screen) node {
	bar := s.SearchBar.Bounds
	icon := image.Rect(bar.Min.X, bar.Min.Y, bar.Min.X+bar.Dy(), bar.Max.Y)
	hint := image.Rect(icon.Max.X, bar.Min.Y+bar.Dy()/4, bar.Max.X-bar.Dx()/3, bar.Max.Y-bar.Dy()/4)
	action := group(viewGroup, "search_action_bar", bar,
		node{class: imageButton, bounds: icon},
		label("search_action_bar_title", s.SearchBar.Label, hint))
	action.clickable = true

	container := group(scrollView, "main_content_scrollable_container", s.List,
		group(linearLayout, "homepage_container", s.List, preferences(s, false)))
	container.scrollable = s.Scrollable()

	return group(scrollView, "settings_homepage_container", s.Content,
		group(linearLayout, "app_bar", s.Header,
			group(linearLayout, "app_bar_container", s.Header,
				label("homepage_title", s.Title.Label, s.Title.Bounds),
				group("androidx.cardview.widget.CardView", "search_bar", bar, action))),
		container)
}

// listPage has no text view for its title: the collapsing toolbar paints the
// title itself and offers it only as a description.
func listPage(s handset.Screen) node {
	toolbar := group(frameLayout, "collapsing_toolbar", s.Header,
		group(viewGroup, "action_bar", image.Rect(0, s.Up.Bounds.Min.Y, s.Spec.Width, s.Up.Bounds.Max.Y), iconButton("", s.Up)))
	toolbar.description = s.Title.Label
	return group(scrollView, "content_parent", s.Content,
		group(linearLayout, "app_bar", s.Header, toolbar),
		group(frameLayout, "content_frame", s.List, preferences(s, s.Scrollable())))
}

func searchPage(s handset.Screen) node {
	bar := group(viewGroup, "search_toolbar", s.Header, iconButton("", s.Up), field("android:id/search_src_text", s.Field, s.Field.Label))
	if s.Clear != nil {
		bar.children = append(bar.children, iconButton("android:id/search_close_btn", s.Clear))
	}
	return group(linearLayout, "search_panel", s.Content, bar,
		group(frameLayout, "layout_results", s.List, list(s, "list_results", s.Scrollable())))
}

func iconButton(id string, w *handset.Widget) node {
	return node{class: imageButton, id: id, description: w.Label, bounds: w.Bounds, clickable: true}
}

// field shows its hint as its text while it is empty.
func field(id string, f *handset.Field, hint string) node {
	return node{class: editText, id: id, text: cmp.Or(f.Text, hint), bounds: f.Bounds, clickable: true, longClickable: true, focused: true}
}

func preferences(s handset.Screen, scrollable bool) node {
	return group(frameLayout, "main_content", s.List,
		group(linearLayout, "container_material", s.List,
			group(frameLayout, "android:id/list_container", s.List, list(s, "recycler_view", scrollable))))
}

func list(s handset.Screen, id string, scrollable bool) node {
	rows := node{class: recyclerView, id: id, bounds: s.List, scrollable: scrollable}
	for _, item := range s.Items {
		rows.children = append(rows.children, row(item))
	}
	return rows
}

// row takes the click itself. Its text and its switch are inert children.
func row(item handset.Item) node {
	n := node{class: linearLayout, bounds: item.Bounds, clickable: item.Tappable()}
	column := func(r image.Rectangle) image.Rectangle {
		return image.Rect(r.Min.X, item.Bounds.Min.Y, r.Max.X, item.Bounds.Max.Y)
	}
	if !item.IconBounds.Empty() {
		n.children = append(n.children, group(linearLayout, "icon_frame", column(item.IconBounds),
			node{class: imageView, id: "android:id/icon", bounds: item.IconBounds}))
	}
	n.children = append(n.children, group(relativeLayout, "", column(item.LabelBounds.Union(item.SummaryBounds)),
		label("android:id/title", item.Label, item.LabelBounds),
		label("android:id/summary", item.Summary, item.SummaryBounds)))
	if item.Control != handset.NoControl {
		control := node{class: switchView, id: "android:id/switch_widget", bounds: item.ControlBounds, checkable: true, checked: item.Checked}
		if item.Control == handset.Radio {
			control.class, control.id = radioButton, "android:id/checkbox"
		}
		n.children = append(n.children, group(linearLayout, "android:id/widget_frame", column(item.ControlBounds), control))
	}
	return n
}

func dialog(s handset.Screen) node {
	d := s.Dialog
	body := group(frameLayout, "contentPanel", d.Message.Bounds,
		group(scrollView, "scrollView", d.Message.Bounds, label("android:id/message", d.Message.Label, d.Message.Bounds)))
	if s.Field != nil {
		body = group(frameLayout, "customPanel", s.Field.Bounds, field("android:id/edit", s.Field, ""))
	}
	buttons := d.Cancel.Bounds.Union(d.Confirm.Bounds)
	return group("androidx.appcompat.widget.LinearLayoutCompat", "parentPanel", d.Bounds,
		group(linearLayout, "topPanel", d.Title.Bounds, label("alertTitle", d.Title.Label, d.Title.Bounds)),
		body,
		group(scrollView, "buttonPanel", buttons,
			group(linearLayout, "", buttons,
				node{class: button, id: "android:id/button2", text: d.Cancel.Label, bounds: d.Cancel.Bounds, clickable: true},
				node{class: button, id: "android:id/button1", text: d.Confirm.Label, bounds: d.Confirm.Bounds, clickable: true})))
}
