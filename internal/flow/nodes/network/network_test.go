package network

import (
	"io"
	"net/http"
	"testing"

	"github.com/phonefleet/phonefleet/adapters"
	"github.com/phonefleet/phonefleet/internal/flow"
	"github.com/phonefleet/phonefleet/internal/flow/flowtest"
	"github.com/phonefleet/phonefleet/internal/task"
)

func TestWeatherAndPlaces(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, map[string]string{
			"/search?format=json&limit=1&q=A%26B":                          `[{"lat": "52.5", "lon": "-13.25"}]`,
			"/search?format=json&limit=1&q=nowhere":                        `[]`,
			"/reverse?format=json&lat=52.5&lon=-13.25":                     `{"display_name": "1 Main Street"}`,
			"/reverse?format=json&lat=0&lon=0":                             `{"error": "Unable to geocode"}`,
			"/v1/forecast?current_weather=true&latitude=52.5&longitude=13": `{"current_weather": {"temperature": 21, "windspeed": 3.5, "winddirection": 270, "weathercode": 61}}`,
		}[r.URL.String()])
	})
	bench := flowtest.Pure(t, []flow.Type{weatherType(s.URL), geocodeType(s.URL)})
	bench.Nodes(`ACTION_GEOCODE {"address": "A&B"}`, `ACTION_GET_WEATHER {"latitude": 52.5, "longitude": 13}`).Want(`{"geocode_success": false, "weather_success": false}`)
	if len(s.got) > 0 {
		t.Error("an unlisted service was contacted")
	}
	bench.HTTPHosts = []string{s.host()}
	bench.Nodes(`ACTION_GEOCODE {"address": "A&B"}`, `ACTION_GEOCODE {"latitude": "${latitude}", "longitude": "${longitude}"}`, `ACTION_GET_WEATHER {"latitude": "${latitude}", "longitude": 13}`).
		Want(`{"longitude": -13.25, "address": "1 Main Street", "weather_temperature": 21.0, "weather_wind_speed": 3.5, "weather_code": 61, "weather_success": true}`)
	bench.Nodes(`ACTION_GEOCODE {"address": "nowhere"}`, `ACTION_GET_WEATHER {"latitude": 1, "longitude": 1}`).Want(`{"geocode_success": false, "weather_success": false}`)
	bench.Nodes(`ACTION_GEOCODE {"latitude": 0, "longitude": 0}`, `ACTION_GET_WEATHER {"latitude": "${unset}", "longitude": 1}`).Want(`{"geocode_success": false, "weather_success": false}`)
}

func TestChatAsksTheServer(t *testing.T) {
	bench := flowtest.Pure(t, Types)
	bench.Inputs["n"] = flow.Int(2)
	bench.Serve = func(request flow.Request) flow.Reply {
		if request.Prompt == "twice 2" {
			return flow.Reply{Text: "4"}
		}
		return flow.Reply{Failure: task.Fail(task.ProviderUnavailable, "NO_MODEL", "no model")}
	}
	bench.Nodes(`ACTION_AI_CHAT {"prompt": "twice ${n}"}`).Want(`{"llm_result": "4", "llm_success": true}`)
	bench.Nodes(`ACTION_AI_CHAT {"prompt": "other"}`).Want(`{"llm_result": null, "llm_success": false, "llm_error": "no model"}`)
}

func TestNetworkStatusFollowsThePhone(t *testing.T) {
	for platform, minimal := range map[adapters.Platform]string{adapters.Android: "minimal", adapters.HarmonyOS: "minimal-phone"} {
		t.Run(string(platform), func(t *testing.T) {
			bench := flowtest.On(t, platform, "", Types)
			const node = `ACTION_NETWORK_STATUS {"action": "all"}`
			switchOff := func(setting string) {
				if err := bench.Phone.Handset().SetSetting(setting, "0"); err != nil {
					t.Fatal(err)
				}
			}
			bench.Nodes(node).Want(`{"network_connected": true, "network_type": "wifi", "wifi_ip": "192.168.1.23", "network_success": true}`)
			switchOff("wifi_on")
			bench.Nodes(node).Want(`{"network_type": "cellular", "wifi_ip": "", "mobile_ip": "10.64.7.9"}`)
			switchOff("mobile_data")
			bench.Nodes(node).Want(`{"network_connected": false, "network_type": "none", "mobile_ip": "", "network_success": true}`)
			bench.Phone.Handset().Stage(minimal, 0)
			bench.Nodes(node).Want(`{"network_connected": null, "network_success": false}`)
		})
	}
}
