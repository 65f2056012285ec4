package langvm

// Go values to and from the JSON that crosses the boundary.

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Some is the outer level of a nested option: Some{nil} differs from nil.
type Some struct{ Value any }

// A HostObject makes a value cross as a host.Object, where it would otherwise be copied.
type HostObject struct{ Value any }

// A Map is a map in order, with keys of any kind. The guest's maps arrive so unless all their keys are strings.
type Map []Entry

// An Entry is a key of a [Map] with its value.
type Entry struct{ Key, Value any }

// Deeper than the guest accepts.
const maxDepth = 320

type encoder struct {
	out      []byte
	handleOf func(any) (uint64, error)
	depth    int
	err      error
}

func encode(value any, handleOf func(any) (uint64, error)) ([]byte, error) {
	e := encoder{handleOf: handleOf}
	e.write(value)
	return e.out, e.err
}

func (e *encoder) put(text string) { e.out = append(e.out, text...) }

func (e *encoder) write(value any) {
	e.depth++
	defer func() { e.depth-- }()
	if e.depth > maxDepth {
		e.err = &Error{Message: "a value is nested too deeply, or contains itself", kind: ErrWrongType}
	}
	if e.err != nil {
		return
	}
	switch value := value.(type) {
	case nil:
		e.put("null")
	case Some:
		e.writeTagged("$some", value.Value)
	case HostObject:
		e.writeObject(value.Value)
	case Map:
		e.writeMap(value)
	default:
		e.writeKind(reflect.ValueOf(value))
	}
}

func (e *encoder) writeKind(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		e.out = strconv.AppendBool(e.out, v.Bool())
	case v.CanInt():
		e.out = strconv.AppendInt(e.out, v.Int(), 10)
	case v.CanUint():
		e.out = strconv.AppendUint(e.out, v.Uint(), 10)
	case v.CanFloat():
		e.writeFloat(v.Float())
	case kind == reflect.String:
		e.writeString(v.String())
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		e.writeTagged("$bytes", hex.EncodeToString(v.Bytes()))
	case kind == reflect.Slice || kind == reflect.Array:
		e.writeEach("[", v.Len(), func(i int) { e.write(v.Index(i).Interface()) }, "]")
	case kind == reflect.Map:
		e.writeMap(entriesOf(v))
	case kind == reflect.Pointer && v.IsNil():
		e.put("null")
	default:
		e.writeObject(v.Interface())
	}
}

// entriesOf sorts them, because the guest's maps keep their order, and Go's would give a new one each time.
func entriesOf(v reflect.Value) Map {
	type labelled struct {
		Entry
		label string
	}
	all := make([]labelled, 0, v.Len())
	for next := v.MapRange(); next.Next(); {
		key := next.Key().Interface()
		all = append(all, labelled{Entry{key, next.Value().Interface()}, fmt.Sprint(key)})
	}
	sort.Slice(all, func(i, j int) bool { return all[i].label < all[j].label })
	entries := make(Map, len(all))
	for i := range all {
		entries[i] = all[i].Entry
	}
	return entries
}

func (e *encoder) writeFloat(value float64) {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		e.writeTagged("$float", strings.TrimPrefix(strings.ToLower(fmt.Sprint(value)), "+"))
		return
	}
	digits := strconv.FormatFloat(value, 'g', -1, 64)
	if !strings.ContainsAny(digits, ".e") {
		digits += ".0"
	}
	e.put(digits)
}

func (e *encoder) writeString(text string) {
	if !utf8.ValidString(text) {
		e.writeTagged("$string", hex.EncodeToString([]byte(text)))
		return
	}
	quoted, _ := json.Marshal(text) // A string cannot fail.
	e.out = append(e.out, quoted...)
}

func (e *encoder) writeObject(object any) {
	var handle uint64
	handle, e.err = e.handleOf(object)
	e.writeTagged("$object", handle)
}

func (e *encoder) writeMap(entries Map) {
	start, before, between, after, end := "{", "", ":", "", "}"
	for _, entry := range entries {
		key := reflect.ValueOf(entry.Key)
		if key.Kind() != reflect.String || strings.HasPrefix(key.String(), "$") || !utf8.ValidString(key.String()) {
			start, before, between, after, end = `{"$map":[`, "[", ",", "]", "]}"
		}
	}
	e.writeEach(start, len(entries), func(i int) {
		e.put(before)
		e.write(entries[i].Key)
		e.put(between)
		e.write(entries[i].Value)
		e.put(after)
	}, end)
}

func (e *encoder) writeTagged(tag string, content any) {
	e.put(`{"` + tag + `":`)
	e.write(content)
	e.put("}")
}

func (e *encoder) writeEach(start string, count int, write func(int), end string) {
	e.put(start)
	for i := 0; i < count; i++ {
		if i > 0 {
			e.put(",")
		}
		write(i)
	}
	e.put(end)
}

// A decoder reads what liblang wrote, which is well formed.
type decoder struct {
	tokens   *json.Decoder
	objectOf func(uint64) any
	mapOf    func(Map) any
}

func decode(text []byte, objectOf func(uint64) any, mapOf func(Map) any) any {
	d := decoder{json.NewDecoder(bytes.NewReader(text)), objectOf, mapOf}
	d.tokens.UseNumber()
	return d.read()
}

// nativeMap gives a Go map if the keys allow it.
func nativeMap(entries Map) any {
	members := make(map[string]any, len(entries))
	for _, entry := range entries {
		key, ok := entry.Key.(string)
		if !ok {
			return entries
		}
		members[key] = entry.Value
	}
	return members
}

func (d *decoder) read() any {
	token, _ := d.tokens.Token()
	switch token := token.(type) {
	case json.Number:
		if integer, err := token.Int64(); err == nil {
			return integer
		}
		float, _ := token.Float64()
		return float
	case json.Delim:
		items := []any{}
		for d.tokens.More() {
			items = append(items, d.read())
		}
		_, _ = d.tokens.Token()
		if token == '[' {
			return items
		}
		return d.revive(items)
	}
	return token
}

// revive takes an object's keys and values in turn.
func (d *decoder) revive(items []any) any {
	entries := Map{}
	for i := 0; i < len(items); i += 2 {
		entries = append(entries, Entry{items[i], items[i+1]})
	}
	if len(entries) != 1 {
		return d.mapOf(entries)
	}
	switch content := entries[0].Value; entries[0].Key {
	case "$float":
		float, _ := strconv.ParseFloat(content.(string), 64)
		return float
	case "$string", "$bytes":
		data, _ := hex.DecodeString(content.(string))
		if entries[0].Key == "$string" {
			return string(data)
		}
		return data
	case "$some":
		return Some{content}
	case "$object":
		return d.objectOf(uint64(content.(int64)))
	case "$map":
		entries = Map{}
		for _, pair := range content.([]any) {
			entries = append(entries, Entry{pair.([]any)[0], pair.([]any)[1]})
		}
	}
	return d.mapOf(entries)
}
