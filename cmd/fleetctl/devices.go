package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/client"
)

var completeDevices = completeFrom(func(ctx context.Context, fleet *client.Client) (ids []cobra.Completion) {
	phones, _ := fleet.Devices(ctx)
	for _, phone := range phones {
		ids = append(ids, cobra.CompletionWithDesc(phone.ID, string(phone.State)))
	}
	return ids
})

func devicesCommand() *cobra.Command {
	var on []string
	command := &cobra.Command{
		Use:   "devices",
		Short: "List the phones, and why any cannot take work",
		Example: `  fleetctl devices
  fleetctl devices --on state='!ready' --json`,
		Args: cobra.NoArgs,
		RunE: run(func(ctx context.Context, s session) error {
			phones, err := s.fleet.Devices(ctx, on...)
			return show(s, phones, err, func(phones []devicepool.Phone) {
				s.out.Table("ID SERIAL PLATFORM MODEL OS API HOST BACKEND BATTERY LABELS STATE REASON", phoneRows(phones))
			})
		}),
	}
	command.Flags().StringArrayVar(&on, "on", nil, "only phones that fit `key=value` (may repeat)")
	return command
}

func phoneRows(phones []devicepool.Phone) (rows [][]string) {
	for _, p := range phones {
		battery := ""
		if p.Battery != nil {
			battery = fmt.Sprintf("%d%%", *p.Battery)
		}
		rows = append(rows, []string{p.ID, p.Serial, string(p.Platform), p.Model, p.OS, strconv.Itoa(p.API), p.Host, p.Backend, battery,
			devicepool.Selector(p.Labels).String(), string(p.State), cmp.Or(p.Reason, p.Notice)})
	}
	return rows
}

func screenCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "screen DEVICE",
		Short:             "Print what a phone shows now, without touching it",
		Example:           `  fleetctl screen --json sim-01 | jq -r '.elements[].text'`,
		Args:              one("phone's id or serial"),
		ValidArgsFunction: completeDevices,
		RunE: run(func(ctx context.Context, s session) error {
			screen, err := s.fleet.Screen(ctx, s.args[0])
			return show(s, screen, err, func(screen adapters.Screen) {
				s.out.Line("%s", screen.Package)
				s.out.Table("ROLE LABEL STATE ID BOUNDS", elementRows(screen.Elements))
			})
		}),
	}
}

func elementRows(elements []adapters.Element) (rows [][]string) {
	for _, e := range elements {
		var state []string
		for _, flag := range []struct {
			set  bool
			name string
		}{{e.Checked, "on"}, {e.Checkable && !e.Checked, "off"}, {e.Selected, "selected"}, {e.Focused, "focused"}, {e.Disabled, "disabled"}} {
			if flag.set {
				state = append(state, flag.name)
			}
		}
		rows = append(rows, []string{string(e.Role), fmt.Sprintf("%.70s", e.Label), strings.Join(state, ","), e.ID,
			fmt.Sprintf("[%d,%d][%d,%d]", e.Bounds.Left, e.Bounds.Top, e.Bounds.Right, e.Bounds.Bottom)})
	}
	return rows
}

func screenshotCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "screenshot DEVICE [FILE]",
		Short: "Save a picture of a phone's screen, without touching it",
		Long: `Save a picture of a phone's screen, without touching it. Android gives a PNG and
HarmonyOS a JPEG. Without FILE it gets a new name in this folder; - is standard output.`,
		Example:           `  fleetctl screenshot sim-01 screen.png`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: completeDevices,
		RunE: run(func(ctx context.Context, s session) error {
			if len(s.args) == 2 && s.args[1] == "-" && s.out.JSON {
				return cli.Usage(errors.New("standard output cannot hold both the picture and JSON; give a file"))
			}
			image, err := s.fleet.DeviceScreenshot(ctx, strings.TrimSpace(s.args[0]))
			if err != nil {
				return err
			}
			type saved struct {
				File string `json:"file"`
				Type string `json:"type"`
			}
			picture := saved{Type: http.DetectContentType(image)}
			if picture.File = "screen-" + time.Now().Format("20060102-150405.000") + "." + strings.TrimPrefix(picture.Type, "image/"); len(s.args) == 2 {
				picture.File = s.args[1]
			}
			if picture.File == "-" {
				_, err = s.out.Out.Write(image)
				return err
			}
			if err := os.WriteFile(picture.File, image, 0o600); err != nil {
				return cli.Usage(fmt.Errorf("%w; give a file in a folder that you may write to", err))
			}
			cli.Show(s.out, picture, func(saved) { s.out.Line("%s", picture.File) })
			return nil
		}),
	}
}

func deviceCommand() *cobra.Command {
	return cli.Group(&cobra.Command{Use: "device", Short: "Look after phones"}, selftestCommand(), drainCommand(), quarantineCommand(), enableCommand(), rebootCommand(), labelCommand(), &cobra.Command{
		Use:   "release DEVICE",
		Short: "Free a phone whose last host is gone for good",
		Long: `Free a phone whose last host is gone for good.

A phone is leased again only once its host confirms that no action is in flight.
With this command you vouch for that yourself, so first make sure that the host is off.`,
		Example:           `  fleetctl device release R58M123ABC`,
		Args:              one("phone's id or serial"),
		ValidArgsFunction: completeDevices,
		RunE: run(func(ctx context.Context, s session) error {
			phone, err := s.fleet.ReleaseDevice(ctx, s.args[0])
			return show(s, phone, err, func(phone devicepool.Phone) { s.out.Line("%s is %s.", phone.ID, phone.State) })
		}),
	})
}
