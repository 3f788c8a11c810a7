package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/phonefleet/phonefleet/config"
	"github.com/phonefleet/phonefleet/devicepool"
	"github.com/phonefleet/phonefleet/internal/cli"
	"github.com/phonefleet/phonefleet/internal/client"
	"github.com/phonefleet/phonefleet/internal/eval"
	"github.com/phonefleet/phonefleet/internal/task"
	"github.com/phonefleet/phonefleet/internal/taskfile"
	"github.com/phonefleet/phonefleet/internal/wire"
)

type evalFlags struct {
	on, providers, cases           []string
	device, simControl, minSuccess string
	list                           bool
}

func evalCommand() *cobra.Command {
	var f evalFlags
	command := &cobra.Command{
		Use:   "eval [FILE]",
		Short: "Run a set of tasks, and judge each by the phone's own state",
		Long: `Run a set of tasks, and judge each by the phone's own state.

Without FILE it runs the built-in set. It changes settings and puts them back, so use
phones that nobody else is using. Exit codes: 0 no false success, 1 a false success or
less than --min-success, 2 bad input, 5 nothing ran or a case met an error.`,
		Example: `  fleetctl eval --sim-control 127.0.0.1:5039 --min-success 80%
  fleetctl eval --device R58M123ABC --adb-server 127.0.0.1:5037 --provider local --provider jev`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE:              f.run,
	}
	flags := command.Flags()
	flags.StringArrayVar(&f.on, "on", nil, "use the phones that fit `key=value` (may repeat; default: all)")
	flags.StringVar(&f.device, "device", "", "use the phone with this `ID` or serial")
	flags.StringSliceVar(&f.providers, "provider", []string{"local"}, "measure the provider of this `NAME` (may repeat)")
	flags.StringSliceVar(&f.cases, "case", nil, "run only the cases whose names fit this `GLOB` (may repeat)")
	flags.StringVar(&f.minSuccess, "min-success", "0%", "fail if a provider does less than this `SHARE` of the feasible cases")
	flags.BoolVar(&f.list, "list", false, "list the cases, and run nothing")
	flags.StringVar(&f.simControl, "sim-control", "", "set up and check simulated phones through fleetsim's control port at `HOST:PORT`")
	for _, program := range []string{"adb", "hdc"} {
		flags.String(program+"-server", "", "set up and check phones through the "+program+" server at `HOST:PORT`")
		flags.String(program+"-path", "", "the "+program+" `PROGRAM` (default: the one on PATH)")
	}
	return command
}

func (f *evalFlags) run(command *cobra.Command, args []string) error {
	ctx, out, defaults := command.Context(), cli.PrinterOf(command), config.Defaults()
	defaults.ADBServer, defaults.HDCServer = config.Off, config.Off
	// Here --provider is a list, and not the setting of that name.
	command.Flags().Lookup("provider").Changed = false
	settings, err := cli.Settings(command, defaults)
	if err != nil {
		return err
	}
	cases, err := f.selectCases(args)
	least, shareErr := parseShare(f.minSuccess)
	if err := cmp.Or(err, shareErr, f.validate(command)); err != nil {
		return cli.Usage(err)
	}
	if f.list {
		listCases(out, cases)
		return nil
	}
	s := session{out: out, fleet: client.New(settings)}
	phones, err := f.selectPhones(ctx, s.fleet)
	if err != nil {
		return err
	}
	harness := eval.Harness{
		Fleet: evalFleet{s}, Providers: f.providers, SimControl: f.simControl, Bridges: map[string]eval.Bridge{}, Settle: 2 * time.Second,
		OnResult: func(r eval.Result) {
			out.Line("%-13s  %s, %s, %s%s", r.Verdict, r.Case, r.Provider, r.Device, strings.TrimSuffix(": "+r.Detail, ": "))
		},
	}
	for platform, bridge := range map[string]eval.Bridge{
		"android":   {Program: settings.ADBPath, Server: settings.ADBServer},
		"harmonyos": {Program: settings.HDCPath, Server: settings.HDCServer},
	} {
		if bridge.Server != config.Off {
			harness.Bridges[platform] = bridge
		}
	}
	report, err := harness.Run(ctx, cases, phones)
	if err != nil {
		return err
	}
	cli.Show(out, report, func(report eval.Report) { printScores(out, report.Scores) })
	return evalVerdict(out, report.Scores, least)
}

func (f *evalFlags) selectCases(args []string) (cases []eval.Case, err error) {
	if len(args) == 0 {
		cases, err = taskfile.ParseEvalSet(eval.Shipped)
	} else {
		cases, err = taskfile.LoadEvalSet(args[0])
	}
	if err != nil {
		return nil, err
	}
	return eval.Select(cases, f.cases)
}

func (f *evalFlags) validate(command *cobra.Command) error {
	var providers []string
	for _, name := range f.providers {
		if name = strings.ToLower(strings.TrimSpace(name)); name != "" && !slices.Contains(providers, name) {
			providers = append(providers, name)
		}
	}
	f.providers, f.simControl = providers, strings.Trim(strings.TrimPrefix(f.simControl, "http://"), "/ ")
	// An unset variable in a script would otherwise widen the run silently.
	if providers == nil {
		return errors.New("--provider is empty; give it a value, or leave it out")
	}
	if len(f.cases) == 0 && command.Flags().Changed("case") {
		return errors.New("--case is empty; give it a value, or leave it out")
	}
	if _, _, err := net.SplitHostPort(f.simControl); err != nil && command.Flags().Changed("sim-control") {
		return fmt.Errorf("--sim-control %.60q is not an address; write it like 127.0.0.1:5039", f.simControl)
	}
	return cli.RefuseEmpty(command, "device")
}

// parseShare reads 80%, 80 or 0.8.
func parseShare(written string) (float64, error) {
	digits, percent := strings.CutSuffix(strings.TrimSpace(written), "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if percent || share > 1 {
		share /= 100
	}
	if inRange := share >= 0 && share <= 1; err != nil || !inRange {
		return 0, fmt.Errorf("--min-success %.60q is not a share; write it like 80%%", written)
	}
	return share, nil
}

// selectPhones also has the server refuse a provider that it lacks, before any phone is touched.
func (f *evalFlags) selectPhones(ctx context.Context, api *client.Client) ([]devicepool.Phone, error) {
	on, err := task.ParseSelector(f.on)
	if err != nil {
		return nil, cli.Usage(err)
	}
	var plan wire.Plan
	for _, provider := range f.providers {
		if plan, err = api.Plan(ctx, task.Spec{Goal: "Open Settings", On: on, Device: f.device, Provider: provider}); err != nil {
			return nil, err
		}
	}
	if len(plan.Devices) == 0 {
		return nil, errNoPhone
	}
	return plan.Devices, nil
}

// An evalFleet is the fleet as the harness sees it.
type evalFleet struct{ session }

// Do cancels its task when interrupted, and sees it end before the phone is restored.
func (f evalFleet) Do(ctx context.Context, spec task.Spec) (task.Task, error) {
	accepted, err := f.fleet.Submit(context.WithoutCancel(ctx), spec, "")
	if err != nil {
		return accepted, err
	}
	ended, err := f.await(ctx, accepted.ID)
	if err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
		defer cancel()
		_, _ = f.fleet.Cancel(ctx, accepted.ID)
		_, _ = f.await(ctx, accepted.ID)
	}
	return ended, err
}

func (f evalFleet) Phone(ctx context.Context, id string) (devicepool.Phone, error) {
	phones, err := f.fleet.Devices(ctx)
	at := slices.IndexFunc(phones, func(phone devicepool.Phone) bool { return phone.ID == id })
	if at < 0 {
		return devicepool.Phone{}, cmp.Or(err, errors.New("the fleet no longer lists the phone"))
	}
	return phones[at], nil
}

func listCases(out cli.Printer, cases []eval.Case) {
	type entry struct {
		Name       string `json:"name"`
		Goal       string `json:"goal"`
		Impossible bool   `json:"impossible"`
	}
	var entries []entry
	var rows [][]string
	for _, c := range cases {
		entries = append(entries, entry{c.Task.Name, c.Task.Goal, c.Impossible})
		rows = append(rows, []string{c.Task.Name, map[bool]string{true: "impossible", false: "feasible"}[c.Impossible], c.Task.Goal})
	}
	cli.Show(out, entries, func([]entry) { out.Table("CASE KIND GOAL", rows) })
}

func printScores(out cli.Printer, scores []eval.Score) {
	var rows [][]string
	for _, s := range scores {
		rows = append(rows, []string{
			s.Provider, fmt.Sprintf("%d/%d (%.1f%%)", s.Succeeded, s.Feasible, 100*s.SuccessRate), strconv.Itoa(s.FalseSuccess),
			fmt.Sprintf("%d/%d", s.Refused, s.Impossible), strconv.Itoa(s.Errors), strconv.Itoa(s.NotRun),
			fmt.Sprintf("%.1f", s.MeanSteps), fmt.Sprintf("%.1f", s.MeanModelCalls), fmt.Sprintf("%.1f", s.MeanSeconds),
		})
	}
	out.Line("")
	out.Table("PROVIDER SUCCESS FALSE-SUCCESS REFUSED ERRORS NOT-RUN STEPS MODEL-CALLS SECONDS", rows)
}

func evalVerdict(out cli.Printer, scores []eval.Score, least float64) (verdict error) {
	for _, s := range scores {
		switch {
		case s.FalseSuccess > 0:
			out.Note("%s: false successes: %d", s.Provider, s.FalseSuccess)
			verdict = cli.ErrFailed
		case s.Feasible+s.Impossible == 0:
			out.Note("%s: no case could run on these phones", s.Provider)
			verdict = cmp.Or(verdict, cli.ErrFleetFault)
		case s.SuccessRate < least:
			out.Note("%s: %d of %d is less than --min-success", s.Provider, s.Succeeded, s.Feasible)
			verdict = cli.ErrFailed
		case s.Errors > 0:
			out.Note("%s: cases that met an error: %d", s.Provider, s.Errors)
			verdict = cmp.Or(verdict, cli.ErrFleetFault)
		}
	}
	return verdict
}
