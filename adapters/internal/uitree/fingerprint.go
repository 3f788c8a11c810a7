package uitree

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"regexp"
	"strconv"
	"unicode/utf8"

	"github.com/phonefleet/phonefleet/adapters"
)

var timeOfDay = regexp.MustCompile(`(?i)^(?:上午|下午|午前|午後|오전|오후)?\pZ?\d{1,2}:\d\d(?::\d\d)?(?:\pZ?[ap]\.?m\.?)?$`)

// fingerprint hashes what the elements say and their order, but not where
// they are: on any grid, some shift of one pixel crosses a line.
func fingerprint(screen adapters.Screen, items []item) string {
	digest := sha256.New()
	var record []byte
	write := func(flags []bool, texts ...string) {
		record = record[:0]
		for _, flag := range flags {
			record = strconv.AppendBool(record, flag)
		}
		for _, text := range texts {
			record = append(binary.AppendUvarint(record, uint64(len(text))), text...)
		}
		digest.Write(record)
	}
	write([]bool{screen.Loading}, screen.Package, string(screen.Dialog))
	for _, item := range items {
		if item.ambient {
			continue
		}
		text := item.Text
		switch {
		case item.Password:
			// Typing must show as a change, but a hash of the password could be searched.
			text = strconv.Itoa(utf8.RuneCountInString(item.node.Text))
		case item.Role != adapters.RoleField:
			text = withoutClock(text)
		}
		write([]bool{item.Clickable, item.Checked, item.Selected, item.Focused, item.Disabled},
			string(item.Role), item.ID, text, withoutClock(item.Description), item.Hint)
	}
	return hex.EncodeToString(digest.Sum(nil)[:12])
}

func withoutClock(text string) string {
	if timeOfDay.MatchString(text) {
		return "clock"
	}
	return text
}
