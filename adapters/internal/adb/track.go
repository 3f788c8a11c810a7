package adb

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const pollInterval = time.Second

// Track reports the device list at once and whenever it may have changed. It
// returns when ctx ends or the server is lost, with the cause and the remedy.
func (c Client) Track(ctx context.Context, report func([]Entry)) error {
	listed := false
	reportList := func(list string) {
		listed = true
		report(ParseList(list))
	}
	// From the best way to follow the list to the one that every server knows.
	ways := []func() error{
		func() error { return c.follow(ctx, "host:track-devices-l", reportList) },
		func() error {
			return c.follow(ctx, "host:track-devices", func(list string) {
				if long, err := c.query(ctx, "host:devices-l"); err == nil {
					list = long
				}
				reportList(list)
			})
		},
		func() error { return c.poll(ctx, "host:devices-l", reportList) },
		func() error { return c.poll(ctx, "host:devices", reportList) },
	}
	var err error
	for _, way := range ways {
		err = way()
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, ErrNoServer):
			return err
		case errors.Is(err, errTimeout):
			return fmt.Errorf("the adb server at %s gave %w: restart it with \"adb kill-server\" and \"adb start-server\"", c.Address, err)
		case listed:
			return fmt.Errorf("lost the adb server at %s (%w): run \"adb start-server\", and keep only one version of adb on that machine", c.Address, err)
		}
	}
	return c.explainMissingList(ctx, err)
}

func (c Client) explainMissingList(ctx context.Context, cause error) error {
	version, err := c.serverVersion(ctx)
	if err != nil {
		return fmt.Errorf("what listens at %s does not answer as an adb server: correct the address, or free the port and run \"adb start-server\"", c.Address)
	}
	return fmt.Errorf("the adb server at %s (version 1.0.%d) does not list its phones (%w): restart or update it", c.Address, version, cause)
}

// follow reads lists from a tracking service. Only the first has a deadline,
// because a rack can go unchanged for days.
func (c Client) follow(ctx context.Context, service string, report func(list string)) error {
	s, err := c.dial(ctx)
	if err != nil {
		return err
	}
	defer s.release()
	overdue := time.AfterFunc(c.Timeout, func() { _ = s.Close() })
	var list string
	if err = s.request(service); err == nil {
		list, err = readBlock(s)
	}
	if !overdue.Stop() {
		return errTimeout
	}
	for err == nil {
		report(list)
		list, err = readBlock(s)
	}
	return err
}

func (c Client) poll(ctx context.Context, service string, report func(list string)) error {
	for {
		list, err := c.query(ctx, service)
		if err != nil {
			return err
		}
		report(list)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}
