package harmony

import (
	"hash/crc32"
	"strconv"

	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
)

const (
	homeAction     = "action.system.home"
	homeWantAction = "ohos.want.action.home"
	homeEntity     = "entity.system.home"

	pageAbility                = 1
	entryModule, featureModule = 1, 2
)

// entry is what launches an app, and how its manifest refers to that.
type entry struct{ module, ability, mainElement, action string }

// entryOf gives each app another of the habits that make its ability hard to find.
func (s *System) entryOf(bundle string) entry {
	e := entry{module: "entry", ability: "EntryAbility", mainElement: "EntryAbility", action: homeAction}
	switch bundle {
	case apps.HarmonySettingsID:
		e.module, e.ability, e.mainElement = "phone_settings", bundle+".MainAbility", bundle+".MainAbility"
	case apps.HarmonyShopID:
		e.action = homeWantAction
	case apps.NotesID:
		e.ability, e.mainElement = "MainAbility", bundle+".MainAbility"
	}
	// This is how the app is built, so looking at it uses up no strike.
	if s.handset.Staged(faultAbilityRenamed) {
		e.ability, e.mainElement = bundle+".HomeAbility", "HomeAbility"
	}
	return e
}

type bundleInfo struct {
	ApplicationInfo     applicationInfo `json:"applicationInfo"`
	EntryModuleName     string          `json:"entryModuleName"`
	Modules             []moduleInfo    `json:"hapModuleInfos"`
	MainEntry           string          `json:"mainEntry"`
	Name                string          `json:"name"`
	ReqPermissionStates []int           `json:"reqPermissionStates"`
	ReqPermissions      []string        `json:"reqPermissions"`
	UpdateTime          int64           `json:"updateTime"`
	VersionCode         int             `json:"versionCode"`
	VersionName         string          `json:"versionName"`
}

type applicationInfo struct {
	AccessTokenID uint32 `json:"accessTokenId"`
	BundleName    string `json:"bundleName"`
	Enabled       bool   `json:"enabled"`
	IsSystemApp   bool   `json:"isSystemApp"`
	Label         string `json:"label"`
	Removable     bool   `json:"removable"`
	UID           uint32 `json:"uid"`
}

type moduleInfo struct {
	Abilities       []abilityInfo `json:"abilityInfos"`
	MainAbility     string        `json:"mainAbility"`
	MainElementName string        `json:"mainElementName"`
	ModuleName      string        `json:"moduleName"`
	ModuleType      int           `json:"moduleType"`
	Name            string        `json:"name"`
}

type abilityInfo struct {
	Enabled bool `json:"enabled"`
	// IsLauncherAbility is false even on a home ability.
	IsLauncherAbility bool    `json:"isLauncherAbility"`
	Label             string  `json:"label"`
	ModuleName        string  `json:"moduleName"`
	Name              string  `json:"name"`
	Skills            []skill `json:"skills"`
	Type              int     `json:"type"`
}

type skill struct {
	Actions  []string `json:"actions"`
	Entities []string `json:"entities"`
}

func tokenID(bundle string) uint32 { return 537_000_000 + crc32.ChecksumIEEE([]byte(bundle))%1_000_000 }
func userID(bundle string) uint32  { return 20_020_000 + crc32.ChecksumIEEE([]byte(bundle))%1000 }

func newAbility(module, name, action string) abilityInfo {
	ability := abilityInfo{Enabled: true, Label: "$string:app_name", ModuleName: module, Name: name, Skills: []skill{}, Type: pageAbility}
	if action != "" {
		ability.Skills = []skill{{Actions: []string{action}, Entities: []string{homeEntity}}}
	}
	return ability
}

func newModule(name string, kind int, main string, abilities ...abilityInfo) moduleInfo {
	return moduleInfo{Abilities: abilities, MainAbility: main, MainElementName: main, ModuleName: name, ModuleType: kind, Name: name}
}

// modules puts the ability that launches the app last, behind ones that resemble it.
func (s *System) modules(app *handset.App) []moduleInfo {
	e := s.entryOf(app.ID)
	helper := newAbility(e.module, "ShareAbility", "")
	if app.Label == "" || app.ID == s.handset.Home().ID {
		return []moduleInfo{newModule(e.module, entryModule, "", helper)}
	}
	retired := newAbility(e.module, "LegacyAbility", homeAction)
	retired.Enabled = false
	return []moduleInfo{
		newModule("feature", featureModule, "FeatureAbility", newAbility("feature", "FeatureAbility", homeAction)),
		newModule(e.module, entryModule, e.mainElement,
			helper, retired, newAbility(e.module, "ShortcutAbility", homeAction), newAbility(e.module, e.ability, e.action)),
	}
}

// grantStatus is 0 for a permission that is granted and -1 for one that is not.
func (s *System) grantStatus(app *handset.App, permission string) int {
	if s.handset.Granted(app.ID, permission) {
		return 0
	}
	return -1
}

func (s *System) bundleInfo(app *handset.App) bundleInfo {
	module, version := s.entryOf(app.ID).module, max(1, app.Version)
	info := bundleInfo{
		ApplicationInfo: applicationInfo{
			AccessTokenID: tokenID(app.ID), BundleName: app.ID, Enabled: true, IsSystemApp: !app.Removable,
			Label: "$string:app_name", Removable: app.Removable, UID: userID(app.ID),
		},
		EntryModuleName: module, MainEntry: module, Modules: s.modules(app), Name: app.ID,
		ReqPermissions: append([]string{}, app.Permissions...), ReqPermissionStates: []int{},
		UpdateTime: max(0, app.UpdatedAt.UnixMilli()), VersionCode: version, VersionName: strconv.Itoa(version) + ".0.0",
	}
	for _, permission := range app.Permissions {
		info.ReqPermissionStates = append(info.ReqPermissionStates, s.grantStatus(app, permission))
	}
	return info
}
