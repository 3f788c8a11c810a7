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
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"
)

const maxFileBytes = 1 << 20

// Load reads and validates the configuration. The file is the one that the flag
// "config" or FLEET_CONFIG names. Flags that are not settings are ignored.
func Load(flags *pflag.FlagSet, defaults Config) (Config, error) {
	settings := viper.NewWithOptions(viper.KeyDelimiter("\x00")) // a label or serial may hold dots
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
	hooks := mapstructure.ComposeDecodeHookFunc(decodeDays, mapstructure.StringToTimeDurationHookFunc(), mapstructure.StringToSliceHookFunc(","), decodePairs)
	if err := settings.Unmarshal(&config, viper.DecodeHook(hooks)); err != nil {
		return Config{}, fmt.Errorf("a setting has the wrong form: %s; write ports as numbers and durations like 20s or 30d", oneLine(cmp.Or(errors.Unwrap(err), err)))
	}
	config.tidy()
	return config, config.validate()
}

func mergeFile(settings *viper.Viper, path string, keys []string) error {
	written, err := readFile(path)
	if err != nil {
		return err
	}
	values, spelt := map[string]any{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		key := slices.MinFunc(keys, func(a, b string) int { return cmp.Compare(distance(name, a), distance(name, b)) })
		if distance(name, key) > 0 {
			return fmt.Errorf("unknown setting %.60q; did you mean %q?", name, key)
		}
		if spelt[key] != "" {
			return fmt.Errorf("%q and %q are the same setting; keep one", spelt[key], name)
		}
		spelt[key] = name
		// Values are read as text, or YAML would turn a label of 07 or 1.10 into another number.
		switch node := written[name]; {
		case node.Tag == "!!null":
		case node.Kind == yaml.MappingNode:
			values[key], err = decodeAs[map[string]string](node)
		case node.Kind == yaml.SequenceNode:
			values[key], err = decodeAs[[]string](node)
		default:
			values[key], err = decodeAs[string](node)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return settings.MergeConfigMap(values)
}

func decodeAs[T any](node yaml.Node) (value T, err error) {
	err = node.Decode(&value)
	return value, err
}

func readFile(path string) (written map[string]yaml.Node, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; check the path", errors.Unwrap(err))
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFileBytes {
		return nil, errors.New("it is larger than 1 MiB; check that it is the right file")
	}
	if err := yaml.Unmarshal(data, &written); err != nil {
		return nil, fmt.Errorf("%w; write it as YAML or JSON in UTF-8, with plain spaces and one `key: value` a line", err)
	}
	return written, nil
}

var withoutSeparators = strings.NewReplacer("_", "", "-", "", " ", "")

func distance(name, key string) int {
	return levenshtein.ComputeDistance(withoutSeparators.Replace(fmt.Sprintf("%.60s", strings.ToLower(name))), withoutSeparators.Replace(key))
}

// decodeDays lets a duration be given in days, as in 30d.
func decodeDays(from, to reflect.Value) (any, error) {
	if from.Kind() != reflect.String || to.Type() != reflect.TypeFor[time.Duration]() {
		return from.Interface(), nil
	}
	text := strings.ToLower(strings.Join(strings.Fields(from.String()), ""))
	for _, unit := range []string{"d", "day", "days"} {
		count, inDays := strings.CutSuffix(text, unit)
		if days, err := strconv.ParseUint(count, 10, 32); inDays && err == nil {
			return fmt.Sprintf("%dh", days*24), nil
		}
	}
	return text, nil
}

// decodePairs reads "a=1,b=2", which is how a variable holds a map.
func decodePairs(from, to reflect.Value) (any, error) {
	if from.Kind() != reflect.String || to.Kind() != reflect.Map {
		return from.Interface(), nil
	}
	pairs := map[string]string{}
	for pair := range strings.FieldsFuncSeq(from.String(), func(r rune) bool { return r == ',' }) {
		key, value, _ := strings.Cut(pair, "=")
		pairs[key] = value
	}
	return pairs, nil
}

func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }
