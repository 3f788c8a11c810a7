package policy

import (
	"slices"
	"strings"
	"unicode"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/check/words"
)

// hasWordList reports whether the screen is in English, German or Chinese.
// It asks for evidence, so a screen that gives none has no list.
func hasWordList(screen adapters.Screen) bool {
	var known, foreign, total int
	for _, element := range screen.Elements {
		if element.Role == adapters.RoleField || element.Package == "com.android.systemui" && element.Package != screen.Package {
			continue
		}
		for _, word := range words.Split(element.Label) {
			first := []rune(word)[0]
			switch {
			case !unicode.IsLetter(first), word == "ok":
				continue
			case unicode.In(first, unicode.Hiragana, unicode.Katakana):
				return false // Japanese, whose other characters would pass for Chinese
			case unicode.Is(unicode.Han, first), isEnglishOrGerman(word):
				known++
			case !unicode.Is(unicode.Latin, first), slices.Contains(otherCommonWords, word):
				foreign++
			}
			total++
		}
	}
	return known > 2*foreign && known*6 >= total
}

func isEnglishOrGerman(word string) bool {
	return slices.Contains(commonWords, word) || len(word) > 4 && strings.HasSuffix(word, "ed") && word != "usted"
}

// commonWords leaves out those that other languages share, such as "a", "in", "no" and "die".
var commonWords = list(`the, this, that, these, you, your, to, and, or, with, from, by, are, be, been, was, will, would, can,
	cannot, could, not, isn't, it, its, it's, has, have, does, want, sure, what, what's, how, when, now, new, all, more, please, try,
	again, yes, cancel, close, dismiss, later, skip, done, next, back, got, thanks, save, open, choose, select, settings, update,
	available, welcome, warning, success, wrong, retry, rate, enjoying, turn, off, use, sort, add, edit, rename, confirm, keep,
	delete, remove, allow, send, pay, buy,
	das, dem, diese, dieser, dieses, diesen, eine, einen, und, oder, nicht, ist, sind, wird, wurde, wurden, werden, sie, ihr, ihre,
	dein, deine, mit, von, für, auf, zu, zum, zur, möchten, möchtest, bitte, jetzt, nein, abbrechen, schließen, später, weiter,
	fertig, speichern, gespeichert, öffnen, auswählen, einstellungen, fehler, verfügbar, löschen, zulassen, senden`)

var otherCommonWords = list(`le, la, les, ce, cette, vous, votre, une, est, pas, el, los, las, este, esta, que, una, para, por, il, questo,
	questa, di, che, não, você, uma, het, een, deze, niet, wilt, czy, się, att, och, ikke, bu, bir, ini, yang`)

// otherRefusals are the cancel buttons of languages that have no list. A dialog
// on HarmonyOS, or one that an app draws itself, gives them no telling id.
var otherRefusals = list(`annuler, non, fermer, plus tard, refuser, cancelar, cerrar, ahora no, más tarde, rechazar, não, fechar,
	agora não, annulla, chiudi, non ora, annuleren, nee, sluiten, anuluj, nie, zamknij, avbryt, annuller, nej, peruuta, zrušit,
	mégse, anulează, iptal, hayır, kapat, batal, tidak, hủy, huỷ, отмена, отменить, нет, закрыть, скасувати, ακύρωση, キャンセル,
	いいえ, 閉じる, 後で, 許可しない, 취소, 아니요, 아니오, 닫기, 나중에, ยกเลิก, إلغاء, ביטול, रद्द करें`)

// cancelIDs are words in the id of a cancel button. Android's own is button2.
var cancelIDs = list(`button2, cancel, negative, dismiss, deny`)
