package harmony

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// A bundle is what the driver keeps of the bundle manager's long report on an app.
type bundle struct {
	EntryModuleName string `json:"entryModuleName"`
	MainEntry       string `json:"mainEntry"`
	Application     struct {
		AccessToken uint64 `json:"accessTokenId"`
	} `json:"applicationInfo"`
	Modules []module `json:"hapModuleInfos"`
}

type module struct {
	Name        string    `json:"name"`
	ModuleName  string    `json:"moduleName"`
	MainElement string    `json:"mainElementName"`
	MainAbility string    `json:"mainAbility"`
	Abilities   []ability `json:"abilityInfos"`
}

type ability struct {
	Name    string  `json:"name"`
	Module  string  `json:"moduleName"`
	Enabled *bool   `json:"enabled"`
	Type    *int    `json:"type"`
	Skills  []skill `json:"skills"`
}

type skill struct {
	Actions  []string     `json:"actions"`
	Entities []string     `json:"entities"`
	URIs     []uriPattern `json:"uris"`
}

type uriPattern struct {
	Scheme string `json:"scheme"`
	Host   string `json:"host"`
}

var objectStart = regexp.MustCompile(`\{\s*"`)

// parseBundle returns nil unless report describes a bundle.
func parseBundle(report string) *bundle {
	at := objectStart.FindStringIndex(head(report))
	if at == nil {
		return nil
	}
	var b bundle
	// A field of another type than expected is left empty, and the rest is still read.
	_ = json.NewDecoder(strings.NewReader(report[at[0]:])).Decode(&b)
	if b.Modules == nil {
		return nil
	}
	rank := func(m module) int {
		entry := cmp.Or(b.EntryModuleName, b.MainEntry, "entry")
		if m.Name == entry || m.ModuleName == entry {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(b.Modules, func(x, y module) int { return rank(x) - rank(y) })
	return &b
}

const pageAbility = 1

func (a ability) isPage() bool {
	return (a.Enabled == nil || *a.Enabled) && (a.Type == nil || *a.Type == pageAbility)
}

func (a ability) isHome() bool {
	return slices.ContainsFunc(a.Skills, func(s skill) bool {
		return slices.Contains(s.Entities, "entity.system.home") &&
			(slices.Contains(s.Actions, "action.system.home") || slices.Contains(s.Actions, "ohos.want.action.home"))
	})
}

// sameAbility allows either name a dotted prefix that the other lacks.
func sameAbility(a, b string) bool {
	a, b = "."+strings.TrimPrefix(a, "."), "."+strings.TrimPrefix(b, ".")
	return a != "." && b != "." && (strings.HasSuffix(a, b) || strings.HasSuffix(b, a))
}

// page returns the first page that matches, looking in the entry module first.
func (b *bundle) page(matches func(module, ability) bool) (ability, bool) {
	for _, m := range b.Modules {
		for _, a := range m.Abilities {
			if a.isPage() && matches(m, a) {
				return a, true
			}
		}
	}
	return ability{}, false
}

// home returns the ability that the app's icon starts.
func (b *bundle) home() (ability, bool) {
	isMain := func(m module, a ability) bool { return sameAbility(a.Name, cmp.Or(m.MainElement, m.MainAbility)) }
	for _, m := range b.Modules {
		homes := slices.DeleteFunc(slices.Clone(m.Abilities), func(a ability) bool { return !a.isPage() || !a.isHome() })
		if len(homes) > 0 {
			return homes[max(0, slices.IndexFunc(homes, func(a ability) bool { return isMain(m, a) }))], true
		}
	}
	// Older systems report no skills.
	if a, ok := b.page(isMain); ok {
		return a, true
	}
	for _, m := range b.Modules {
		if main := cmp.Or(m.MainElement, m.MainAbility); main != "" && m.Abilities == nil {
			return ability{Name: main}, true
		}
	}
	return ability{}, false
}

// opener returns the ability that declares such links, or else the home ability.
func (b *bundle) opener(scheme, host string) (ability, bool) {
	found, ok := b.page(func(_ module, a ability) bool {
		return slices.ContainsFunc(a.Skills, func(s skill) bool {
			return slices.ContainsFunc(s.URIs, func(u uriPattern) bool {
				return strings.EqualFold(u.Scheme, scheme) && (u.Host == "" || strings.EqualFold(u.Host, host))
			})
		})
	})
	if !ok {
		return b.home()
	}
	return found, true
}
