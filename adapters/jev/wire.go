package jev

import (
	"encoding/json"
	"fmt"

	"github.com/phonefleet/phonefleet/adapters/internal/model"
)

type request struct {
	Model     string           `json:"model"`
	State     model.State      `json:"state"`
	Questions map[string]query `json:"questions"`
}

type query struct {
	Type         string   `json:"type"`
	Instructions string   `json:"instructions"`
	Criteria     criteria `json:"criteria"`
}

// criteria are a JSON object in our order, because the model favours earlier options and a map would sort them.
type criteria []model.Option

func (c criteria) MarshalJSON() ([]byte, error) {
	object := []byte{'{'}
	for i, option := range c {
		move, err := json.Marshal(option.Move)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			object = append(object, ',')
		}
		object = fmt.Appendf(object, "%q:%s", option.Name, move)
	}
	return append(object, '}'), nil
}

type reply struct {
	Model   string            `json:"model"`
	Answers map[string]answer `json:"answers"`
	Usage   struct {
		InputTokens  int `json:"input_tokens"`
		OutputTokens int `json:"output_tokens"`
	} `json:"usage"`
}

// An answer's confidence is not read, as servers define it differently.
type answer struct {
	Type          string             `json:"type"`
	Choice        string             `json:"choice"`
	Probabilities map[string]float64 `json:"probabilities"`
	Noul          *float64           `json:"noul"`
}
