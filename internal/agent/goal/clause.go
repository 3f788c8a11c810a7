package goal

import (
	"regexp"
	"slices"
	"strings"
)

// A form is one way to word a clause. Its read gets the groups of its pattern.
type form struct {
	pattern *regexp.Regexp
	read    func(groups []string) []Requirement
}

func when(pattern string, read func(groups []string) []Requirement) form {
	return form{regexp.MustCompile(`(?i)^(?:` + pattern + `)$`), read}
}

const (
	tapVerb    = `(?:tap|click|press|hit|touch)(?: on)?`
	verifyVerb = `(?:verify|assert|check|confirm|see|expect)`
	ensureVerb = `(?:make sure|ensure)`
	onWords    = `on|enabled|checked|active`
	offWords   = `off|disabled|unchecked|inactive`
	state      = `(?:turned |switched )?(` + onWords + `|` + offWords + `)`
)

// absence is the one negation that code can prove. Its text must be quoted.
var absence = when(`(?:`+verifyVerb+`|`+ensureVerb+`)(?: that)? (?:the text )?(`+literal+`) `+
	`(?:(?:is|are)(?: not|n['’]t| no longer) (?:shown|visible|displayed)|does(?: not|n['’]t) appear)(?: on the screen)?`,
	func(g []string) []Requirement { return one(See, g[0], Absent) })

// forms are tried in order.
var forms = []form{
	when(`(?:go|navigate|return) back|go up|`+tapVerb+` (?:the )?back(?: button| key)?`, fixed(Press, "back")),
	when(`(?:go|return)(?: back)? (?:home|to the home ?screen)|press (?:the )?home(?: button| key)?`, fixed(Press, "home")),
	when(`(?:press|hit) (?:the )?(?:enter|return)(?: key)?`, fixed(Press, "enter")),
	when(`confirm(?: it| the dialog)?`, fixed(Confirm, "")),
	when(`scroll (up|down)`, func(g []string) []Requirement { return one(Scroll, strings.ToLower(g[0]), "") }),
	when(`scroll (?:up |down )?to (.+)`, placed(See)),

	when(`(?:turn|switch|toggle) (on|off) (.+)`, func(g []string) []Requirement { return switches(g[1], g[0]) }),
	when(`(?:turn|switch|toggle|set) (.+?) (?:to |back )?(on|off)((?: (?:in|under|from) .+)?)`, func(g []string) []Requirement { return switches(g[0]+g[2], g[1]) }),
	when(`(?:enable|activate|tick) (.+)|check (.+ (?:check)?box)`, func(g []string) []Requirement { return switches(g[0]+g[1], On) }),
	when(`(?:disable|deactivate|untick|uncheck) (.+)`, func(g []string) []Requirement { return switches(g[0], Off) }),
	when(`(?:(?:switch|change) to|put (?:the|my) (?:phone|device) (?:in|into|on)) (.+ (?:mode|theme))((?: (?:in|under) .+)?)`, func(g []string) []Requirement { return switches(g[0]+g[1], On) }),
	when(`(?:toggle|flip) (.+)`, func(g []string) []Requirement { return switches(g[0], Flipped) }),
	when(ensureVerb+`(?: that)? (.+) (?:is|are) `+state, func(g []string) []Requirement { return switches(g[0], g[1]) }),

	when(`(?:is|(?:check|see|tell me|find out) whether) (.+?) (?:is )?(?:turned |switched )?(?:`+onWords+`|`+offWords+`)(?: or off)?`, placed(Read)),
	when(`(?:`+verifyVerb+`|`+ensureVerb+`)(?: that)? (?:the text )?(.+) (?:(?:is|are) (?:shown|visible|displayed|listed|present)|appears)(?: on the screen)?`, placed(See)),
	when(`(?:verify|assert|check|confirm)(?: that)? (?:the (?:screen|page)|it) (?:shows|says|contains) (.+)`, placed(See)),
	when(verifyVerb+`(?: that)? (.+) (?:is|are) `+state, func(g []string) []Requirement { return locate(Assert, g[0], onOrOff(g[1])) }),
	when(`(?:(?:check|see|tell me|find out) )?how much (?:battery|charge) (?:is left|remains|do i have(?: left)?)`, fixed(Read, "battery level")),
	when(`(?:`+verifyVerb+` )?how (?:much|many) (.+?) (?:is|are) (\w+)`, func(g []string) []Requirement { return locate(Read, g[0]+" "+g[1], "") }),
	when(`(?:(?:check|see|tell me|find out) )?(?:what|which) (.+?) (?:is (?:installed|this|it)|(?:is|does) (?:this|the|my) (?:phone|device)(?: run| running| have| on)?|(?:this|the|my) (?:phone|device) (?:runs|has|is running)|is)`, placed(Read)),
	when(`(?:`+verifyVerb+`|`+ensureVerb+`)(?: that)? (.+?) (?:is|shows|says|equals) (?:set to )?(.+)`, func(g []string) []Requirement { return locate(Assert, g[0], g[1]) }),
	when(`(?:get to|take me to|bring up|pull up|access) (.+)`, placed(Open)),
	when(`(?:what is|what['’]s|what are|read|tell me|report|get|find out) (.+)`, placed(Read)),

	when(`(?:search|look) for (.+?)(?: (?:in|within) (.+))?`, func(g []string) []Requirement { return search(g[1], g[0]) }),
	when(`search (?:in )?(.+?) for (.+)`, func(g []string) []Requirement { return search(g[0], g[1]) }),
	when(`(?:search|look up) (.+?)(?: in (.+))?`, func(g []string) []Requirement { return search(g[1], g[0]) }),
	when(`(?:type|enter|write|input)(?: in)? (.+?) (?:into|in|as) (.+)`, func(g []string) []Requirement { return typed(noun(g[1]), g[0]) }),
	when(`fill(?: in)? (.+?) with (.+)`, func(g []string) []Requirement { return typed(noun(g[0]), g[1]) }),
	when(`(?:type|enter|write|input)(?: in)? (.+)`, func(g []string) []Requirement { return typed("", g[0]) }),
	when(`(?:set|change|turn|slide|move|drag) (.+?)(?: slider)?(?: up| down)? to (.+?)((?: (?:in|under) .+)?)`, func(g []string) []Requirement { return locate(Choose, g[0]+g[2], g[1]) }),

	when(`(?:open|launch|start|go to|switch to) (.+) (?:app|application)|launch (.+)`, func(g []string) []Requirement { return one(App, noun(g[0]+g[1]), "") }),
	when(`(?:open(?: up)?|visit|(?:go|navigate|return|switch|head)(?: back)? (?:to|into)) (.+)`, placed(Open)),
	when(`(?:view|show(?: me)?|see|display|look at|check(?: on)?|find|locate|review|inspect) (.+)`, placed(View)),
	when(`(?:select|choose|pick) (.+)`, func(g []string) []Requirement { return locate(Tap, g[0], On) }),
	when(tapVerb+` (.+)`, placed(Tap)),
	when(`(?:in|to|from|under|inside) (.+)`, placed(Open)),
	when(`((?:`+strings.Join(commands, "|")+`)(?: .+)?)`, placed(Do)),
	when(`(.+ (?:>|→) .+)`, placed(Open)),
}

var (
	preposition = regexp.MustCompile(`(?i)\s(?:in|under|from|within|inside|via|on the)\s`)
	// phrasal words make "in" a part of the name: "Sign in options".
	phrasal    = strings.Fields("sign log check opt built plug zoom show open stay signed")
	pathArrow  = regexp.MustCompile(`\s*(?:->|>|→|›)\s*`)
	article    = regexp.MustCompile(`(?i)^(?:the|an?|my|its)\s+`)
	possession = regexp.MustCompile(`(?i)^(details|information|info|settings|status|level|version) (?:of|about|for) (?:the )?(.+)$`)
	thisPhone  = regexp.MustCompile(`(?i) (?:on|of|for) (?:the|this|my) (?:phone|device)$`)
	listJoint  = regexp.MustCompile(`(?i),\s*and\s+|,\s+|\s+and\s+`)
	appSuffix  = regexp.MustCompile(`(?i) (?:app|application)$`)
	offState   = regexp.MustCompile(`(?i)^(?:` + offWords + `)$`)
)

func readClause(clause string) []Requirement {
	for _, f := range slices.Concat([]form{absence}, errands, forms) {
		if groups := f.pattern.FindStringSubmatch(clause); groups != nil {
			if found := f.read(groups[1:]); found != nil {
				return found
			}
		}
	}
	return nil
}

func one(kind Kind, name, value string) []Requirement {
	return []Requirement{{Kind: kind, Name: name, Value: value}}
}

func fixed(kind Kind, name string) func([]string) []Requirement {
	return func([]string) []Requirement { return one(kind, name, "") }
}

func placed(kind Kind) func([]string) []Requirement {
	return func(groups []string) []Requirement { return locate(kind, groups[0], "") }
}

// locate reads "Dark theme in Display" and "Display > Dark theme" as a page to
// open and a thing inside it.
func locate(kind Kind, phrase, value string) []Requirement {
	phrase = thisPhone.ReplaceAllString(phrase, "")
	name, place := cutPlace(phrase)
	if place == "" {
		return one(kind, noun(name), value)
	}
	target := Requirement{Kind: kind, Name: noun(name), Value: value, Whole: noun(phrase), Within: true}
	return append(wayTo(place), target)
}

// wayTo opens the app or the page that a phrase names.
func wayTo(place string) []Requirement {
	if appSuffix.MatchString(place) {
		return one(App, noun(appSuffix.ReplaceAllString(place, "")), "")
	}
	return locate(Open, place, "")
}

func cutPlace(phrase string) (name, place string) {
	if arrows := pathArrow.FindAllStringIndex(phrase, -1); arrows != nil && !preposition.MatchString(phrase[:arrows[0][0]]) {
		last := arrows[len(arrows)-1]
		return phrase[last[1]:], phrase[:last[0]]
	}
	for _, cut := range preposition.FindAllStringIndex(phrase, -1) {
		if before := strings.Fields(strings.ToLower(phrase[:cut[0]])); len(before) > 0 && !slices.Contains(phrasal, before[len(before)-1]) {
			return phrase[:cut[0]], phrase[cut[1]:]
		}
	}
	return phrase, ""
}

func switches(phrase, position string) []Requirement {
	if position != Flipped {
		position = onOrOff(position)
	}
	found := locate(Switch, phrase, position)
	last := found[len(found)-1]
	names := listJoint.Split(last.Name, -1)
	if len(names) == 1 {
		return found
	}
	found = found[:len(found)-1]
	for _, name := range names {
		found = append(found, Requirement{Kind: Switch, Name: noun(name), Value: position, Whole: last.Name, Within: last.Within})
	}
	return found
}

func search(place, query string) []Requirement {
	if place == "" {
		return one(Search, "", query)
	}
	return append(wayTo(place), one(Search, "", query)...)
}

func onOrOff(word string) string {
	if offState.MatchString(word) {
		return Off
	}
	return On
}

func noun(phrase string) string {
	return possession.ReplaceAllString(article.ReplaceAllString(strings.TrimSpace(phrase), ""), "$2 $1")
}
