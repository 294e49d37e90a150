//go:build unix

package main

import (
	"go/types"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// listGoAPI lists what the two public packages export.
func listGoAPI(u user) (facts []string) {
	public, err := packages.Load(&packages.Config{
		Mode: packages.LoadSyntax, Dir: root, Env: append(os.Environ(), "CGO_ENABLED=0"),
	}, ".", "./cli")
	u.must(err)
	if packages.PrintErrors(public) > 0 {
		u.Fatal("the public packages do not compile")
	}
	for _, p := range public {
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				facts = append(facts, objectFacts(p.Name+"."+name, object)...)
			}
		}
	}
	for _, fact := range facts {
		if strings.Contains(fact, "/internal/") {
			u.Errorf("the API names an internal type, which could then never move: %s", fact)
		}
	}
	return facts
}

func objectFacts(name string, object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		return []string{name + " const " + typeText(object.Type()) + " = " + object.Val().ExactString()}
	case *types.Var:
		return []string{name + " var " + typeText(object.Type())}
	case *types.Func:
		return []string{name + " " + typeText(object.Type())}
	}
	return typeFacts(name, object.Type())
}

// typeFacts words two facts so that an addition which breaks callers takes a line away:
// that the type is comparable, and that an interface has no other methods.
func typeFacts(name string, t types.Type) (facts []string) {
	switch underlying := t.Underlying().(type) {
	case *types.Struct:
		facts = append(fieldFacts(name, underlying), name+" type struct")
	case *types.Interface:
		var methods []string
		for method := range underlying.Methods() {
			methods = append(methods, method.Name())
		}
		facts = append(facts, name+" type interface with only "+strings.Join(methods, ", "))
	default:
		facts = append(facts, name+" type "+typeText(underlying))
	}
	if types.Comparable(t) {
		facts = append(facts, name+" is comparable")
	}
	return slices.Concat(facts, methodFacts(name, "method", t), methodFacts(name, "pointer method", types.NewPointer(t)))
}

func fieldFacts(name string, s *types.Struct) (facts []string) {
	for i := range s.NumFields() {
		field := s.Field(i)
		if embedded, ok := field.Type().Underlying().(*types.Struct); ok && field.Embedded() {
			facts = append(facts, fieldFacts(name, embedded)...)
		}
		if field.Exported() {
			fact := name + "." + field.Name() + " field " + typeText(field.Type())
			if tag, ok := reflect.StructTag(s.Tag(i)).Lookup("json"); ok {
				fact += " json:" + tag
			}
			facts = append(facts, fact)
		}
	}
	return facts
}

func methodFacts(name, kind string, receiver types.Type) (facts []string) {
	for method := range types.NewMethodSet(receiver).Methods() {
		if method.Obj().Exported() {
			facts = append(facts, name+"."+method.Obj().Name()+" "+kind+" "+typeText(method.Type()))
		}
	}
	return facts
}

// parameterName matches "(ctx " and ", p " in a signature. Of all types, only a channel looks like a name.
var parameterName = regexp.MustCompile(`(\(|, )(?:(chan )|\w+ )`)

// typeText leaves out the names of parameters and results, since no caller depends on them.
func typeText(t types.Type) string {
	text := strings.ReplaceAll(types.TypeString(t, nil), "github.com/dogged-crawler/", "")
	return parameterName.ReplaceAllString(text, "$1$2")
}
