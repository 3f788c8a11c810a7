package trigger

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Days is a set of weekdays: bit 0 is Monday.
type Days uint8

const (
	weekdays Days = 0b0011111
	weekends Days = 0b1100000
	everyDay      = weekdays | weekends
)

var (
	clockTime = regexp.MustCompile(`^([01]?\d|2[0-3])[:：]([0-5]\d)$`)

	englishDays = []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"}
	chineseDays = map[string]int{"一": 0, "二": 1, "三": 2, "四": 3, "五": 4, "六": 5, "日": 6, "天": 6}
	namedDays   = map[string]Days{
		"daily": everyDay, "everyday": everyDay, "every day": everyDay, "每天": everyDay, "每日": everyDay,
		"weekdays": weekdays, "workdays": weekdays, "工作日": weekdays,
		"weekends": weekends, "weekend": weekends, "周末": weekends,
	}
)

func (o *options) readTimer(t *Trigger) {
	if o.written.Field("at").IsNull() {
		// Temporal's schedules count in whole seconds.
		every := time.Duration(o.number("interval_ms", 60_000, 0, maxInterval.Milliseconds())) * time.Millisecond
		t.Every, t.FireImmediately = max(every.Round(time.Second), time.Second), o.flag("fire_immediately")
		return
	}
	parts := clockTime.FindStringSubmatch(o.text("at"))
	if parts == nil {
		o.refuse("at", "a time of day such as 7:30 or 19:05")
		return
	}
	t.Hour, _ = strconv.Atoi(parts[1])
	t.Minute, _ = strconv.Atoi(parts[2])
	// The text of a JSON list is [1, 2].
	if t.Days = parseDays(strings.Trim(o.word("days", "daily"), "[]")); t.Days == 0 {
		o.refuse("days", "daily, weekdays, weekends, or a list such as mon,wed or 1-5")
	}
}

// parseDays returns no days for a text with anything in it that is no day.
func parseDays(text string) (days Days) {
	if named, ok := namedDays[text]; ok {
		return named
	}
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",，、", r) }) {
		first, last := dayItem(item)
		if first < 0 || last < first {
			return 0
		}
		for day := first; day <= last; day++ {
			days |= 1 << day
		}
	}
	return days
}

// dayItem counts from Monday as 0, and gives -1 for no day.
func dayItem(item string) (first, last int) {
	if from, to, isRange := strings.Cut(item, "-"); isRange {
		return day(from), day(to)
	}
	return day(item), day(item)
}

func day(name string) int {
	if len(name) == 1 {
		return strings.Index("1234567", name)
	}
	if day, ok := chineseDays[strings.TrimPrefix(strings.TrimPrefix(name, "周"), "星期")]; ok {
		return day
	}
	return slices.IndexFunc(englishDays, func(short string) bool { return strings.HasPrefix(name, short) })
}

// Weekdays lists the days, from Monday on.
func (d Days) Weekdays() (days []time.Weekday) {
	for day := range 7 {
		if d&(1<<day) != 0 {
			days = append(days, time.Weekday((day+1)%7))
		}
	}
	return days
}

func (d Days) String() string {
	if d == everyDay {
		return "daily"
	}
	var names []string
	for _, day := range d.Weekdays() {
		names = append(names, day.String()[:3])
	}
	return "on " + strings.Join(names, ",")
}
