package network

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/phonefleet/phonefleet/internal/flow"
)

// lookUp asks a public service for JSON. That changes nothing, so it is no move.
func lookUp(ctx context.Context, v *flow.Visit, address string, query url.Values) (answer flow.Value, text string, err error) {
	const timeout, limit = 10 * time.Second, 1 << 20
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address+"?"+query.Encode(), nil)
	if err != nil {
		return answer, "", err
	}
	e := &exchange{hosts: v.Environment().HTTPHosts, timeout: timeout, secrets: &secrets{environment: v.Environment()}}
	status, body, err := e.send(request, limit)
	if err == nil && (status != http.StatusOK || json.Unmarshal(body, &answer) != nil) {
		err = fmt.Errorf("%s answered %d with %.200q: try again later", request.URL.Host, status, body)
	}
	return answer, string(body), err
}

func coordinates(v *flow.Visit) (latitude, longitude string, err error) {
	north, hasNorth := v.Number("latitude")
	east, hasEast := v.Number("longitude")
	if valid := hasNorth && hasEast && math.Abs(north) <= 90 && math.Abs(east) <= 180; !valid {
		return "", "", errors.New("it names no place: give a latitude from -90 to 90 and a longitude from -180 to 180")
	}
	return strconv.FormatFloat(north, 'f', -1, 64), strconv.FormatFloat(east, 'f', -1, 64), nil
}

func weatherType(service string) flow.Type {
	standing := fromHost(strings.TrimPrefix(service, "https://"))
	return flow.Type{
		Name: "ACTION_GET_WEATHER", Category: category, Summary: "Gets the weather at a place from Open-Meteo.",
		Params: []flow.Param{
			{Name: "latitude", Kind: flow.NumberParam, Required: true, Doc: "Degrees north."},
			{Name: "longitude", Kind: flow.NumberParam, Required: true, Doc: "Degrees east."},
		},
		Result: flow.Output{Name: "weather_json", Kind: flow.StringKind, Doc: "The service's whole answer."},
		Outputs: []flow.Output{
			{Name: "weather_temperature", Kind: flow.DoubleKind, Doc: "In °C."},
			{Name: "weather_wind_speed", Kind: flow.DoubleKind, Doc: "In km/h."},
			{Name: "weather_wind_direction", Kind: flow.DoubleKind, Doc: "In degrees."},
			{Name: "weather_code", Kind: flow.IntKind, Doc: "The WMO code."},
		},
		Success: "weather_success", Error: "weather_error", OffPhone: true, Android: standing, HarmonyOS: standing,
		Run: func(ctx context.Context, v *flow.Visit) error { return v.Report(getWeather(ctx, v, service)) },
	}
}

func getWeather(ctx context.Context, v *flow.Visit, service string) error {
	latitude, longitude, err := coordinates(v)
	if err != nil {
		return err
	}
	answer, text, err := lookUp(ctx, v, service+"/v1/forecast", url.Values{"latitude": {latitude}, "longitude": {longitude}, "current_weather": {"true"}})
	if err != nil {
		return err
	}
	var readings [4]float64
	for i, name := range [...]string{"temperature", "windspeed", "winddirection", "weathercode"} {
		var given bool
		if readings[i], given = answer.Field("current_weather").Field(name).Number(); !given {
			return fmt.Errorf("the service's answer has no %s: try again later", name)
		}
	}
	v.SetResult(flow.String(text))
	v.Set("weather_temperature", flow.Double(readings[0]))
	v.Set("weather_wind_speed", flow.Double(readings[1]))
	v.Set("weather_wind_direction", flow.Double(readings[2]))
	v.Set("weather_code", flow.Int(int(readings[3])))
	return nil
}

func geocodeType(service string) flow.Type {
	standing := fromHost(strings.TrimPrefix(service, "https://"))
	return flow.Type{
		Name: "ACTION_GEOCODE", Category: category, Summary: "Turns an address into coordinates, or the reverse, with Nominatim. That service allows one request a second.",
		Params: []flow.Param{
			{Name: "address", Doc: "The place to find. With it, the coordinates are ignored."},
			{Name: "latitude", Kind: flow.NumberParam, Doc: "Degrees north."},
			{Name: "longitude", Kind: flow.NumberParam, Doc: "Degrees east."},
		},
		Outputs: []flow.Output{
			{Name: "latitude", Kind: flow.DoubleKind, Doc: "Of the address's first hit."},
			{Name: "longitude", Kind: flow.DoubleKind, Doc: "The same."},
			{Name: "address", Kind: flow.StringKind, Doc: "At the coordinates."},
		},
		Success: "geocode_success", Error: "geocode_error", OffPhone: true, Android: standing, HarmonyOS: standing,
		Run: func(ctx context.Context, v *flow.Visit) error {
			if address := strings.TrimSpace(v.Text("address")); address != "" {
				return v.Report(findCoordinates(ctx, v, service, address))
			}
			return v.Report(findAddress(ctx, v, service))
		},
	}
}

func findCoordinates(ctx context.Context, v *flow.Visit, service, address string) error {
	hits, _, err := lookUp(ctx, v, service+"/search", url.Values{"q": {address}, "format": {"json"}, "limit": {"1"}})
	if err != nil {
		return err
	}
	for _, hit := range hits.Items {
		north, hasNorth := flow.ParseNumber(hit.Field("lat").Text())
		if east, hasEast := flow.ParseNumber(hit.Field("lon").Text()); hasNorth && hasEast {
			v.Set("latitude", flow.Double(north))
			v.Set("longitude", flow.Double(east))
			return nil
		}
	}
	return fmt.Errorf("no place is known as %.200q: spell it another way", address)
}

func findAddress(ctx context.Context, v *flow.Visit, service string) error {
	latitude, longitude, err := coordinates(v)
	if err != nil {
		return err
	}
	place, _, err := lookUp(ctx, v, service+"/reverse", url.Values{"lat": {latitude}, "lon": {longitude}, "format": {"json"}})
	if err != nil {
		return err
	}
	if place.Field("display_name").Str == "" {
		return fmt.Errorf("no address is known at %s,%s: check the coordinates", latitude, longitude)
	}
	v.Set("address", place.Field("display_name"))
	return nil
}
