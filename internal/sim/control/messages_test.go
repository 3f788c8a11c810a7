package control_test

import "testing"

func TestMessagesAndCallsCanBeStaged(t *testing.T) {
	p := open(t)
	p.expect(`POST /phones/sim-01/notifications {"package": "com.chat", "title": "Ann"}`, 204)
	p.expect(`POST /phones/sim-01/sms {"sender": "Bank", "body": "Code 1234"}`, 204)
	p.expect(`PUT /phones/sim-01/line {"state": "ringing", "number": "555"}`, 204)
	p.expect(`PUT /phones/sim-01/line {"state": "idle"}`, 204)
	p.expect("GET /phones/sim-01/messages", 200, `"title":"Ann"`, `"body":"Code 1234"`, `"call_log":[{"number":"555","kind":"missed"`)
	p.expect("DELETE /phones/sim-01/notifications", 204)
	p.expect("GET /phones/sim-01/messages", 200, `"notifications":[]`)
	p.expect(`POST /phones/sim-01/sms {"body": "from nobody"}`, 400, "sender")
	p.expect(`PUT /phones/sim-01/line {"state": "busy"}`, 400, "offhook")
}

func TestButtonsAndSurroundingsCanBeStaged(t *testing.T) {
	p := open(t)
	p.expect(`POST /phones/sim-01/buttons {"key": "POWER"}`, 204)
	p.expect("GET /phones/sim-01/state", 200, `"asleep":true`)
	p.expect(`POST /phones/sim-01/buttons {"key": "ENTER"}`, 400, "VOLUME_UP")
	p.expect(`PATCH /phones/sim-01/surroundings {"music": true, "sensors": {"light": 3}}`, 204)
	p.expect(`PATCH /phones/sim-01/surroundings {"location": {"latitude": 91}, "sensors": {"light": 4}}`, 400, "latitude")
	p.expect("GET /phones/sim-01/surroundings", 200, `"music":true`, `"light":3`, `"proximity":5`)
}
