package wire

import (
	"errors"
	"reflect"
	"strings"
	"time"

	"github.com/agtree/agtree/view"
)

// mostText bounds each string.
const mostText = 16 << 10

var errHole = errors.New("it sent a list with a hole in it")

// Rewriting is what Rewrite does, besides bounding text.
type Rewriting struct {
	// ID, if set, replaces each identity but the zero one.
	ID func(view.ID) view.ID
	// Host, if set, goes into each field of that name.
	Host string
	// Skew is added to each view.Time.
	Skew time.Duration
}

// Rewrite changes a value that nobody else has yet, at every depth. A nil in a list is an error.
func Rewrite(pointer any, r Rewriting) error { return r.walk(reflect.ValueOf(pointer)) }

func (r Rewriting) walk(v reflect.Value) error {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			return r.walk(v.Elem())
		}
	case reflect.String:
		if v.Len() > mostText {
			v.SetString(strings.Clone(v.String()[:mostText]))
		}
	case reflect.Slice:
		for i := range v.Len() {
			if item := v.Index(i); item.Kind() == reflect.Pointer && item.IsNil() {
				return errHole
			} else if err := r.walk(item); err != nil {
				return err
			}
		}
	case reflect.Struct:
		return r.walkStruct(v)
	}
	return nil
}

func (r Rewriting) walkStruct(v reflect.Value) error {
	switch value := v.Addr().Interface().(type) {
	case *time.Time:
	case *view.ID:
		if r.ID != nil && *value != (view.ID{}) {
			*value = r.ID(*value)
		}
	case *view.Time:
		if !value.IsZero() {
			value.Time = value.Add(r.Skew)
		}
	default:
		for i := range v.NumField() {
			if field := v.Field(i); r.Host != "" && field.Kind() == reflect.String && v.Type().Field(i).Name == "Host" {
				field.SetString(r.Host)
			} else if err := r.walk(field); err != nil {
				return err
			}
		}
	}
	return nil
}
