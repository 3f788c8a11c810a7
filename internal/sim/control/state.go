package control

import (
	"net/http"

	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

func (p *phone) setState(r *http.Request) error {
	var body struct {
		Settings map[string]string `json:"settings"`
		handset.Data
	}
	if err := decode(r, &body); err != nil {
		return err
	}
	data, err := apps.DataByApp(p.Handset().Spec(), body.Data)
	if err != nil {
		return err
	}
	return p.Handset().Load(body.Settings, data)
}
