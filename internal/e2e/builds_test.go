package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/phonefleet/phonefleet/internal/sim"
	"github.com/phonefleet/phonefleet/internal/sim/apps"
	"github.com/phonefleet/phonefleet/internal/sim/handset"
	"github.com/phonefleet/phonefleet/internal/task"
)

func received(phone *sim.Phone, kind string) int {
	return len(slices.DeleteFunc(phone.Record(), func(input sim.Input) bool { return input.Kind != kind }))
}

// pushBuild pushes the shop for both platforms, and returns the build's digest.
func (f *fleet) pushBuild(name string, shop handset.Package) string {
	f.t.Helper()
	android, harmony := shop, shop
	android.ID, harmony.ID = apps.ShopID, apps.HarmonyShopID
	pushed := f.ctl("build", "push", name, f.write("shop.apk", string(android.File())), f.write("shop.hap", string(harmony.File())))
	return strings.TrimSpace(pushed.wantExit(0).stdout.String())
}

func TestBuildsAreInstalledByDigest(t *testing.T) {
	t.Parallel()
	f, phones := startBoth(t, newMachine(t))
	want := func(when string, version, installs, uninstalls int) {
		t.Helper()
		for _, phone := range phones {
			shop, _ := phone.Handset().App(shopOf(phone))
			if got := []int{shop.Version, received(phone, "install"), received(phone, "uninstall")}; !slices.Equal(got, []int{version, installs, uninstalls}) {
				t.Fatalf("%s: %s has version, installs and uninstalls %v, want %d, %d, %d", when, phone.Serial(), got, version, installs, uninstalls)
			}
		}
	}
	install := func(code int, build string) string {
		return f.ctl("install", "--build", build).wantExit(code).stdout.String()
	}

	first := f.pushBuild("shop/main", handset.Package{Version: 5})
	if again := f.pushBuild("shop/main", handset.Package{Version: 5}); again != first {
		t.Errorf("the same files got the digests %s and %s", first, again)
	}
	install(0, "shop/main")
	want("at first", 5, 1, 0)

	f.fleetd.kill()
	f.restart()
	eventually(t, "both phones", func() bool { return len(must(f.api.Devices(t.Context(), "state=ready"))(t)) == 2 })
	wantContains(t, install(0, "shop/main"), "already there")
	want("after a restart", 5, 1, 0)

	for _, phone := range phones {
		if err := phone.Handset().Install(t.Context(), handset.Package{ID: shopOf(phone), Version: 5}); err != nil {
			t.Fatal(err)
		}
	}
	install(0, "shop/main")
	want("after an install by hand of the same version", 5, 3, 0)

	f.pushBuild("shop/main", handset.Package{Version: 6, Signature: "release", Faults: []string{handset.CrashAtLaunch}})
	opens := f.write("opens.yaml", shopApp+"flow: "+f.chain("opens", `ACTION_ASSERT_SCREEN {"text": "Welcome"}`))
	for _, phone := range phones {
		wantFailure(t, f.finish(1, "--device", phone.Serial(), "--build", "shop/main", opens), task.AppCrashed)
	}
	want("with another signature", 6, 5, 1)
	for _, phone := range phones {
		f.finish(0, "--device", phone.Serial(), "--build", "shop/main@"+first[:12], opens)
	}
	want("pinned to the older build", 5, 6, 2) // the simulator refuses a downgrade before it records it
	if builds := decode[[]task.Build](f.ctl("build", "list", "shop/main", "--json").wantExit(0)); len(builds) != 2 || builds[1].Digest != first {
		t.Errorf("the history is %+v", builds)
	}

	f.pushBuild("future", handset.Package{Version: 7, MinAPI: 99})
	wantContains(t, install(1, "future"), "OLDER_SDK", "older sdk")
	wantFailure(t, f.finish(1, "--build", "future", opens), task.UnsupportedTask, task.InstallFailed)
	stage(t, phones[0], "install-no-space")
	wantContains(t, install(5, "shop/main"), "storage is full", "succeeded")

	f.ctl("install").wantRefusal(2, "nothing to install")
	f.ctl("install", "--build", "shop/mian").wantRefusal(2, "shop/mian", "build push")
	f.ctl("install", "--build", "shop/main@00000000").wantRefusal(2, "build list")
	f.ctl("build", "push", "a.apk", "b.apk").wantRefusal(2, "cannot name a build")
	f.ctl("submit", f.write("old.yaml", fmt.Sprintf("goal: %s\ninstall: [{build: future, max_age: 1ms}]", batteryGoal))).wantRefusal(2, "max_age is 1ms")
}
