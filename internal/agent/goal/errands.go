package goal

import (
	"cmp"
	"regexp"
	"strings"
)

const (
	literal     = `[\x{F0000}-\x{FFFFD}]`
	given       = `(?:(?:the|my|your|a|an) )?(?:(?:given|provided|supplied|saved|test) )?`
	userWords   = `user ?name|user|e-?mail(?: address)?|login|account|phone number`
	secretWords = `password|passcode|pin`
	titleWords  = `titled|entitled|called|named|(?:with )?` + given + `(?:title|name|subject)(?: of)?`
	bodyWords   = `saying|that says|containing|reading|(?:with )?` + given + `(?:body(?: text)?|text|contents?)(?: of)?`
	basketWords = `(?:shopping )?(?:basket|cart|bag|trolley)|wish ?list|favou?rites`
	thingWords  = `note|message|e-?mail|item|product|contact|file|document|entry|task|event`
	inApp       = `(?: in (?:the )?(\w+)(?: app)?)?`
)

// errands are the wordings of things that take several moves. They are tried before the other forms.
var errands = []form{
	when(`(?:sign|log)[ -]?(?:in|on)(?: ?to (.+?))?(?: (as|with|using) (.+))?`, signIn),
	when(`(?:type|enter|input|fill in) `+given+`(`+userWords+`) and `+given+`(`+secretWords+`)`, func(g []string) []Requirement {
		return []Requirement{{Kind: Type, Value: "the " + g[0], Input: g[0]}, {Kind: Type, Value: "the " + g[1], Input: g[1]}}
	}),
	when(`(?:create|add|write|make|save) (?:an? )?(?:new )?(\w+)`+inApp+` with `+given+`title and `+given+`(body|text|content)`, func(g []string) []Requirement {
		return create(g[0], g[1], "${title}", "${"+g[2]+"}")
	}),
	when(`(?:create|add|write|make|save) (?:an? (?:new )?|new )(\w+)`+inApp+`,?(?: (?:(?:`+titleWords+`):? (.+?)|(`+literal+`)))??`+
		`(?:,?(?: and)? (?:(?:`+bodyWords+`):? (.+?)|with (`+literal+`)))?`+inApp, func(g []string) []Requirement {
		return create(g[0], cmp.Or(g[1], g[6]), g[2]+g[3], g[4]+g[5])
	}),
	when(`(?:add|put) (.+?) (?:to|in|into) (?:the |my )?(`+basketWords+`)`, func(g []string) []Requirement {
		return append(locate(Open, g[0], ""), Requirement{Kind: Do, Name: "add to " + strings.TrimPrefix(g[1], "shopping "), Here: true})
	}),
	when(`(?:add|put) (?:to|in) (?:the|my) (`+basketWords+`)`, func(g []string) []Requirement { return one(Do, "add to "+g[0], "") }),
	when(`pay for (?:it|them|(?:the|my) (?:order|items?|`+basketWords+`))`, fixed(Do, "pay")),
	when(`(?:type|enter) (`+literal+`) (?:into|in|as) (.+?),? and (`+literal+`) (?:into|in|as) (.+)`, func(g []string) []Requirement {
		return append(typed(noun(g[1]), g[0]), typed(noun(g[3]), g[2])...)
	}),
	when(`rename (?:the|my|this) (?:phone|device) to (.+)`, func(g []string) []Requirement { return one(Choose, "device name", g[0]) }),
	when(`how much (?:does|do) (.+) cost|how much is (?:the|an?) (.+)|(?:what is|what['’]s|tell me|read) the price of (.+)`, func(g []string) []Requirement {
		return locate(Read, g[0]+g[1]+g[2], Price)
	}),
	when(`check out`, fixed(Do, "checkout")),
	when(`(open|delete) the (?:\w+ (?:titled|called|named) (.+?)|\w+ (`+literal+`)|(`+literal+`) (?:`+thingWords+`))`+inApp, func(g []string) []Requirement {
		found := append(appOf(g[4]), one(Open, g[1]+g[2]+g[3], "")...)
		if strings.EqualFold(g[0], "delete") {
			found = append(found, Requirement{Kind: Do, Name: "delete", Here: true})
		}
		return found
	}),
}

var (
	loginJoint = regexp.MustCompile(`(?i),? (?:and|with|using) |, `)
	loginPart  = regexp.MustCompile(`(?i)^` + given + `(?:(` + secretWords + `)|(` + userWords + `)|credentials|inputs|details)(?: (\S+))?$`)
	oneLiteral = regexp.MustCompile(`^` + literal + `$`)
	saveIt     = regexp.MustCompile(`(?i)^save(?: it| the \w+)?$`)
	inputName  = regexp.MustCompile(`(?i)^` + given)
)

// signIn leaves "Sign in with Google" to be a command.
func signIn(g []string) []Requirement {
	r := Requirement{Kind: SignIn, Name: "account"}
	if g[2] != "" {
		for i, part := range loginJoint.Split(g[2], -1) {
			switch named := loginPart.FindStringSubmatch(part); {
			case named != nil && named[1] != "":
				r.Body = named[3]
			case named != nil:
				r.Value = cmp.Or(named[3], r.Value)
			case i == 0 && (strings.EqualFold(g[1], "as") || oneLiteral.MatchString(part)):
				r.Value = part
			case i == 1 && oneLiteral.MatchString(part):
				r.Body = part
			default:
				return nil
			}
		}
	}
	if place := noun(appSuffix.ReplaceAllString(g[0], "")); place != "" && !strings.EqualFold(place, "account") && !strings.EqualFold(place, "app") {
		return append(one(Open, place, ""), r)
	}
	return []Requirement{r}
}

func create(thing, app, title, body string) []Requirement {
	if title+body == "" {
		return nil
	}
	return append(appOf(app), Requirement{Kind: Create, Name: thing, Value: title, Body: body})
}

func appOf(name string) []Requirement {
	if name == "" {
		return nil
	}
	return one(App, name, "")
}

// typed marks unquoted text, which may name an input: "type the password".
func typed(field, text string) []Requirement {
	r := Requirement{Kind: Type, Name: field, Value: text}
	if !placeholder.MatchString(text) {
		r.Input = inputName.ReplaceAllString(text, "")
	}
	return []Requirement{r}
}
