package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"
)

const maxFileBytes = 1 << 20

// Load reads and validates the configuration. The file is the one that the flag
// "config" or FLEET_CONFIG names. Flags that are not settings are ignored.
func Load(flags *pflag.FlagSet, defaults Config) (Config, error) {
	settings := newViper()
	var keys []string
	for field, value := range reflect.ValueOf(defaults).Fields() {
		key := field.Tag.Get("mapstructure")
		keys = append(keys, key)
		settings.SetDefault(key, value.Interface())
		settings.MustBindEnv(key, "FLEET_"+strings.ToUpper(key))
		if flag := flags.Lookup(strings.ReplaceAll(key, "_", "-")); flag != nil && flag.Changed {
			if err := settings.BindPFlag(key, flag); err != nil {
				return Config{}, err
			}
		}
	}
	flagPath, _ := flags.GetString("config")
	if path := cmp.Or(flagPath, os.Getenv("FLEET_CONFIG")); path != "" {
		if err := mergeFile(settings, path, keys); err != nil {
			return Config{}, fmt.Errorf("configuration file %s: %s", path, oneLine(err))
		}
	}

	var config Config
	hooks := mapstructure.ComposeDecodeHookFunc(mapstructure.StringToTimeDurationHookFunc(), decodeLabels)
	if err := settings.Unmarshal(&config, viper.DecodeHook(hooks)); err != nil {
		return Config{}, fmt.Errorf("a setting has the wrong form: %s; write ports as numbers and durations like 20s", oneLine(cmp.Or(errors.Unwrap(err), err)))
	}
	config.tidy()
	return config, config.validate()
}

// newViper leaves dots alone, because a label's key may hold them.
func newViper() *viper.Viper { return viper.NewWithOptions(viper.KeyDelimiter("\x00")) }

func mergeFile(settings *viper.Viper, path string, keys []string) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("%w; check the path", errors.Unwrap(err))
	}
	defer func() { _ = file.Close() }()
	limited := &io.LimitedReader{R: file, N: maxFileBytes + 1}
	written := newViper()
	written.SetConfigType("yaml") // which covers JSON
	err = written.ReadConfig(limited)
	if limited.N == 0 {
		return errors.New("it is larger than 1 MiB; check that it is the right file")
	}
	if err != nil {
		return fmt.Errorf("%w; write it as YAML, with one `key: value` a line", cmp.Or(errors.Unwrap(err), err))
	}
	values := written.AllSettings()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		key := slices.MinFunc(keys, func(a, b string) int { return cmp.Compare(distance(name, a), distance(name, b)) })
		if distance(name, key) > 0 {
			return fmt.Errorf("unknown setting %.60q; did you mean %q?", name, key)
		}
		if _, twice := values[key]; twice && key != name {
			return fmt.Errorf("%q and %q are the same setting; keep one", name, key)
		}
		value := values[name]
		delete(values, name)
		values[key] = value
	}
	return settings.MergeConfigMap(values)
}

var withoutSeparators = strings.NewReplacer("_", "", "-", "", " ", "")

func distance(name, key string) int {
	return levenshtein.ComputeDistance(withoutSeparators.Replace(fmt.Sprintf("%.60s", name)), withoutSeparators.Replace(key))
}

// decodeLabels reads "a=1,b=2", which is how a variable holds a map.
func decodeLabels(from, to reflect.Value) (any, error) {
	if from.Kind() != reflect.String || to.Kind() != reflect.Map {
		return from.Interface(), nil
	}
	labels := map[string]string{}
	for pair := range strings.FieldsFuncSeq(from.String(), func(r rune) bool { return r == ',' }) {
		key, value, _ := strings.Cut(pair, "=")
		labels[key] = value
	}
	return labels, nil
}

func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }
