package goal

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Quoted text is swapped for one private-use character while a goal is cut up,
// so that no word inside it is taken for grammar.
const firstPlaceholder = '\U000F0000'

var (
	quoted      = regexp.MustCompile(`"([^"]*)"|“([^”]*)”|「([^」]*)」|\B'([^']+)'\B|\B‘([^’]+)’\B`)
	placeholder = regexp.MustCompile(literal)
	fixedNames  = regexp.MustCompile(`(?i)\bdo not disturb\b`)
	sentenceEnd = regexp.MustCompile(`(?i)[.!?]+(?:\s+|$)|[;\n]|,?\s+(?:and\s+)?(?:then|after that|afterwards|finally)\b,?`)
	joint       = regexp.MustCompile(`(?i),\s*and\s+|,\s+|\s+and\s+|\s+to\s+(?:see|view|check|find|read)\s`)
	courtesy    = regexp.MustCompile(`(?i)^(?:(?:please|first|now|next|also|and|then|finally|can you|could you|i want to|i'd like to|\d+\)|-),?\s+)+|,?\s+(?:please|for me|again)$`)
	whether     = regexp.MustCompile(`(?i)\b(check|see|tell me|find out) if\b`)
	bareName    = regexp.MustCompile(`^[\p{Lu}\x{F0000}-\x{FFFFD}]`)
	condition   = regexp.MustCompile(`(?i)\b(?:not|dont|\w+n['’]t|without|unless|if|except|but|instead|otherwise)\b`)
	listNumber  = regexp.MustCompile(`(?m)^\s*\d+[.)]\s+`)
)

// Reference matches the name of an input in a goal, such as ${user}.
var Reference = regexp.MustCompile(`\$\{[\w.-]+\}`)

type parser struct {
	quotes []string
	open   bool
}

// Parse returns the goal's requirements in order. Its error names the words
// that were not understood.
func Parse(text string) ([]Requirement, error) { return (&parser{}).parse(text) }

// ParseOpenly is Parse for a task that has a model: words that are not understood become a Free step.
func ParseOpenly(text string) ([]Requirement, error) { return (&parser{open: true}).parse(text) }

// Quotes returns the quoted texts of a goal.
func Quotes(text string) []string {
	var found []string
	for _, groups := range quoted.FindAllStringSubmatch(text, -1) {
		found = append(found, strings.Join(groups[1:], ""))
	}
	return found
}

func (p *parser) parse(text string) ([]Requirement, error) {
	whole := []Requirement{{Kind: Free, Name: strings.TrimSpace(text)}}
	var all []Requirement
	for _, clause := range clauses(whether.ReplaceAllString(p.hideQuotes(text), "$1 whether")) {
		if word := condition.FindString(clause); word != "" && !absence.pattern.MatchString(clause) {
			if p.open {
				return whole, nil // a condition may bear on any of the steps
			}
			return nil, fmt.Errorf("%q in %.80q is a negation or a condition, which cannot be proved. Say only what to do, "+
				"check for absent text with `no_text`, and put a label that holds this word in quotes", word, p.restore(clause))
		}
		found := readClause(clause)
		var previous Requirement
		if len(all) > 0 {
			previous = all[len(all)-1]
		}
		if previous.Kind == Create && saveIt.MatchString(clause) {
			continue
		}
		if len(found) == 2 && found[1].Here && strings.EqualFold(found[0].Name, "it") && previous.Kind != Search {
			found = found[1:] // "open the mug and add it to the basket"
		}
		if found == nil && previous.Kind == Open && bareName.MatchString(clause) {
			found = locate(Open, clause, "") // "Open Settings, then Display"
		}
		for i, r := range found {
			found[i].Name, found[i].Value, found[i].Whole = p.restore(r.Name), p.restore(r.Value), p.restore(r.Whole)
			found[i].Body = p.restore(r.Body)
			if strings.EqualFold(r.Name, "it") || strings.EqualFold(r.Name, "they") && previous.Whole == "" {
				found[i].Name = cmp.Or(previous.Name, previous.Value)
			}
		}
		if len(found) == 0 || slices.ContainsFunc(found, incomplete) {
			if p.open {
				all = p.leaveOpen(all, clause)
				continue
			}
			return nil, fmt.Errorf("%.80q was not understood. Word it as steps that start with open, view, tap, turn on, turn off, "+
				"set, type, search for, read or verify, such as \"Open Settings and turn off Wi-Fi\"", p.restore(clause))
		}
		all = append(all, found...)
	}
	if len(all) == 0 {
		return nil, errors.New("the goal holds no words. Say what to do, such as \"Open Settings and turn off Wi-Fi\"")
	}
	if len(all) == 1 && all[0].Kind == Free {
		return whole, nil
	}
	return all, nil
}

// leaveOpen adds the clause as a Free step, or to the one before it.
func (p *parser) leaveOpen(all []Requirement, clause string) []Requirement {
	clause = placeholder.ReplaceAllStringFunc(clause, func(mark string) string { return quote(p.restore(mark)) })
	if last := len(all) - 1; last >= 0 && all[last].Kind == Free {
		all[last].Name += ", then " + clause
		return all
	}
	return append(all, Requirement{Kind: Free, Name: clause})
}

func incomplete(r Requirement) bool {
	switch r.Kind {
	case Confirm:
		return false
	case Type, Search:
		return strings.TrimSpace(r.Value) == ""
	default:
		return strings.TrimSpace(r.Name) == ""
	}
}

func (p *parser) hideQuotes(text string) string {
	hide := func(literal string) string {
		p.quotes = append(p.quotes, literal)
		return string(firstPlaceholder + rune(len(p.quotes)-1))
	}
	text = quoted.ReplaceAllStringFunc(placeholder.ReplaceAllString(text, "\uFFFD"), func(match string) string {
		return hide(strings.Join(quoted.FindStringSubmatch(match)[1:], ""))
	})
	return fixedNames.ReplaceAllStringFunc(Reference.ReplaceAllStringFunc(text, hide), hide)
}

func (p *parser) restore(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(mark string) string { return p.quotes[[]rune(mark)[0]-firstPlaceholder] })
}

// clauses cuts at "and" and commas only before a verb, because names hold them too.
func clauses(text string) []string {
	var found []string
	add := func(clause string) {
		if clause = courtesy.ReplaceAllString(strings.Trim(strings.Join(strings.Fields(clause), " "), ", "), ""); clause != "" {
			found = append(found, clause)
		}
	}
	for _, sentence := range sentenceEnd.Split(listNumber.ReplaceAllString(text, ""), -1) {
		start := 0
		for _, cut := range joint.FindAllStringIndex(sentence, -1) {
			next := cut[1]
			if seam := strings.Fields(sentence[cut[0]:cut[1]]); strings.EqualFold(seam[0], "to") {
				next -= len(seam[1]) + 1 // "open Battery to see the level" keeps its second verb
			}
			if startsClause(sentence[next:]) {
				add(sentence[start:cut[0]])
				start = next
			}
		}
		add(sentence[start:])
	}
	return found
}

func startsClause(text string) bool {
	text = joint.Split(courtesy.ReplaceAllString(text, ""), 2)[0]
	fields := strings.Fields(strings.ToLower(text))
	if len(fields) == 0 {
		return false
	}
	// "Backup and reset" and "Backup and reset settings" are names.
	if slices.Contains(alsoNouns, fields[0]) && (len(fields) == 1 || len(fields) == 2 && slices.Contains(pageNouns, fields[1])) {
		return false
	}
	return slices.Contains(verbs, fields[0]) || slices.Contains(commands, fields[0])
}

// IsCommand reports whether a label reads as an order, such as "Save" or "Add
// to basket", and so is likely to change something when tapped.
func IsCommand(label string) bool {
	label = strings.ToLower(label)
	fields := strings.Fields(label)
	if len(fields) == 0 || len(fields) == 2 && slices.Contains(pageNouns, fields[1]) {
		return false
	}
	return slices.Contains(commands, fields[0]) || slices.Contains(buttonWords, fields[0]) ||
		slices.ContainsFunc(chineseCommands, func(command string) bool { return strings.HasPrefix(label, command) })
}

var (
	verbs = strings.Fields(`open launch go navigate visit view show see look display check find locate tap click press select
		choose pick turn switch enable disable activate deactivate toggle tick untick uncheck set change type enter write
		input fill search read tell get report what what's which how is verify assert ensure make confirm scroll return
		put hit flip access review inspect login rename slide drag`)
	commands = strings.Fields(`add create save delete remove erase wipe reset factory clear empty uninstall install update
		send submit post share publish reply pay buy purchase place checkout subscribe unsubscribe sign log accept allow
		agree deny decline cancel dismiss start stop pause play refresh retry apply forget restart reboot restore discard
		archive connect disconnect follow like`)
	buttonWords = strings.Fields(`ok yes no confirm continue done turn enable disable activate deactivate set use new edit
		undo mark move join leave block mute record take call scan increase decrease + - speichern hinzufügen starten`)
	chineseCommands = strings.Fields("保存 添加 加入 新建 确定 确认 开启 关闭 开始 停止 立即")
	alsoNouns       = strings.Fields("reset restore search update display share input type view install play post log")
	pageNouns       = strings.Fields("options settings history methods page")
)
