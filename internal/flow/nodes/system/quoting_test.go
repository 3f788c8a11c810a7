package system

import (
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/phonefleet/phonefleet/internal/seeded"
)

// printed holds what each line prints. In both, @ stands for the value.
var printed = map[string]string{
	`printf '<%s>' @`:                           "<@>",
	`printf '<%s>' a@b`:                         "<a@b>",
	`printf '<%s>' 'a @ b'`:                     "<a @ b>",
	`printf '<%s>' "a @ b"`:                     "<a @ b>",
	`printf '<%s>' "it's @"`:                    "<it's @>",
	`printf '<%s>' "$@" $@`:                     "<$@><$@>",
	`printf '<%s>' "C:\@" \@`:                   `<C:\@><\@>`,
	`x=1; printf '<%s>' "$x@"`:                  "<1@>",
	`x=@; printf '<%s>' "$x"`:                   "<@>",
	`printf '<%s>' "${unset:-@}"`:               "<@>",
	`printf '%s' "$(printf '<%s>' @ "@")"`:      "<@><@>",
	"printf '%s' \"`printf '<%s>' @ '@'`\"":     "<@><@>",
	"x=`printf '<%s>' \"@\"`; printf %s \"$x\"": "<@>",
	"printf a # it's @\nprintf b":               "ab",
	"cat <<END\n'@' \"@\"\nEND":                 "'@' \"@\"\n",
	"cat <<'END'\n<@>\nEND":                     "<@>\n",
}

func fillAll(line, value string) (string, error) {
	var values []string
	for strings.Contains(line, "@") {
		line, values = strings.Replace(line, "@", slot(len(values)), 1), append(values, value)
	}
	return fill(line, values)
}

// Phones have mksh. The host's own sh is a second opinion.
func TestAValueStaysDataWhereverItStands(t *testing.T) {
	var shells []string
	for _, name := range []string{"mksh", "sh"} {
		if path, err := exec.LookPath(name); err == nil {
			shells = append(shells, path)
		}
	}
	if shells == nil {
		t.Skip("this machine has no POSIX shell")
	}
	pieces := rapid.SampledFrom([]string{"'", `"`, "`", `\`, "$", "$(echo x)", "${PWD}", "; echo x", " ", "\n", "#", "*", ")", "}", "a", "中", "-n"})
	seeded.Check(t, func(t *rapid.T) {
		value := strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(t, "value"), "")
		var lines []string
		var want strings.Builder
		for line, output := range printed {
			filled, err := fillAll(line, value)
			if err != nil {
				t.Fatalf("%q: %v", line, err)
			}
			lines = append(lines, filled)
			want.WriteString(strings.ReplaceAll(output, "@", value))
		}
		for _, shell := range shells {
			if got, _ := exec.CommandContext(t.Context(), shell, "-c", strings.Join(lines, "\n")).CombinedOutput(); string(got) != want.String() {
				t.Fatalf("%s ran\n%s\nand printed %q, want %q", shell, strings.Join(lines, "\n"), got, want.String())
			}
		}
	})
}

func TestAValueThatCannotBeQuotedIsRefused(t *testing.T) {
	for line, value := range map[string]string{
		"cat <<'END'\n@\nEND": "a\nEND\necho x",
		"cat <<@\nx\n@":       "a",
		`echo $((@ + 1))`:     "a[$(echo x)]",
		`[ @ -gt 3 ]`:         "a[$(echo x)]",
		`echo "@`:             "a",
	} {
		if filled, err := fillAll(line, value); err == nil {
			t.Errorf("%q became %q", line, filled)
		}
	}
	if filled, err := fillAll(`echo $((@ + 1))`, "41"); filled != `echo $((41 + 1))` {
		t.Errorf("a number in arithmetic gave %q, %v", filled, err)
	}
}
