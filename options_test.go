package dogged

import (
	"reflect"
	"testing"

	"github.com/dogged-crawler/dogged/internal/options"
)

func TestEveryOptionReachesTheRun(t *testing.T) {
	var public Options
	for field, value := range reflect.ValueOf(&public).Elem().Fields() {
		switch field.Type.Kind() {
		case reflect.String:
			value.SetString("x")
		case reflect.Bool:
			value.SetBool(true)
		case reflect.Map:
			value.Set(reflect.MakeMap(field.Type))
			value.SetMapIndex(reflect.ValueOf("x"), reflect.Zero(field.Type.Elem()))
		case reflect.Slice:
			value.Set(reflect.MakeSlice(field.Type, 1, 1))
		case reflect.Pointer:
			value.Set(reflect.New(field.Type.Elem()))
		default:
			value.Set(reflect.ValueOf(1).Convert(field.Type))
		}
		if _, ok := reflect.TypeFor[options.Options]().FieldByName(field.Name); !ok {
			t.Fatalf("Options.%s has no field of that name in internal/options", field.Name)
		}
	}
	for field, value := range reflect.ValueOf(public.internal()).Fields() {
		if field.IsExported() && value.IsZero() {
			t.Errorf("internal/options has the field %s; add it to Options in options.go too", field.Name)
		}
	}
}
