package extract

import (
	"bytes"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Building the DOM is most of the cost of a crawl, yet a spider needs little of each page. So a page is first skimmed with
// the tokeniser. The skim collects the start tags of which only attributes are needed, and copies out the elements that are
// needed whole. Only those copies, called cuts, go to the parser.
//
// A skim never repairs markup. Wherever the parser might, the skim gives up, and the whole page is parsed.

// skimmed is what a skim found.
type skimmed struct {
	tags []*html.Node // start tags, with no parent or children
	tree *html.Node   // the parsed cuts
}

// skimmer tracks as much of the parser's state as could affect how a cut is parsed.
type skimmer struct {
	plan *Plan
	z    *html.Tokenizer
	skimmed

	token   []byte // the source of the current token
	name    []byte // the tag name, a slice of token
	recent  [64]recentName
	atom    atom.Atom
	traits  traits
	depth   int
	inside  []atom.Atom // the open foreign elements
	cells   []bool      // for each open table, whether a cell is open in it
	formats []format
	unsure  bool // a formatting element may be open that is not in formats
	inRaw   bool
	cut     cut
	cuts    []byte
}

type format struct {
	atom   atom.Atom
	tables int
}

// maxSkimDepth is well below the parser's limit on depth, even with the elements that the parser adds itself.
const maxSkimDepth = 120

// maxSkimTags is how many tags a skim keeps. It leaves a page with more to the parser, which has a limit that users can set.
const maxSkimTags = 300_000

// skim returns nil if it gives up.
func skim(text []byte, plan *Plan) *skimmed {
	s := &skimmer{plan: plan, z: html.NewTokenizer(bytes.NewReader(text)), cuts: []byte("<!doctype html><body>")}
	var next *model // set if this page is to become the model
	if plan.skims.Add(1)%modelLife == 1 && len(text) <= maxModelSize {
		next = &model{text: bytes.Clone(text), found: s, byStart: map[uint64]int{}}
	}
	for at, ok := 0, true; ok && len(s.tags) <= maxSkimTags; {
		kind := s.z.Next()
		s.token = text[at : at+len(s.z.Raw())]
		at += len(s.token)
		if kind != html.ErrorToken && len(s.cut.open) > 0 {
			s.cuts = append(s.cuts, s.token...)
		}
		switch kind {
		case html.ErrorToken:
			if next != nil {
				plan.model.Store(next)
			}
			return s.finish()
		case html.StartTagToken, html.SelfClosingTagToken:
			ok = s.start(kind == html.SelfClosingTagToken)
		case html.EndTagToken:
			ok = s.end()
			if s.isAtCheckpoint() {
				at = s.passCheckpoint(text, at, next)
			}
		default:
			ok = len(s.inside) == 0 || !s.readsOtherwiseInForeign()
		}
	}
	return nil
}

// readsOtherwiseInForeign reports whether the parser might have this text or comment tokenised as something else.
func (s *skimmer) readsOtherwiseInForeign() bool {
	return s.inRaw && bytes.IndexByte(s.token, '<') >= 0 || bytes.HasPrefix(s.token, []byte("<!["))
}

// passCheckpoint records a checkpoint if this page is the next model, and otherwise skips what repeats the current model.
// It returns the offset to continue from.
func (s *skimmer) passCheckpoint(text []byte, at int, next *model) int {
	if next != nil {
		next.addCheckpoint(s, at)
	} else if m := s.plan.model.Load(); m != nil {
		if n := m.skip(s, text[at:]); n > 0 {
			at += n
			s.z = html.NewTokenizer(bytes.NewReader(text[at:]))
		}
	}
	return at
}

func (s *skimmer) finish() *skimmed {
	if len(s.cut.open) > 0 || bytes.Count(s.cuts, []byte("<")) > maxSkimTags {
		return nil
	}
	s.tree = (&html.Node{Type: html.DocumentNode})
	if len(s.cuts) > len("<!doctype html><body>") {
		var err error
		if s.tree, err = parse(s.cuts); err != nil {
			return nil
		}
	}
	return &s.skimmed
}

func (s *skimmer) start(selfClosing bool) bool {
	s.readName(len("<"))
	inForeign := len(s.inside) > 0
	if s.isUnskimmable(selfClosing) {
		return false
	}
	s.inRaw = s.traits&raw != 0
	if s.atom == atom.Noscript {
		s.z.NextIsNotRawText()
	}
	if len(s.cut.open) > 0 && !s.cut.enter(s, selfClosing) || !s.match(selfClosing) {
		return false
	}
	switch closed := s.traits&void != 0 || selfClosing && (inForeign || s.atom == atom.Svg || s.atom == atom.Math); {
	case s.atom == atom.Table:
		s.cells = append(s.cells, false)
	case s.traits&tablePart != 0:
		s.setInCell(s.atom == atom.Td || s.atom == atom.Th || s.atom == atom.Caption)
	case s.traits&formatting != 0:
		s.formats = append(s.formats, format{s.atom, len(s.cells)})
		s.unsure = s.unsure || s.isBetweenCells()
	case closed:
		return true
	case s.traits&foreign != 0:
		s.inside = append(s.inside, s.atom)
	case s.atom == atom.Object || s.atom == atom.Applet || s.atom == atom.Marquee:
		s.unsure = s.unsure || len(s.formats) > 0
	}
	if s.traits&optionalEndTag == 0 {
		s.depth++
	}
	return s.depth < maxSkimDepth
}

// isUnskimmable reports whether the parser may rename this start tag, or read what follows it in another way.
func (s *skimmer) isUnskimmable(selfClosing bool) bool {
	switch {
	case s.atom == atom.Frameset || s.atom == atom.Plaintext:
		return true
	case s.atom == 0 && bytes.IndexByte(s.name, 0) >= 0, selfClosing && s.traits&raw != 0:
		return true
	case len(s.inside) > 0:
		return s.traits&(tablePart|block) != 0 || s.atom == atom.Template
	}
	return s.atom == atom.Image
}

// isBetweenCells reports whether the skimmer is in a table but not in a cell, where the parser moves elements out of the
// table.
func (s *skimmer) isBetweenCells() bool { return len(s.cells) > 0 && !s.cells[len(s.cells)-1] }

func (s *skimmer) setInCell(in bool) {
	if len(s.cells) > 0 {
		s.cells[len(s.cells)-1] = in
	}
}

func (s *skimmer) end() bool {
	s.readName(len("</"))
	s.inRaw = false
	if s.traits&(optionalEndTag|void) == 0 {
		s.depth = max(s.depth-1, 0)
	}
	inCut := len(s.cut.open) > 0
	if inCut && !s.cut.leave(s.tag()) {
		return false
	}
	switch last := len(s.inside) - 1; {
	case s.traits&foreign != 0 && last >= 0:
		ok := s.inside[last] == s.atom
		s.inside = s.inside[:last]
		return ok
	case last >= 0 && (s.traits&(tablePart|block) != 0):
		return false
	case s.atom == atom.Table:
		s.cells = s.cells[:max(len(s.cells)-1, 0)]
	case s.traits&tablePart != 0:
		s.setInCell(false)
	case s.traits&formatting != 0:
		if top := len(s.formats) - 1; top >= 0 && s.formats[top] == (format{s.atom, len(s.cells)}) && last < 0 {
			s.formats = s.formats[:top]
		} else if top >= 0 {
			s.unsure = true
		}
	}
	// The parser turns a stray </br> or </p> into an element, which a selector might match.
	return s.atom != atom.Br && s.atom != atom.P || inCut || !s.plan.wantsBare(s.atom)
}

// match keeps the current start tag, or begins a cut, if the tag matches a head of the plan. It returns false to give up.
func (s *skimmer) match(selfClosing bool) bool {
	var node *html.Node
	kept, inCut := false, len(s.cut.open) > 0
	for i := range s.plan.heads {
		h := &s.plan.heads[i]
		if h.atom != 0 && h.atom != s.atom || h.notInSVG && slices.Contains(s.inside, atom.Svg) ||
			h.needle != nil && !bytes.Contains(s.token, h.needle) && bytes.IndexByte(s.token, '&') < 0 {
			continue
		}
		if len(s.inside) > 0 { // where the parser renames attributes, or drops the element
			return false
		}
		if node == nil {
			node = s.node()
		}
		switch {
		case !h.Match(node):
		case s.traits&(special|tablePart) != 0 || s.isBetweenCells():
			return false
		case !h.whole && !kept:
			s.tags = append(s.tags, node)
			kept = true
		case h.whole && !inCut:
			if s.unsure || len(s.formats) > 0 || !s.cut.enter(s, selfClosing) {
				return false
			}
			s.cuts = append(s.cuts, s.token...)
			inCut = true
		}
	}
	return true
}

func (s *skimmer) node() *html.Node {
	n := &html.Node{Type: html.ElementNode, DataAtom: s.atom, Data: s.tag()}
	for more := true; more; {
		var key, value []byte
		if key, value, more = s.z.TagAttr(); key != nil {
			n.Attr = append(n.Attr, html.Attribute{Key: atom.String(key), Val: string(value)})
		}
	}
	return n
}
