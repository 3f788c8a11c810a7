package jev_test

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/adapters/jev"
	"github.com/phonefleet/phonefleet/internal/standin"
)

func decideAmong(t *testing.T, server *standin.Server, rows, maxOptions int) (adapters.Choice, error) {
	t.Helper()
	decider, err := jev.New(jev.Options{BaseURL: server.URL, APIKey: server.Key, MaxOptions: maxOptions})
	if err != nil {
		t.Fatal(err)
	}
	question := adapters.Question{Goal: "Open a row"}
	for i := range rows {
		question.Candidates = append(question.Candidates, adapters.Candidate{ID: fmt.Sprint("c", i), Verb: "tap", Label: fmt.Sprint("Row ", i)})
	}
	return decider.Decide(t.Context(), question)
}

func TestOptionsKeepTheirOrderAndEndInNone(t *testing.T) {
	server := standin.Jev(t)
	server.Choose(func(q standin.Question) standin.Answer {
		for i, option := range q.Options[:11] {
			if option.Text != fmt.Sprintf(`tap "Row %d"`, i) || q.Options[11].Name != "none" {
				t.Errorf("option %d of %v is out of place", i, q.Options)
			}
		}
		return standin.Answer{Option: q.Find("Row 10"), Probability: 0.56}
	})
	choice, err := decideAmong(t, server, 11, 0)
	if p := choice.Probabilities; err != nil || choice.ID != "c10" || p["c10"] != 0.56 || p["c0"] != 0.04 || p[""] != 0.04 {
		t.Errorf("Decide = %+v, %v", choice, err)
	}
}

func TestEveryCandidateIsReachableInOneRequestUnderACap(t *testing.T) {
	for _, wanted := range []int{0, 24, 25, 59} {
		server := standin.Jev(t)
		server.CapOptions(26)
		server.Choose(func(q standin.Question) standin.Answer {
			return standin.Answer{Option: q.Find(fmt.Sprintf(`"Row %d"`, wanted))}
		})
		choice, err := decideAmong(t, server, 60, 26)
		sum := 0.0
		for _, probability := range choice.Probabilities {
			sum += probability
		}
		if err != nil || choice.ID != fmt.Sprint("c", wanted) || choice.Probabilities[choice.ID] < 0.8 || math.Abs(sum-1) > 0.01 || len(server.Requests()) != 1 {
			t.Errorf("row %d: Decide = %+v, %v", wanted, choice, err)
		}
		if _, err := decideAmong(t, server, 60, 0); err == nil || !strings.Contains(err.Error(), `"options"`) {
			t.Errorf("without the cap Decide = %v, want a refusal that names the options", err)
		}
	}
}

func TestNothingIsSentWithNoCandidatesOrTooMany(t *testing.T) {
	server := standin.Jev(t)
	for _, c := range [][2]int{{0, 0}, {64, 2}, {501, 0}} {
		if _, err := decideAmong(t, server, c[0], c[1]); (err == nil) != (c[0] == 0) || len(server.Requests()) > 0 {
			t.Errorf("%d candidates under a cap of %d give %v", c[0], c[1], err)
		}
	}
}

func TestProbabilitiesAreChecked(t *testing.T) {
	server := standin.Jev(t)
	for probabilities, good := range map[string]bool{
		`{"none":0.1,"m1":0.87}`: true, `{"m1":1}`: true,
		`null`: false, `{"m1":0.2,"none":0.8}`: false, `{"m1":1.1,"none":-0.1}`: false, `{"m1":0.9,"m7":0.1}`: false, `{"m1":0.5}`: false,
	} {
		server.Clear()
		server.Respond(standin.Reply{Status: http.StatusOK, Body: `{"new":1,"usage":{"input_tokens":null},"answers":{"move_1":{"type":"choice","choice":"m1","probabilities":` + probabilities + `}}}`}, 0)
		if choice, err := decideAmong(t, server, 1, 0); (err == nil) != good || (choice.ID == "c0") != good {
			t.Errorf("%s gives %+v, %v", probabilities, choice, err)
		}
	}
}
