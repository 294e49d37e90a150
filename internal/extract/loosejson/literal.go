package loosejson

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"

	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// literal reads a value and returns it as JSON. If that is not ok and there is no error, what follows is code, and some
// tokens of it may have been consumed.
func (p *parser) literal() (json string, ok bool) {
	p.out = p.out[:0]
	if !p.value() || p.err != nil {
		return "", false
	}
	return string(p.out), true
}

// value appends the JSON of the literal that comes next, and reports whether there is one.
func (p *parser) value() bool {
	defer p.leave()
	if !p.enter() {
		return false
	}
	switch c := p.peek(); {
	case c == '{':
		p.container('{', '}', p.property)
	case c == '[':
		p.container('[', ']', p.element)
	case isQuote(c):
		text, constant := p.concatenation()
		p.out = rawjson.AppendString(p.out, text)
		return constant
	case isDigit(c) || c == '-' || c == '+' || c == '.':
		return p.number()
	case p.accept("!0"):
		p.out = append(p.out, "true"...)
	case p.accept("!1"):
		p.out = append(p.out, "false"...)
	case p.accept("void 0"), p.accept("void(0)"):
		p.out = append(p.out, "null"...)
	case p.inScript && (p.accept("JSON.parse(") || p.accept("$.parseJSON(") || p.accept("jQuery.parseJSON(")):
		return p.parseCall()
	default:
		return p.constant()
	}
	return true
}

func (p *parser) constant() bool {
	start := p.at
	switch word := p.word(); {
	case word == "true" || word == "false" || word == "null":
		p.out = append(p.out, word...)
	case word == "undefined" || word == "NaN" || word == "Infinity":
		p.out = append(p.out, "null"...)
	case !p.inScript && (word == "True" || word == "False"): // from a template in Python or C#
		p.out = append(p.out, strings.ToLower(word)...)
	default:
		p.at = start
		return false
	}
	return true
}

// container reads an object or an array. member reads one member, and appends nothing if it is to be left out.
func (p *parser) container(open, end byte, member func()) {
	p.at++
	p.out = append(p.out, open)
	for p.skipSpace(); p.err == nil && p.peek() != end; p.skipSpace() {
		before := len(p.out)
		if member(); len(p.out) > before {
			p.out = append(p.out, ',')
		}
		if p.skipSpace(); p.peek() != end && !p.accept(",") {
			p.fail("expected , or " + string(end))
		}
	}
	if p.err == nil {
		p.at++
		if last := len(p.out) - 1; p.out[last] == ',' {
			p.out = p.out[:last]
		}
		p.out = append(p.out, end)
	}
}

func (p *parser) atMemberEnd() bool {
	p.skipSpace()
	return p.peek() == ',' || p.peek() == '}' || p.peek() == ']'
}

// element reads a member's value. In a script, one that only running the script could give, such as f(x), is null.
func (p *parser) element() {
	start := len(p.out)
	switch {
	case p.atMemberEnd(): // a template has left a gap
	case p.value() && (!p.inScript || p.atMemberEnd()):
		return
	case !p.inScript:
		p.fail("expected a value")
	default:
		if p.peek() == '/' && len(p.out) == start {
			p.skipRegexp()
		}
		p.skipCode(",")
	}
	p.out = append(p.out[:start], "null"...)
}

func (p *parser) property() {
	var name string
	var named bool
	if isQuote(p.peek()) {
		name, named = p.string()
	} else {
		name = p.bareName()
		named = name != ""
	}
	switch p.skipSpace(); {
	case named && p.accept(":"):
		p.out = append(rawjson.AppendString(p.out, name), ':')
		p.element()
	case p.inScript: // a method, a variable, a computed name or a spread
		p.skipCode(",")
	case named || p.peek() != ',':
		p.fail("expected a name and a colon")
	}
}

// bareName reads a name that has no quotes. In a script, a number such as 1e3 or 0.50 stands for its shortest form.
func (p *parser) bareName() string {
	start := p.at
	if p.word(); p.at > start && isDigit(p.src[start]) && p.accept(".") {
		p.word()
	}
	name := p.src[start:p.at]
	if p.inScript && name != "" && isDigit(name[0]) && strings.ContainsAny(name, ".e") {
		if n, err := strconv.ParseFloat(name, 64); err == nil && n < 1e21 {
			return strconv.FormatFloat(n, 'f', -1, 64)
		}
	}
	return name
}

// concatenation reads strings that are joined by +.
func (p *parser) concatenation() (text string, constant bool) {
	text, constant = p.string()
	if p.skipSpace(); !p.inScript || p.peek() != '+' {
		return text, constant
	}
	joined := []byte(text)
	for ; constant && p.accept("+"); p.skipSpace() {
		if p.skipSpace(); !isQuote(p.peek()) {
			return "", false
		}
		text, constant = p.string()
		joined = append(joined, text...)
	}
	return string(joined), constant
}

// number keeps the digits of a decimal number. One with leading zeros, such as a postcode, becomes a string.
func (p *parser) number() bool {
	sign := ""
	if p.accept("-") {
		sign = "-"
	} else {
		p.accept("+")
	}
	if p.accept("Infinity") {
		p.out = append(p.out, "null"...)
		return true
	}
	start := p.at
	if p.word(); p.accept(".") {
		p.word()
	}
	if p.at > start && p.src[p.at-1]|0x20 == 'e' && (p.accept("-") || p.accept("+")) {
		p.word()
	}
	digits := strings.TrimSuffix(strings.ReplaceAll(p.src[start:p.at], "_", ""), "n")
	if len(digits) > 1 && digits[0] == '0' && digits[1] != '.' {
		if strings.Trim(digits, "0123456789") == "" {
			p.out = rawjson.AppendString(p.out, sign+digits)
			return true
		}
		if n, err := strconv.ParseUint(digits, 0, 64); err == nil {
			digits = strconv.FormatUint(n, 10)
		}
	}
	if digits = strings.TrimSuffix(digits, "."); strings.HasPrefix(digits, ".") {
		digits = "0" + digits
	}
	before := len(p.out)
	p.out = append(append(p.out, sign...), digits...)
	return digits != "" && isDigit(digits[0]) && json.Valid(p.out[before:])
}

// decoders are the functions that pages apply to a string before they parse it.
var decoders = map[string]func(string) (string, error){
	"decodeURIComponent(": url.PathUnescape,
	"atob(":               decodeBase64,
	"window.atob(":        decodeBase64,
}

func decodeBase64(text string) (string, error) {
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	return string(data), err
}

// parseCall reads the argument of JSON.parse and the closing parenthesis.
func (p *parser) parseCall() bool {
	if p.accept("JSON.stringify(") { // a way to copy a value
		p.skipSpace()
		constant := p.value()
		p.skipSpace()
		constant = constant && p.peek() == ')'
		for range 2 {
			if p.skipCode(""); !p.accept(")") {
				p.fail("expected )")
			}
		}
		return constant
	}
	text, constant := p.stringArgument()
	if constant && !json.Valid([]byte(text)) {
		p.fail("JSON.parse was given invalid JSON, which ends")
	}
	p.out = append(p.out, strings.TrimSpace(text)...)
	return constant
}

// stringArgument reads a call's only argument, and the closing parenthesis.
func (p *parser) stringArgument() (text string, constant bool) {
	defer p.leave()
	if p.skipSpace(); !p.enter() {
		return "", false
	}
	if isQuote(p.peek()) {
		text, constant = p.concatenation()
	} else {
		for call, decode := range decoders {
			if p.accept(call) {
				encoded, ok := p.stringArgument()
				decoded, err := decode(encoded)
				text, constant = decoded, ok && err == nil
				break
			}
		}
	}
	if p.skipSpace(); p.accept(",") { // formatters leave a comma after the last argument
		p.skipSpace()
	}
	if p.peek() != ')' {
		constant = false
		p.skipCode("")
	}
	if !p.accept(")") {
		p.fail("expected )")
	}
	return text, constant
}
