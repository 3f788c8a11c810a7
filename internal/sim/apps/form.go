package apps

import "github.com/phonefleet/phonefleet/internal/sim/handset"

func form(title string, list ...handset.Row) handset.Page {
	return handset.Page{Title: title, Style: handset.Form, Rows: list}
}

func button(id, title string, onTap func()) handset.Row {
	return handset.Row{ID: id, Kind: handset.Button, Title: title, OnTap: onTap}
}

func text(id, title string) handset.Row { return handset.Row{ID: id, Title: title} }
