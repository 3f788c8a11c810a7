package android

import "github.com/phonefleet/phonefleet/internal/sim/handset"

// dialog returns the open dialog and the package whose window it is.
func dialog(s handset.Screen, api int) (pkg string, content node) {
	switch d := s.Dialog; d.Kind {
	case handset.PermissionDialog:
		pkg, ids := permissionController(api)
		return pkg, permissionDialog(d, ids+":id/")
	case handset.CrashDialog:
		return "android", errorDialog(d, "android:id/aerr_app_info")
	case handset.ANRDialog:
		return "android", errorDialog(d, "android:id/aerr_wait")
	default:
		return s.App, alertDialog(s)
	}
}

// permissionController names the app that asks for permissions. Its ids keep
// the name that it has in Android's source.
func permissionController(api int) (pkg, ids string) {
	if api < 29 {
		return "com.google.android.packageinstaller", "com.android.packageinstaller"
	}
	return "com.google.android.permissioncontroller", "com.android.permissioncontroller"
}

func dialogButton(id string, w handset.Widget) node {
	return node{class: button, id: id, text: w.Label, bounds: w.Bounds, clickable: true}
}

// permissionDialog has two containers that take clicks and do nothing, as the real one has.
func permissionDialog(d *handset.DialogBox, ids string) node {
	box := group(linearLayout, ids+"grant_dialog", d.Bounds,
		group(linearLayout, ids+"content_container", d.Title.Bounds.Union(d.Message.Bounds),
			label(ids+"permission_message", d.Title.Label, d.Title.Bounds)),
		group(linearLayout, "", d.Cancel.Bounds.Union(d.Confirm.Bounds),
			dialogButton(ids+"permission_allow_button", d.Confirm), dialogButton(ids+"permission_deny_button", d.Cancel)))
	outer := group(linearLayout, ids+"grant_singleton", d.Bounds)
	box.clickable, outer.clickable = true, true
	outer.children = []node{box}
	return group(scrollView, "", d.Bounds, outer)
}

func errorDialog(d *handset.DialogBox, otherButton string) node {
	buttons := d.Cancel.Bounds.Union(d.Confirm.Bounds)
	return group(linearLayout, "android:id/parentPanel", d.Bounds,
		group(linearLayout, "android:id/topPanel", d.Title.Bounds,
			group(linearLayout, "android:id/title_template", d.Title.Bounds, label("android:id/alertTitle", d.Title.Label, d.Title.Bounds))),
		group(frameLayout, "android:id/customPanel", buttons,
			group(frameLayout, "android:id/custom", buttons,
				group(linearLayout, "", buttons, dialogButton("android:id/aerr_close", d.Confirm), dialogButton(otherButton, d.Cancel)))))
}

func alertDialog(s handset.Screen) node {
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
			group(linearLayout, "", buttons, dialogButton("android:id/button2", d.Cancel), dialogButton("android:id/button1", d.Confirm))))
}
