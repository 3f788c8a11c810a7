package android

import (
	"cmp"
	"image"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

const systemUI = "com.android.systemui"

// activeWindow is all that a dump covers: a dialog hides the page behind it.
// While the screen is off it is the zero node.
func activeWindow(s handset.Screen, api int) node {
	pkg, bounds := s.App, s.Bounds()
	var content node
	switch {
	case s.Asleep:
		return node{}
	case s.Locked:
		pkg, content = systemUI, keyguard(s)
	case s.Dialog != nil:
		bounds = s.Dialog.Bounds
		pkg, content = dialog(s, api)
	case s.Style == handset.Grid:
		content = launcher(s)
	case s.Style == handset.Index:
		content = indexPage(s)
	case s.Style == handset.Search:
		content = searchPage(s)
	case s.Style == handset.Form:
		content = formPage(s)
	default:
		content = listPage(s)
	}
	return group(frameLayout, "", bounds,
		group(linearLayout, "", bounds,
			group(frameLayout, "android:id/content", bounds, content))).placed(pkg, s.Bounds())
}

func keyguard(s handset.Screen) node {
	panel := group(frameLayout, "notification_panel", s.Bounds())
	for _, item := range s.Items {
		if item.Field == nil {
			panel.children = append(panel.children, group(frameLayout, "keyguard_bottom_area", s.List,
				label("keyguard_indication_text", item.Label, item.LabelBounds)))
			continue
		}
		entry := field("pinEntry", item.Field, "")
		entry.description = s.Spec.Say("PIN area", "PIN 码区域")
		panel.children = append(panel.children, group(linearLayout, "keyguard_pin_view", s.Content,
			label("keyguard_message_area", item.Label, s.Title.Bounds), entry))
	}
	return panel
}

func formPage(s handset.Screen) node {
	return group(linearLayout, "", s.Content,
		group(viewGroup, "toolbar", s.Header, iconButton("", s.Up), label("", s.Title.Label, s.Title.Bounds)),
		list(s, "list", s.Scrollable()))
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
	return node{
		class: editText, id: id, text: cmp.Or(f.Shown(), hint), hint: hint, bounds: f.Bounds, field: f.ID,
		clickable: true, longClickable: true, focused: f.Focused, password: f.Password,
	}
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

func row(item handset.Item) node {
	n := node{id: item.ID, bounds: item.Bounds, clickable: true, disabled: item.Disabled}
	switch item.Kind {
	case handset.Button:
		n.class, n.text = button, item.Label
	case handset.TextField:
		n = field(item.ID, item.Field, item.Label)
	case handset.Dropdown:
		n.class, n.children = spinner, []node{label("android:id/text1", item.Label, item.LabelBounds)}
	case handset.Slider:
		n = group(linearLayout, item.ID, item.Bounds, label("android:id/title", item.Label, item.LabelBounds),
			node{class: seekBar, id: "seekbar", bounds: item.ControlBounds, value: item.Value, limit: item.Max})
	case handset.Spinner:
		n = group(linearLayout, item.ID, item.Bounds, label("android:id/title", item.Label, item.LabelBounds),
			node{class: progressBar, id: "android:id/progress", bounds: item.ControlBounds})
	default:
		n = plainRow(item)
	}
	return n
}

// plainRow takes the click itself. Its text and its switch are inert children.
func plainRow(item handset.Item) node {
	n := node{class: linearLayout, id: item.ID, bounds: item.Bounds, clickable: item.Tappable() || item.Disabled, disabled: item.Disabled}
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
