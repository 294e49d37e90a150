package xmlparse

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

const (
	maxEntities     = 100_000
	maxEntityDepth  = 20
	maxEntityGrowth = 16 << 20 // the bytes that a document's own entities may stand for, in all
)

// entities are those that a document declares with a value. One that names a file or a URL stays as it is written.
type entities struct {
	values        map[string]string
	depth, growth int
}

// declare takes the text after <!ENTITY.
func (p *parser) declare(s string) {
	s = trimSpace(s)
	name := s[:nameLength(s)]
	s = trimSpace(s[len(name):])
	if _, repeated := p.entities.values[name]; repeated || s == "" || s[0] != '"' && s[0] != '\'' {
		return
	}
	if len(p.entities.values) == maxEntities {
		p.fail(crawl.Limitf("it declares more than %d entities", maxEntities))
		return
	}
	// Character references are replaced now, and other references when the entity is used.
	value, _ := cutValue(s)
	var text textRun
	for value != "" && p.step() {
		before, _, _ := strings.Cut(value, "&#")
		text.add(before)
		if value = value[len(before):]; value != "" {
			character, length := builtIn(value)
			text.add(character)
			value = value[length:]
		}
	}
	p.entities.values[name] = text.take()
}

// decode adds s to text with its references replaced. It leaves the value of a declared entity to expand.
func (p *parser) decode(s string, text *textRun, expand func(string)) {
	for s != "" && p.step() {
		start := strings.IndexByte(s, '&')
		if start < 0 {
			text.add(s)
			return
		}
		text.add(s[:start])
		s = s[start:]
		if name, value, ok := p.entities.at(s); ok {
			p.expand(value, expand)
			s = s[len(name)+len("&;"):]
		} else {
			character, length := builtIn(s)
			text.add(character)
			s = s[length:]
		}
	}
}

// at returns the declared entity that s starts with a reference to.
func (e *entities) at(s string) (name, value string, ok bool) {
	if len(e.values) == 0 {
		return "", "", false
	}
	end := 1 + strings.IndexAny(s[1:], "&; ")
	if end == 0 || s[end] != ';' {
		return "", "", false
	}
	name = s[1:end]
	value, ok = e.values[name]
	return name, value, ok && name != "amp" && name != "lt" // documents often declare these two wrongly
}

func (p *parser) expand(value string, read func(string)) {
	e := &p.entities
	e.depth++
	switch e.growth += len(value); {
	case e.depth > maxEntityDepth:
		p.fail(crawl.Limitf("its entities are nested more than %d deep, or refer to themselves", maxEntityDepth))
	case e.growth > maxEntityGrowth:
		p.fail(crawl.Limitf("its entities stand for more than %d MiB of text", maxEntityGrowth>>20))
	default:
		read(value)
	}
	e.depth--
}

// builtIn reads the character reference, or the entity of XML or HTML, that s starts with. Failing that, the & is text.
func builtIn(s string) (text string, length int) {
	length = 1
	for length < len(s) && (isAlphanumeric(s[length]) || s[length] == '#' && length == 1) {
		length++
	}
	characters := 1
	if strings.HasPrefix(s[length:], ";") {
		length, characters = length+1, 2
	} else if strings.HasPrefix(s[length:], "=") { // as in ?a=1&copy=2
		return "&", 1
	}
	switch s[:length] {
	case "&lt;":
		return "<", length
	case "&gt;":
		return ">", length
	case "&amp;":
		return "&", length
	case "&quot;":
		return `"`, length
	}
	// UnescapeString also takes the start of a longer name, and would make ®ion of &region. That leaves more characters.
	if text = html.UnescapeString(s[:length]); text != s[:length] && utf8.RuneCountInString(text) <= characters {
		return text, length
	}
	return "&", 1
}

func isAlphanumeric(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' }

var spaces = strings.NewReplacer("\n", " ", "\t", " ")

// attributeValue replaces references, and makes a space of each tab and line break, as XML does.
func (p *parser) attributeValue(raw string) string {
	if !strings.ContainsAny(raw, "&\n\t") {
		return raw
	}
	var text textRun
	var read func(string)
	read = func(s string) { p.decode(spaces.Replace(s), &text, read) }
	read(raw)
	return text.take()
}
