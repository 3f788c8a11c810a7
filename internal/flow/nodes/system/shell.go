package system

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/nodes/tool"
)

const maxShellOutput = 256 << 10 // characters

var shell = flow.Type{
	Name: "ACTION_SHELL", Category: category, Dangerous: flow.Always,
	Summary: "Runs a command line in the phone's shell. An interpolated value stays data wherever it stands, unless the line itself hands it to `eval` or `sh -c`.",
	Params: []flow.Param{
		{Name: "command", Required: true, Doc: "The command line. On Android, up to about 4,000 bytes."},
		{Name: "mode", Kind: flow.ChoiceParam, Choices: []string{"auto", "shizuku", "root"}, Default: "auto", Doc: "`root` runs it with `su -c`; the others as the shell user."},
		{Name: "raw_interpolation", Kind: flow.BoolParam, Default: "false", Doc: "Insert values unquoted, as shell code."},
		{Name: "timeout_ms", Kind: flow.NumberParam, Default: "120000", Doc: "The command is cut off after this long."},
	},
	Outputs: []flow.Output{{Name: "shell_output", Kind: flow.StringKind,
		Doc: "Up to 262,144 characters of standard output, untrimmed, or `OK` if there is none. On failure, `Error: (code N)` and standard error."}},
	Success:   "shell_success",
	Android:   flow.Standing{Note: "Through adb."},
	HarmonyOS: flow.Standing{Note: "Through hdc, which mixes standard error into the output."},
	Run:       runShell,
}

func runShell(ctx context.Context, v *flow.Visit) error {
	// Interpolating on every run of the node keeps the variables that it read on record.
	line, err := commandLine(v)
	if err == nil && strings.TrimSpace(line) == "" {
		v.Miss("the command is empty: give one")
		return nil
	}
	var output string
	if err == nil {
		output, err = v.Act(ctx, "shell", func() (*flow.Move, error) { return shellMove(v, line), nil })
	}
	switch {
	case err != nil:
		output = "Error: " + err.Error()
	case strings.HasPrefix(output, "Error:"):
		err = fmt.Errorf("the command gave %.200q", output)
	}
	v.Set("shell_output", flow.String(output))
	v.Set("shell_success", flow.Bool(err == nil))
	if err != nil {
		v.Miss(err.Error(), "shell_output")
	}
	return nil
}

func commandLine(v *flow.Visit) (string, error) {
	if !v.Has("command") || v.Bool("raw_interpolation") {
		return v.Text("command"), nil
	}
	var values []string
	written := v.Param("command").Text()
	if strings.Contains(written, slotMark) {
		return "", errors.New("the command holds the noncharacter U+FDD0: remove it")
	}
	template := v.InterpolateWith(written, func(_, value string) string {
		values = append(values, value)
		return slot(len(values) - 1)
	})
	return fill(template, values)
}

func shellMove(v *flow.Visit, line string) *flow.Move {
	if v.Choice("mode") == "root" {
		line = flow.Command("su", "-c", line)
	}
	const firstFramedAPI = 24
	environment, limit := v.Environment(), max(v.Millis("timeout_ms"), 100*time.Millisecond)
	mixed := tool.OnHarmony(v) || environment.Info.API > 0 && environment.Info.API < firstFramedAPI
	return &flow.Move{Summary: fmt.Sprintf("Run %.200q", environment.Mask(line)), Outside: true, Do: func(ctx context.Context, device adapters.Device) (string, error) {
		phone, ok := device.(adapters.Shell)
		if !ok {
			return "", errors.New("this phone has no shell")
		}
		result, err := phone.Shell(ctx, line, limit)
		if err != nil {
			return "", err
		}
		// Masking comes first, as half a secret would not be recognised.
		return fmt.Sprintf("%.*s", maxShellOutput, environment.Mask(shellOutput(result, mixed))), nil
	}}
}

func shellOutput(result adapters.ShellResult, mixed bool) string {
	switch {
	case result.ExitCode == 0 && result.Stdout == "":
		return "OK"
	case result.ExitCode == 0:
		return result.Stdout
	case mixed:
		result.Stderr = result.Stdout
	}
	return strings.TrimSpace(fmt.Sprintf("Error: (code %d) %s", result.ExitCode, strings.TrimSpace(result.Stderr)))
}
