package e2e

import (
	"strings"
	"testing"
)

func TestOneTaskAtATimeHasAnAccountAndReadsItsFields(t *testing.T) {
	t.Parallel()
	const secret = "Zq7-kestrel-voucher"
	f, phones := startDev(t, 2)
	const head = "app: com.example.notes\nresources: {account: users}\n"
	const goal = head + "goal: Tap New note, type ${account.user} into Text and type ${account.password} into Title\n"
	note := f.write("note.yaml", goal+"expect: [{text: '${account.user}'}, {regex: '^${account.password}$'}]")

	f.ctl("submit", note).wantRefusal(2, "no pool is named")
	f.ctl("resource", "add", "users", "user=ana", "--secret", "password=ANA").wantRefusal(2, "fleetctl secret set")
	f.setSecret("ANA", secret).wantExit(0)
	users := f.write("users.csv", "\ufeffID,User,Secret: Password\r\nqa1,ana+1@example.com,ANA\r\n,,\r\n")
	f.ctl("resource", "add", "users", "--from", users).wantExit(0)
	f.ctl("submit", f.write("typo.yaml", head+"goal: Type ${account.usr} into Text")).wantRefusal(2, "${account.usr}", "qa1")

	holder := f.submit("--device", "sim-01", f.write("hold.yaml", head+"goal: Tap New note and type ${missing} into Text"))
	f.awaitQuestion(holder, "")
	waiter := f.submit("--device", "sim-02", note)
	f.awaitReason(waiter, "resource pool users")
	f.fleetd.kill()
	f.restart()
	f.awaitReason(waiter, "1 of 1 in use, such as by "+holder)
	f.finish(0, "--device", "sim-02", batteryGoal) // the waiter keeps no phone
	wantContains(t, f.ctl("resource", "list").wantExit(0).String(), holder, "user=ana+1@example.com")

	f.ctl("cancel", holder).wantExit(0)
	ended := f.end(waiter, 0)
	if fields := phones[1].State().Fields; fields["note_title"] != secret || fields["note_body"] != "ana+1@example.com" || !ended.Verified {
		t.Errorf("the phone holds %v, and the task is %+v", fields, ended)
	}
	leaked := f.ctl("submit", "--wait", "--json", "--device", "sim-01", f.write("absent.yaml", "reset: restart\n"+goal+"within: 1s\nexpect: [{no_text: '${account.password}'}]")).wantExit(1)
	wantContains(t, leaked.String(), "CHECK_FAILED")
	if said := leaked.String() + f.ctl("get", "--json", waiter).String() + f.ctl("events", waiter).String() + f.fleetd.String(); strings.Contains(said, secret) {
		t.Errorf("the secret is in %s", said)
	}

	f.ctl("resource", "remove", "users").wantRefusal(2, "--all")
	f.ctl("resource", "remove", "users", "qa1").wantExit(0)
	f.ctl("resource", "list", "users").wantRefusal(2, "no resource pool")
}
