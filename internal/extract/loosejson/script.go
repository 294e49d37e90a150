package loosejson

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// maxNameLength is far more than a variable's name needs. A name is repeated for each argument of a call.
	maxNameLength = 200
	// maxValues bounds memory, since a value such as a=1 takes many times its size.
	maxValues = 100_000
)

var (
	errTooManyValues = fmt.Errorf("it has more than %d values", maxValues)
	errTooDeep       = fmt.Errorf("its depth of nesting is more than %d", maxDepth)
)

// startsAsJSON tells data from a script that starts with a block or an array.
var startsAsJSON = regexp.MustCompile(`^(?:\[\s*)*\{\s*"`)

// InScript returns the literals that a script assigns to variables, and the objects and arrays that it passes to functions,
// in order. What is inside one of those is not returned by itself. The error is about the first literal that could not be
// read, and the other values are returned with it.
func InScript(script string) ([]Value, error) {
	s := &scriptReader{parser: parser{src: CutGuard(script), inScript: true}}
	if s.skipSpace(); s.peek() == '{' || s.peek() == '[' {
		if values, err := Values(s.src); err == nil { // data, and no code
			for _, json := range values {
				s.values = append(s.values, Value{JSON: json})
			}
			return s.values, nil
		} else if startsAsJSON.MatchString(s.src[s.at:]) {
			return nil, err
		}
	}
	for s.skipSpace(); s.at < len(s.src); s.skipSpace() {
		s.step()
		s.firstErr, s.err = cmp.Or(s.firstErr, s.err), nil
		switch {
		case len(s.open) > maxDepth:
			return nil, errTooDeep
		case len(s.values) > maxValues:
			return nil, errTooManyValues
		}
	}
	return s.values, s.firstErr
}

// assignmentStart is what comes before the value in a statement such as var a = 1 or window["a"].b = 1.
var assignmentStart = regexp.MustCompile(`^(?:(?:var|let|const)\s+)?[\w$.]+(?:\[[^\]\n]+\][\w$.]*)*\s*=`)

// OnlyValue is [InScript] for a script that is one object or array, perhaps assigned to a variable, and has no other code. It
// returns nil for any other script.
func OnlyValue(script string) []Value {
	p := &parser{src: CutGuard(script), inScript: true}
	p.skipSpace()
	p.at += len(assignmentStart.FindString(p.src[p.at:]))
	p.skipSpace()
	json, ok := p.literal()
	for p.skipSpace(); p.accept(";"); {
		p.skipSpace()
	}
	if !ok || p.at < len(p.src) || !(Value{JSON: json}).IsContainer() {
		return nil
	}
	values, _ := InScript(script) // for the name
	return values
}

type scriptReader struct {
	parser
	values   []Value
	firstErr error

	// name is the variable or property that the last tokens spell, such as a.b["c"].
	name         []string
	afterOperand bool
	open         []bracket
}

// bracket is an opening bracket that has not been closed yet.
type bracket struct {
	isParenthesis bool
	// callee is the name before a parenthesis. For a call that wraps the value of an assignment, as in
	// x = Object.freeze({…}), it is the variable.
	callee []string
	// assigned is the variable that is assigned to first inside a parenthesis. In (a = a || []).push(…), the name
	// goes on from it.
	assigned []string
}

func (s *scriptReader) step() {
	name := s.name
	s.name = nil
	switch c := s.peek(); {
	case s.accept("=="), s.accept("=>"), s.accept("!="), s.accept("<="), s.accept(">="):
		s.accept("=")
		s.afterOperand = false
	case s.accept("="), s.accept("||="), s.accept("??="):
		s.assignment(name)
	case s.accept("||"), s.accept("??"), s.accept("export default"):
		s.container(name)
	case s.accept("("):
		s.call(name)
	case s.accept(","):
		if s.afterOperand = false; len(s.open) > 0 && s.innermost().isParenthesis {
			s.container(s.innermost().callee)
		}
	case s.accept("."):
		s.skipSpace()
		s.name, s.afterOperand = extend(name, s.word()), true
	case c == '[' || c == '{':
		s.at++
		s.openBracket(name, c)
	case c == ')' || c == ']' || c == '}':
		if len(s.open) > 0 {
			s.name, s.open = s.innermost().assigned, s.open[:len(s.open)-1]
		}
		s.afterOperand = s.skipToken(s.afterOperand)
	default:
		start := s.at
		if s.afterOperand = s.skipToken(s.afterOperand); s.afterOperand && (isLetter(c) || c == '_' || c == '$' || c > '~') {
			s.name = extend(nil, s.src[start:s.at])
		}
	}
}

func (s *scriptReader) innermost() *bracket { return &s.open[len(s.open)-1] }

// extend adds a part to a name. It leaves out the global object, and gives up on a name that is too long.
func extend(name []string, part string) []string {
	length := len(part)
	for _, p := range name {
		length += len(p) + 1
	}
	if part == "" || length > maxNameLength || name == nil && (part == "window" || part == "self" || part == "globalThis") {
		return nil
	}
	return append(slices.Clip(name), part)
}

// openBracket goes on with the name if the bracket holds a string or a number, as in window["state"].
func (s *scriptReader) openBracket(name []string, c byte) {
	if s.skipSpace(); c == '[' && s.afterOperand && (isQuote(s.peek()) || isDigit(s.peek())) {
		part := s.word()
		if part == "" {
			part, _ = s.string()
		}
		if s.skipSpace(); s.accept("]") {
			s.name = extend(name, part)
			return
		}
	} else {
		s.afterOperand = false
	}
	s.open = append(s.open, bracket{})
}

func (s *scriptReader) call(callee []string) {
	s.open = append(s.open, bracket{isParenthesis: true, callee: callee})
	s.container(callee)
}

func (s *scriptReader) assignment(name []string) {
	if len(s.open) > 0 && s.innermost().isParenthesis && s.innermost().assigned == nil {
		s.innermost().assigned = name
	}
	s.skipSpace()
	for _, wrapper := range []string{"(", "Object.freeze(", "Object.assign("} {
		if s.accept(wrapper) {
			s.call(name)
			return
		}
	}
	if v, ok := s.read(name); ok && (len(name) > 0 || v.IsContainer()) {
		s.values = append(s.values, v)
	}
}

// container reads an argument or a fallback, which is data only if it is an object or an array with something in it.
func (s *scriptReader) container(name []string) {
	s.afterOperand = false
	if s.skipSpace(); s.peek() != '{' && s.peek() != '[' && !s.has("JSON.parse(") {
		return
	}
	if v, ok := s.read(name); ok && v.IsContainer() && len(v.JSON) > len("{}") {
		if last := len(name) - 1; last > 0 && name[last] == "push" {
			v.Name, v.Pushed = name[:last], true
		}
		s.values = append(s.values, v)
	}
}

// read reads a literal, which is a value only if no operator follows it: [1, 2].map(f) is not the array.
func (s *scriptReader) read(name []string) (Value, bool) {
	start := s.at
	json, ok := s.literal()
	s.afterOperand = s.at > start
	s.skipSpace()
	continues := strings.IndexByte(".+-*/%?&|^=<>[", s.peek()) >= 0 && !s.has("</") ||
		s.has("!=") || s.has("in ") || s.has("instanceof ")
	return Value{Name: name, JSON: json}, ok && !continues
}
