package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/wire"
)

// checkFixture checks the set-up and the tear-down as the task's own flow is. A stored flow brings only its text.
func (s *Service) checkFixture(ctx context.Context, spec *task.Spec, checked *checkedFlow) (err error) {
	if spec.Setup, checked.setup, err = s.checkAround(ctx, "setup", spec.Setup); err != nil {
		return err
	}
	if spec.Teardown, checked.teardown, err = s.checkAround(ctx, "teardown", spec.Teardown); err != nil {
		return err
	}
	for _, around := range []*checkedFlow{checked.setup, checked.teardown} {
		if around != nil {
			checked.warnings = append(checked.warnings, around.warnings...)
		}
	}
	return nil
}

func (s *Service) checkAround(ctx context.Context, key string, given *task.Flow) (*task.Flow, *checkedFlow, error) {
	if given == nil {
		return nil, nil, nil
	}
	alone := task.Spec{Flow: given}
	checked, err := s.checkFlow(ctx, &alone)
	if refusal, refused := errors.AsType[*wire.Refusal](err); refused {
		err = &wire.Refusal{Status: refusal.Status, Detail: key + ": " + refusal.Detail}
	}
	return alone.Flow, &checked, err
}

// storeFlows stores the flow, set-up and tear-down that planWithFlow checked, and puts their digests into the planned spec.
func (s *Service) storeFlows(ctx context.Context, spec *task.Spec, checked checkedFlow) (err error) {
	for planned, text := range map[*task.Flow]*checkedFlow{spec.Flow: &checked, spec.Setup: checked.setup, spec.Teardown: checked.teardown} {
		if planned != nil && err == nil {
			planned.SHA256, err = s.Tasks.Store.PutBundle(ctx, text.bundle)
		}
	}
	return err
}

// selectLocale narrows a selector to the phones that are set to a locale, since a shell cannot reliably change it.
func selectLocale(locale string, on map[string]string, phones []devicepool.Phone) ([]devicepool.Phone, error) {
	told := slices.IndexFunc(phones, func(p devicepool.Phone) bool { return p.Locale != "" })
	if locale == "" || told < 0 && slices.ContainsFunc(phones, func(p devicepool.Phone) bool { return p.Capabilities != nil }) {
		return phones, nil // phones that do not tell theirs earn a warning
	}
	tag := strings.ReplaceAll(locale, "_", "-")
	term := tag + "," + tag + "-*"
	if language, region, has := strings.Cut(tag, "-"); has { // a phone may name its script as well
		term += "," + language + "-*-" + region
	}
	able, err := devicepool.Selector{"locale": term}.Filter(phones)
	if err == nil && len(able) == 0 && told >= 0 {
		err = fmt.Errorf("none of the phones that fit is set to the locale %s (%s has %s), and Phonefleet cannot change it; set it in a phone's Settings, or leave locale out",
			tag, phones[told].ID, phones[told].Locale)
	}
	if on["locale"] == "" {
		on["locale"] = term
	} else if len(able) > 0 && len(able) < len(phones) { // both conditions must hold
		var fitting []string
		for _, phone := range able {
			fitting = append(fitting, phone.Locale)
		}
		slices.Sort(fitting)
		on["locale"] = strings.Join(slices.Compact(fitting), ",")
	}
	return able, err
}
