package extract

import (
	"bytes"

	"golang.org/x/net/html/atom"
)

// traits are what a skim needs to know of a kind of element.
type traits uint16

const (
	void       traits = 1 << iota
	block             // it closes an open <p>
	formatting        // the parser opens it again if something else closes it
	raw               // it holds text only
	heading
	tablePart
	optionalEndTag // its end tag may be left out
	special        // the parser has rules of its own for it
	foreign        // inside it, the tokeniser takes its orders from the parser
)

var traitsOf = func() map[atom.Atom]traits {
	all := map[atom.Atom]traits{}
	for trait, names := range map[traits]string{
		void: "area base basefont bgsound br col embed hr img input keygen link meta param source track wbr",
		block: "address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption figure footer " +
			"h1 h2 h3 h4 h5 h6 header hgroup hr li main menu nav ol p pre search section summary table ul",
		formatting:     "a b big code em font i nobr s small strike strong tt u",
		raw:            "iframe noembed noframes script style textarea title xmp",
		heading:        "h1 h2 h3 h4 h5 h6",
		tablePart:      "caption col colgroup tbody td tfoot th thead tr",
		optionalEndTag: "p li dd dt tr td th option",
		special: "applet body button form frame frameset head html image listing marquee math nobr noscript object " +
			"optgroup option plaintext rb rp rt rtc ruby select svg template xmp",
		foreign: "math select svg template",
	} {
		for name := range bytes.FieldsSeq([]byte(names)) {
			all[atom.Lookup(name)] |= trait
		}
	}
	delete(all, 0)
	return all
}()

// readName reads the tag name straight from the token, because the tokeniser's TagName would copy it.
func (s *skimmer) readName(from int) {
	end, packed := from, uint64(0)
	for ; end < len(s.token) && !endsName[s.token[end]]; end++ {
		packed = packed<<8 | uint64(s.token[end])
	}
	s.name = s.token[from:end]
	known := &s.recent[packed*0x9E3779B97F4A7C15>>58]
	if known.packed != packed || known.length != len(s.name) || len(s.name) > 8 {
		a := atom.Lookup([]byte(lower(s.name)))
		*known = recentName{packed, len(s.name), a, traitsOf[a]}
	}
	s.atom, s.traits = known.atom, known.traits
}

var endsName = [256]bool{'>': true, '/': true, ' ': true, '\n': true, '\t': true, '\r': true, '\f': true}

// recentName caches the atom and the traits of a tag name, which saves two lookups for most tags.
type recentName struct {
	packed uint64
	length int
	atom   atom.Atom
	traits traits
}

// tag is the name as the parser has it.
func (s *skimmer) tag() string {
	if s.atom != 0 {
		return s.atom.String()
	}
	return lower(s.name)
}

func lower(name []byte) string {
	folded := make([]byte, 0, 16)
	for _, c := range name {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		folded = append(folded, c)
	}
	return string(folded)
}
