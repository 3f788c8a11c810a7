package agent

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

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
		`mute|dim|slide|move|drag|max\w*|min(imum|imi[sz]e)?|on|off|stelle?|schalte)\b|开启|打开|关|调|设为|设置为|静音`)
	questionForm = regexp.MustCompile(`(?i)^\W*(what|which|who|when|where|why|how|is|are|does|tell me|find out|check (if|whether)|wie|welche\w*)\b|多少|什么|是否|哪|几|吗`)
	orderForm    = regexp.MustCompile(`(?i)\b(then|and) (turn|set|tap|type|add|create|send|change|enable|disable)\b`)
)

// isQuestion reports whether the words only ask, so that nothing may be changed for them.
func isQuestion(text string) bool {
	return questionForm.MatchString(text) && !orderForm.MatchString(text)
}

func (s *step) can(kind adapters.ActionKind) bool {
	return slices.Contains(s.Capabilities, adapters.Capability(kind))
}

// changeable returns the settings that the user's own goal asks to change. Neither a plan nor a screen adds to them.
func (s *step) changeable() []setting {
	if !s.can(adapters.ChangeSetting) || !changeVerb.MatchString(s.Goal) || isQuestion(s.Goal) {
		return nil
	}
	var named []setting
	rest := s.Goal
	for _, candidate := range settings {
		if candidate.mention.MatchString(rest) {
			// "Alarm volume" does not also name the plain volume.
			named, rest = append(named, candidate), candidate.mention.ReplaceAllString(rest, "")
		}
	}
	return named
}

func (s *step) mayChange(id string) bool {
	return slices.ContainsFunc(s.changeable(), func(c setting) bool { return c.id == id })
}

func change(why purpose, id, value string) option {
	return option{
		Move:    Move{Summary: fmt.Sprintf("Set %s to %s", id, value), Action: &adapters.Action{Kind: adapters.ChangeSetting, Setting: id, Text: value}},
		purpose: why, offer: adapters.Candidate{Verb: "change_setting", Label: id + " to " + value},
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
			return must(change(toUseTool, c.id, strconv.Itoa(level)))
		case tool.Outcome == task.Performed:
			return s.proved("the phone reports %s at %d%%", c.id, level)
		}
	}
	return verdict{}
}
