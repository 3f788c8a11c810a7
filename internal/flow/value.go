package flow

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Kind is the type of a Value.
type Kind uint8

// The kinds of Value.
const (
	NullKind Kind = iota
	StringKind
	IntKind
	DoubleKind
	BoolKind
	ListKind
	MapKind
)

// A Value is a variable's or a parameter's. The zero Value is null. Its slices are never changed in place.
type Value struct {
	Kind   Kind
	Str    string
	Int    int64
	Double float64
	Bool   bool
	Items  []Value
	Fields []Field // in the order written
}

// A Field is one entry of a map.
type Field struct {
	Name  string
	Value Value
}

// String makes a Value of a text.
func String(text string) Value {
	return Value{Kind: StringKind, Str: strings.ToValidUTF8(text, "\uFFFD")}
}

// Int makes a Value of a whole number.
func Int[T ~int | ~int64](n T) Value { return Value{Kind: IntKind, Int: int64(n)} }

// Double makes a Value of a number that is written with a fraction.
func Double(n float64) Value { return Value{Kind: DoubleKind, Double: n} }

// Bool makes a Value of a boolean.
func Bool(b bool) Value { return Value{Kind: BoolKind, Bool: b} }

// List makes a Value of items.
func List(items ...Value) Value { return Value{Kind: ListKind, Items: items} }

// Map makes a Value of fields.
func Map(fields ...Field) Value { return Value{Kind: MapKind, Fields: fields} }

// IsNull reports whether there is no value, as for an unset variable.
func (v Value) IsNull() bool { return v.Kind == NullKind }

// IsTrue reports whether the value is the boolean true. The text "true" is not.
func (v Value) IsTrue() bool { return v.Kind == BoolKind && v.Bool }

// Number returns the value of an integer or a double.
func (v Value) Number() (n float64, ok bool) {
	if v.Kind == IntKind {
		return float64(v.Int), true
	}
	return v.Double, v.Kind == DoubleKind
}

func (v Value) isNonFinite() bool { return math.IsNaN(v.Double) || math.IsInf(v.Double, 0) }

// Field returns a map's entry, or null.
func (v Value) Field(name string) Value {
	if at := slices.IndexFunc(v.Fields, func(f Field) bool { return f.Name == name }); at >= 0 {
		return v.Fields[at].Value
	}
	return Value{}
}

// Text writes the value as Java does, because flows compare texts.
func (v Value) Text() string {
	var parts []string
	switch v.Kind {
	case StringKind:
		return v.Str
	case IntKind:
		return strconv.FormatInt(v.Int, 10)
	case DoubleKind:
		return doubleText(v.Double)
	case BoolKind:
		return strconv.FormatBool(v.Bool)
	case ListKind:
		for _, item := range v.Items {
			parts = append(parts, item.Text())
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case MapKind:
		for _, field := range v.Fields {
			parts = append(parts, field.Name+"="+field.Value.Text())
		}
		return "{" + strings.Join(parts, ", ") + "}"
	default:
		return "null"
	}
}

func doubleText(n float64) string {
	withFraction := func(digits string) string {
		if strings.Contains(digits, ".") {
			return digits
		}
		return digits + ".0"
	}
	switch size := math.Abs(n); {
	case math.IsNaN(n):
		return "NaN"
	case math.IsInf(n, 1):
		return "Infinity"
	case math.IsInf(n, -1):
		return "-Infinity"
	case size == 0 || size >= 1e-3 && size < 1e7:
		return withFraction(strconv.FormatFloat(n, 'f', -1, 64))
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(n, 'e', -1, 64), "e")
	if !strings.Contains(digits, ".") { // Java then takes the nearest two digits
		digits, exponent, _ = strings.Cut(strconv.FormatFloat(n, 'e', 1, 64), "e")
	}
	power, _ := strconv.Atoi(exponent)
	return digits + "E" + strconv.Itoa(power)
}

// size is about the bytes that the value holds.
func (v Value) size() int {
	const overhead = 16
	total := overhead + len(v.Str)
	for _, item := range v.Items {
		total += item.size()
	}
	for _, field := range v.Fields {
		total += len(field.Name) + field.Value.size()
	}
	return total
}

// mapTexts returns the value with change applied to every text in it.
func (v Value) mapTexts(change func(string) string) Value {
	if v.Kind == StringKind {
		v.Str = change(v.Str)
	}
	v.Items, v.Fields = slices.Clone(v.Items), slices.Clone(v.Fields)
	for i := range v.Items {
		v.Items[i] = v.Items[i].mapTexts(change)
	}
	for i := range v.Fields {
		v.Fields[i].Value = v.Fields[i].Value.mapTexts(change)
	}
	return v
}

// MarshalJSON keeps a double's fraction and a map's order. JSON has no NaN or infinity, so those become texts.
func (v Value) MarshalJSON() ([]byte, error) { return v.appendJSON(nil), nil }

func (v Value) appendJSON(out []byte) []byte {
	switch {
	case v.Kind == StringKind, v.isNonFinite():
		buffer := bytes.NewBuffer(out)
		encoder := json.NewEncoder(buffer)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(v.Text()) // a string always encodes
		return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
	case v.Kind == ListKind:
		out = append(out, '[')
		for _, item := range v.Items {
			out = append(item.appendJSON(out), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), ']')
	case v.Kind == MapKind:
		out = append(out, '{')
		for _, field := range v.Fields {
			out = append(field.Value.appendJSON(append(String(field.Name).appendJSON(out), ':')), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), '}')
	default:
		return append(out, v.Text()...)
	}
}

// UnmarshalJSON reads a whole number without a decimal point as an integer, and any other as a double.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	*v, err = decodeValue(decoder)
	return err
}

func decodeValue(decoder *json.Decoder) (Value, error) {
	token, err := decoder.Token()
	switch token := token.(type) {
	case string:
		return String(token), nil
	case bool:
		return Bool(token), nil
	case json.Number:
		return literal(token)
	case json.Delim:
		if token == '[' {
			return decodeList(decoder)
		}
		return decodeMap(decoder)
	}
	return Value{}, err
}

func decodeList(decoder *json.Decoder) (Value, error) {
	list := List()
	for decoder.More() {
		item, err := decodeValue(decoder)
		if err != nil {
			return Value{}, err
		}
		list.Items = append(list.Items, item)
	}
	_, err := decoder.Token()
	return list, err
}

func decodeMap(decoder *json.Decoder) (Value, error) {
	object, places := Map(), map[string]int{}
	for decoder.More() {
		name, err := decodeValue(decoder)
		if err != nil {
			return Value{}, err
		}
		value, err := decodeValue(decoder)
		if err != nil {
			return Value{}, err
		}
		if at, repeated := places[name.Str]; repeated {
			object.Fields[at].Value = value
		} else {
			places[name.Str], object.Fields = len(object.Fields), append(object.Fields, Field{name.Str, value})
		}
	}
	_, err := decoder.Token()
	return object, err
}

func literal(number json.Number) (Value, error) {
	if whole, err := number.Int64(); err == nil {
		return Int(whole), nil
	}
	n, err := number.Float64()
	if err != nil {
		return Value{}, fmt.Errorf("the number %.40s is too large", number)
	}
	if !strings.Contains(number.String(), ".") && n == math.Trunc(n) && math.Abs(n) < math.MaxInt64 {
		return Int(int64(n)), nil
	}
	return Double(n), nil
}
