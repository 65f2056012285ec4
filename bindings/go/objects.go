package langvm

// What a guest may do with a host object: use its exported fields and methods.

import (
	"context"
	"fmt"
	"reflect"
	"strings"
)

var (
	contextType = reflect.TypeOf((*context.Context)(nil)).Elem()
	errorType   = reflect.TypeOf((*error)(nil)).Elem()
)

func objectFunctions() map[string]Func {
	return map[string]Func{
		"std.host.get": func(ctx context.Context, given []any) (any, error) {
			return getMember(ctx, given[0], given[1].(string))
		},
		"std.host.call": func(ctx context.Context, given []any) (any, error) {
			return callMethod(ctx, given[0], given[1].(string), given[2].([]any))
		},
		"std.host.is_instance": func(_ context.Context, given []any) (any, error) {
			return isInstance(given[0], given[1].(string)), nil
		},
	}
}

// names says whether the guest's name, such as has_role, is for the member, such as HasRole.
func names(name, member string) bool {
	bare := strings.ReplaceAll(name, "_", "")
	return !strings.HasPrefix(name, "_") && strings.EqualFold(bare, strings.ReplaceAll(member, "_", ""))
}

func fieldsOf(target reflect.Value) []reflect.StructField {
	if target.Kind() != reflect.Struct {
		return nil
	}
	return reflect.VisibleFields(target.Type())
}

// isInstance takes the types that a struct embeds for its bases.
func isInstance(object any, name string) bool {
	target := reflect.Indirect(reflect.ValueOf(object))
	for _, field := range fieldsOf(target) {
		if field.Anonymous && field.Name == name {
			return true
		}
	}
	return target.IsValid() && target.Type().Name() == name
}

func getMember(ctx context.Context, object any, name string) (any, error) {
	target := reflect.Indirect(reflect.ValueOf(object))
	for _, field := range fieldsOf(target) {
		if field.IsExported() && names(name, field.Name) {
			value, err := target.FieldByIndexErr(field.Index)
			if err != nil {
				return nil, err
			}
			return value.Interface(), nil
		}
	}
	return callMethod(ctx, object, name, nil)
}

func callMethod(ctx context.Context, object any, name string, arguments []any) (any, error) {
	target := reflect.ValueOf(object)
	for i := 0; target.IsValid() && i < target.NumMethod(); i++ {
		if names(name, target.Type().Method(i).Name) {
			return invoke(ctx, target.Method(i), name, arguments)
		}
	}
	return nil, fmt.Errorf("a guest cannot use %T.%s", object, name)
}

// invoke gives ctx to a method that first takes one, and fails with the error that it last returns.
func invoke(ctx context.Context, method reflect.Value, name string, arguments []any) (any, error) {
	shape := method.Type()
	if shape.NumIn() > 0 && shape.In(0) == contextType {
		arguments = append([]any{ctx}, arguments...)
	}
	if len(arguments) != shape.NumIn() {
		return nil, fmt.Errorf("the arguments do not suit %s, which is a %v", name, shape)
	}
	in := make([]reflect.Value, len(arguments))
	for i, argument := range arguments {
		if in[i] = reflect.New(shape.In(i)).Elem(); !assign(in[i], argument) {
			return nil, fmt.Errorf("%s takes a %v, which this %T does not fit", name, shape.In(i), argument)
		}
	}
	call := method.Call
	if shape.IsVariadic() {
		call = method.CallSlice
	}
	var results []any
	for i, result := range call(in) {
		if shape.Out(i) != errorType {
			results = append(results, result.Interface())
		} else if !result.IsNil() {
			return nil, result.Interface().(error)
		}
	}
	switch len(results) {
	case 0:
		return nil, nil
	case 1:
		return results[0], nil
	}
	return results, nil
}

// assign stores a value from the guest in a zero of another type, if nothing is lost.
func assign(to reflect.Value, value any) bool {
	from := reflect.ValueOf(value)
	integer, isInteger := value.(int64)
	items, isList := value.([]any)
	members, isMap := value.(map[string]any)
	switch kind := to.Kind(); {
	case value == nil:
		return kind == reflect.Pointer || kind == reflect.Interface || kind == reflect.Slice || kind == reflect.Map
	case from.Type().AssignableTo(to.Type()):
		to.Set(from)
	case isInteger && (to.CanInt() && !to.OverflowInt(integer) || to.CanFloat()),
		isInteger && to.CanUint() && integer >= 0 && !to.OverflowUint(uint64(integer)),
		from.CanFloat() && to.CanFloat(),
		from.Kind() == kind && from.CanConvert(to.Type()):
		to.Set(from.Convert(to.Type()))
	case isList && kind == reflect.Slice:
		to.Set(reflect.MakeSlice(to.Type(), len(items), len(items)))
		for i, item := range items {
			if !assign(to.Index(i), item) {
				return false
			}
		}
	case isMap && kind == reflect.Map:
		to.Set(reflect.MakeMap(to.Type()))
		for name, member := range members {
			key, item := reflect.New(to.Type().Key()).Elem(), reflect.New(to.Type().Elem()).Elem()
			if !assign(key, name) || !assign(item, member) {
				return false
			}
			to.SetMapIndex(key, item)
		}
	default:
		return false
	}
	return true
}
