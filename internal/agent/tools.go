package agent

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/agent/goal"
	"github.com/phonefleet/phonefleet/internal/task"
)

// A setting is one that adapters.ChangeSetting can change.
type setting struct {
	id      string
	isLevel bool // it takes a percentage, and not on or off
	// mention finds it in a goal, and name fits nothing but its whole name.
	mention, name *regexp.Regexp
}

func newSetting(id string, isLevel bool, names string) setting {
	return setting{id, isLevel, regexp.MustCompile(`(?i)` + names), regexp.MustCompile(`(?i)^(` + names + `)( level)?$`)}
}

var (
	settings = []setting{
		newSetting("wifi", false, `\bwi.?fi\b|\bwlan\b|无线网`),
		newSetting("bluetooth", false, `bluetooth|蓝牙`),
		newSetting("dnd", false, `do not disturb|\bdnd\b|nicht stören|勿扰|免打扰`),
		newSetting("brightness", true, `((screen|display) )?brightness|helligkeit|亮度`),
		newSetting("volume_ring", true, `ring(er|tone)? volume|铃声音量`),
		newSetting("volume_alarm", true, `alarm volume|闹钟音量`),
		newSetting("volume_notification", true, `notifications? volume|通知音量`),
		newSetting("volume_music", true, `((media|music) )?volume|lautstärke|音量`),
	}
	changeVerb = regexp.MustCompile(`(?i)\b(turn|switch|toggle|set|change|enable|disable|activate|deactivate|make|put|raise|lower|increase|decrease|reduce|` +
		`mute|dim|slide|move|drag|max\w*|min(imum|imi[sz]e)?|off|stelle?|schalte)\b|\bon\W*$|开启|打开|关|调|设为|设置为|静音`)
	quietMode      = regexp.MustCompile(`(?i)do not disturb|nicht stören|勿扰`)
	aside          = regexp.MustCompile(`(?i)^(if|while)\b`)
	leadingArticle = regexp.MustCompile(`(?i)^[\s\pP]*((the|my) )?`)
)

func (s *step) can(kind adapters.ActionKind) bool {
	return slices.Contains(s.Capabilities, adapters.Capability(kind))
}

// changeable returns the settings that the user's own goal asks to change. Neither a plan nor a screen adds to them.
func (s *step) changeable() []setting {
	if !s.can(adapters.ChangeSetting) || intentOf(s.Goal).readOnly {
		return nil
	}
	var named []setting
	ordered := false
	for _, clause := range clausesOf(quietMode.ReplaceAllString(s.Goal, "dnd")) {
		// In "turn off Wi-Fi and Bluetooth", the second clause has the verb of the first.
		carried := ordered && startsWithSetting(clause) && !statementWord.MatchString(clause)
		ordered = (carried || changeVerb.MatchString(clause)) && !negation.MatchString(clause) && !aside.MatchString(clause) && !intentOf(clause).readOnly
		for _, candidate := range settings {
			if !ordered || !candidate.mention.MatchString(clause) {
				continue
			}
			// "Alarm volume" does not also name the plain volume.
			if clause = candidate.mention.ReplaceAllString(clause, ""); !slices.Contains(named, candidate) {
				named = append(named, candidate)
			}
		}
	}
	return named
}

func startsWithSetting(clause string) bool {
	clause = leadingArticle.ReplaceAllString(clause, "")
	return slices.ContainsFunc(settings, func(c setting) bool {
		at := c.mention.FindStringIndex(clause)
		return at != nil && at[0] == 0
	})
}

func (s *step) mayChange(id string) bool {
	return slices.ContainsFunc(s.changeable(), func(c setting) bool { return c.id == id })
}

func change(id, value string) option {
	return option{
		Move:    Move{Summary: fmt.Sprintf("Set %s to %s", id, value), Action: &adapters.Action{Kind: adapters.ChangeSetting, Setting: id, Text: value}},
		purpose: toUseTool, offer: adapters.Candidate{Verb: toolChange, Label: id + " to " + value},
	}
}

// useTool sets the phone's brightness or volume directly. If the phone does not confirm that, the screen is tried.
func (s *step) useTool() verdict {
	level, isLevel := levelOf(s.want.Value)
	// Inside another app, "volume" is that app's own.
	inSettings := s.memory.App == "" || answersTo(s.appByID(s.memory.App), defaultApp)
	if s.want.Kind != goal.Choose || !isLevel || !inSettings {
		return verdict{}
	}
	for _, c := range s.changeable() {
		switch tool := s.progress.Tool; {
		case !c.isLevel || !c.name.MatchString(s.want.Name):
		case tool == nil:
			return must(change(c.id, strconv.Itoa(level)))
		case tool.Outcome == task.Performed:
			return s.proved("the phone reports %s at %d%%", c.id, level)
		}
	}
	return verdict{}
}

// The tools of a plan.
const (
	toolOpenApp      = "open_app"
	toolOpenSettings = "open_settings"
	toolChange       = "change_setting"
	toolRead         = "read"
)

var settingsPages = strings.Fields("main wifi bluetooth mobile_network display sound notifications battery storage location date language accessibility about airplane")

func (c setting) takes(value string) bool {
	if !c.isLevel {
		return value == goal.On || value == goal.Off
	}
	level, err := strconv.Atoi(value)
	return err == nil && level >= 0 && level <= 100
}

func (s *step) factNames() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Facts)), func(name string) bool { return s.Facts[name] == "" })
}

func (s *step) fact(name string) string {
	if name == "battery_level" {
		return strings.TrimSuffix(s.Facts[name], "%") + "%"
	}
	return s.Facts[name]
}

func appName(app adapters.App) string {
	return cmp.Or(app.Label, app.ID[strings.LastIndexByte(app.ID, '.')+1:])
}

func openApp(why purpose, app adapters.App) option {
	return option{
		Move:    Move{Summary: "Open " + cmp.Or(app.Label, app.ID), Action: &adapters.Action{Kind: adapters.Launch, App: app}},
		purpose: why, name: appName(app), offer: adapters.Candidate{Verb: toolOpenApp, Label: cmp.Or(app.Label, app.ID)},
	}
}

func openSettings(name string) option {
	return option{
		Move:    Move{Summary: "Open the settings page " + name, Action: &adapters.Action{Kind: adapters.OpenSettings, Text: name}},
		purpose: toUseTool, offer: adapters.Candidate{Verb: toolOpenSettings, Label: name},
	}
}

func (s *step) toolDescriptions() map[string]string {
	tools := map[string]string{}
	if len(s.Apps) > 0 {
		tools[toolOpenApp] = "Opens an app. app: the id of an installed app."
	}
	if s.can(adapters.OpenSettings) {
		tools[toolOpenSettings] = "Opens a page of Settings. page: one of " + strings.Join(settingsPages, ", ") + "."
	}
	if facts := s.factNames(); len(facts) > 0 {
		tools[toolRead] = "Gives a reading as the answer. fact: one of " + strings.Join(facts, ", ") + "."
	}
	var ids []string
	for _, c := range s.changeable() {
		ids = append(ids, c.id)
	}
	if len(ids) > 0 && !s.memory.Plan.ReadOnly {
		tools[toolChange] = "Changes a setting. setting: one of " + strings.Join(ids, ", ") + ". value: 0 to 100 for brightness and volumes, else on or off."
	}
	return tools
}

// allowedCall returns the call if the tool is on offer and takes those arguments, and otherwise none.
func (s *step) allowedCall(tool string, args map[string]string) goal.Call {
	call, valid := goal.Call{Tool: tool}, false
	switch tool {
	case toolOpenApp:
		call.Subject = s.findApp(cmp.Or(args["app"], args["package"])).ID
		valid = slices.ContainsFunc(s.Apps, func(app adapters.App) bool { return app.ID == call.Subject })
	case toolOpenSettings:
		call.Subject = args["page"]
		valid = slices.Contains(settingsPages, call.Subject)
	case toolRead:
		call.Subject = args["fact"]
		valid = s.Facts[call.Subject] != ""
	case toolChange:
		call.Subject, call.Value = args["setting"], strings.TrimSuffix(args["value"], "%")
		valid = slices.ContainsFunc(s.changeable(), func(c setting) bool { return c.id == call.Subject && c.takes(call.Value) })
	}
	if !valid || s.toolDescriptions()[tool] == "" {
		return goal.Call{}
	}
	return call
}

// runTool makes a planned step's call, once. If that fails, the step is tried on the screen.
func (s *step) runTool() verdict {
	call, sent := s.want.Tool, s.progress.Tool
	switch {
	case call.Tool == "":
	case call.Tool == toolRead:
		s.answer(s.fact(call.Subject))
		s.memory.Evidence = append(s.memory.Evidence, task.Evidence{
			Requirement: s.want.String(), Satisfied: true, Observed: fmt.Sprintf("the phone reported %s %s as the task began", call.Subject, s.fact(call.Subject)),
		})
		return s.onItsWord("the model chose which reading answers it")
	case sent == nil && call.Tool == toolOpenApp:
		return must(openApp(toUseTool, s.appByID(call.Subject)))
	case sent == nil && call.Tool == toolOpenSettings:
		return must(openSettings(call.Subject))
	case sent == nil:
		return must(change(call.Subject, call.Value))
	case sent == s.moved && sent.Outcome == task.Performed && (call.Tool != toolOpenApp || s.Screen.Package == call.Subject):
		return s.onItsWord("the model planned that `" + sent.Summary + "` does it")
	}
	return verdict{}
}
