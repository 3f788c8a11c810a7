package service

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/phonefleet/phonefleet/internal/run"
	"github.com/phonefleet/phonefleet/internal/store"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// Suites lists the names that runs have had, the one with the newest run first.
func (s *Service) Suites(ctx context.Context) ([]run.Suite, error) {
	suites, place := []run.Suite{}, map[string]int{}
	for _, record := range s.Runs.Records() {
		name := record.Run.Suite
		if _, seen := place[name]; !seen {
			last, err := s.Runs.Summary(ctx, record.Run.ID)
			if errors.Is(err, store.ErrNotFound) { // it has just been pruned
				continue
			} else if err != nil {
				return nil, err
			}
			place[name], suites = len(suites), append(suites, run.Suite{Name: name, LastRun: last})
		}
		suites[place[name]].Runs++
	}
	return suites, nil
}

// SuiteHistory returns how a suite's cases have fared.
func (s *Service) SuiteHistory(ctx context.Context, name string) (run.SuiteHistory, error) {
	shown := run.SuiteHistory{Suite: name, LastGood: []run.Build{}, Cases: []run.CaseHistory{}}
	if !slices.ContainsFunc(s.Runs.Records(), func(record store.RunRecord) bool { return record.Run.Suite == name }) {
		return shown, wire.NotFound("no suite named %.80q has run; GET /v1/suites lists them", name)
	}
	past, err := s.Runs.History(ctx, name)
	if err != nil {
		return shown, err
	}
	for _, c := range past.Cases {
		shown.Cases = append(shown.Cases, run.CaseHistory{
			Name: c.Name, Cell: c.Cell, Verdicts: c.Verdicts, PassRate: c.PassRate(), Flakiness: c.Flakiness(), Duration: task.Duration(c.Usual()), LastRun: c.LastRun,
		})
	}
	goods, err := s.Tasks.Store.GoodBuilds(ctx)
	for _, good := range goods {
		if good.Suite == name {
			shown.LastGood = append(shown.LastGood, run.Build{Name: good.Name, Digest: good.Digest})
		}
	}
	slices.SortFunc(shown.LastGood, func(a, b run.Build) int { return cmp.Compare(a.Name, b.Name) })
	return shown, err
}
