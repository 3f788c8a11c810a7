package android

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/sim/shell"
)

// processes lists all but the asking one: the system, its apps and the shell's programs.
func (s *System) processes(asking *shell.Process) []shell.Running {
	all := []shell.Running{{PID: handset.SystemPID, CommandLine: []string{"system_server"}}}
	for _, app := range s.handset.Installed() {
		if pid := s.handset.PID(app.ID); pid != 0 {
			all = append(all, shell.Running{PID: pid, CommandLine: []string{app.ID}})
		}
	}
	if s.runningServer() != nil {
		all = append(all, shell.Running{PID: automationPID, CommandLine: []string{automationID}})
	}
	return slices.DeleteFunc(append(all, s.shell.Running()...), func(r shell.Running) bool { return r.PID == asking.PID })
}

func (s *System) ps(_ context.Context, p *shell.Process) error {
	p.Printf("USER           PID  PPID     VSZ    RSS WCHAN            ADDR S NAME\n")
	for _, process := range s.processes(p) {
		user := "u0_a142"
		if process.PID >= shell.FirstPID {
			user = "shell"
		}
		p.Printf("%-12s %5d     1 1234567  65432 0                   0 S %s\n", user, process.PID, process.CommandLine[0])
	}
	return nil
}

func (s *System) pidof(_ context.Context, p *shell.Process) error {
	var pids []string
	for _, process := range s.processes(p) {
		if slices.Contains(p.Args, process.CommandLine[0]) {
			pids = append(pids, strconv.Itoa(process.PID))
		}
	}
	if pids == nil {
		return shell.Status(1)
	}
	p.Printf("%s\n", strings.Join(pids, " "))
	return nil
}

// matching finds processes by name, or with -f by command line. As on a phone,
// that includes a shell whose own command line holds the pattern.
func (s *System) matching(p *shell.Process, o options) ([]int, error) {
	expression, err := regexp.Compile(o.operand(0))
	if err != nil || len(o.operands) != 1 {
		return nil, p.Fail(2, "bad PATTERN")
	}
	var pids []int
	for _, process := range s.processes(p) {
		if expression.MatchString(process.CommandLine[0]) || o.has("-f") && expression.MatchString(strings.Join(process.CommandLine, " ")) {
			pids = append(pids, process.PID)
		}
	}
	if pids == nil {
		return nil, shell.Status(1)
	}
	return pids, nil
}

func (s *System) pgrep(_ context.Context, p *shell.Process) error {
	pids, err := s.matching(p, parseOptions(p.Args))
	for _, pid := range pids {
		p.Printf("%d\n", pid)
	}
	return err
}

func (s *System) pkill(_ context.Context, p *shell.Process) error {
	o, signal := parseOptions(p.Args, "-l"), shell.SignalTerminate
	for _, option := range o.names() {
		if named, ok := shell.ParseSignal(option[1:]); ok {
			signal = named
		}
	}
	if named, ok := shell.ParseSignal(o.value("-l")); ok {
		signal = named
	}
	pids, err := s.matching(p, o)
	// The newest go first, so that a program hears its own signal and not the end of its shell.
	for _, pid := range slices.Backward(pids) {
		if !s.shell.Signal(pid, signal) && pid < shell.FirstPID {
			err = p.Fail(1, "pkill: %d: Operation not permitted", pid)
		}
	}
	return err
}
