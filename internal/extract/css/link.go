package css

import (
	"math"
	"slices"

	"golang.org/x/net/html/atom"
)

// part is a compound, with the combinator on its left. That is 0 for the first one, unless the selector is relative.
type part struct {
	combinator combinator
	compound   *compound
}

// add links the parts of a member of the outermost list, and adds it to s.
func (s *Selector) add(parts []part, result result, attribute name) {
	c := complexSelector{result: result, attribute: attribute}
	if parts[0].combinator != 0 {
		parts = slices.Insert(parts, 0, part{compound: scopeCompound()})
	}

	markImplied(parts)

	// To Scrapy, "h1 ::text" is all the text in h1, its own included, though CSS would read it as "h1 *::text". The same
	// goes for ::attr(), and for either one alone.
	last := parts[len(parts)-1]
	deep := c.result != elementResult && last.compound.isUniversal() && (last.combinator == ' ' || last.combinator == 0)
	if deep {
		if parts = parts[:len(parts)-1]; len(parts) == 0 {
			parts = []part{{compound: scopeCompound()}}
		}
	}

	depth := unlimited
	if parts[0].compound.isScope {
		c.first, c.siblings = parts[0].compound, siblingsReached(parts)
		if !deep {
			depth = depthReached(parts, c.result)
		}
	} else if c.result != elementResult {
		c.first, c.siblings = parts[0].compound, siblingsReached(parts)
		parts[0].compound = c.first.with(withinScope(), true)
	}
	c.subject = linkBackward(parts, c.first != nil)

	var toOwner *relation // leads from the node that has the value to the element that the selector names
	switch {
	case c.result == textResult && deep:
		toOwner = combinator(' ').backward(c.subject)
	case c.result == textResult:
		toOwner = combinator('>').backward(c.subject)
	case deep:
		toOwner = newRelation(selfAndAncestors, c.subject)
	}
	if toOwner != nil {
		toOwner.anchored = true
		c.subject = &compound{tests: []test{toOwner}}
	}

	switch {
	case c.result == textResult:
		s.atoms |= atomBit(0)
	case c.subject.atom != 0:
		s.atoms |= atomBit(c.subject.atom)
	default:
		s.atoms = math.MaxUint64
	}
	s.list, s.depth, s.gives[c.result] = append(s.list, c), max(s.depth, depth), true
}

// markImplied marks the "html", "body" or "html body" that a selector starts with.
func markImplied(parts []part) {
	first := parts[0].compound
	first.mayBeImplied = first.isOnly(atom.Html) || first.isOnly(atom.Body)
	if first.isOnly(atom.Html) && len(parts) > 1 && (parts[1].combinator == ' ' || parts[1].combinator == '>') {
		parts[1].compound.mayBeImplied = parts[1].compound.isOnly(atom.Body)
	}
}

// siblingsReached returns how many elements past its first compound a selector can lead: 2 for "dt + dd + dd > b".
func siblingsReached(parts []part) (siblings int) {
	for _, p := range parts[1:] {
		if p.combinator == '~' {
			return unlimited
		} else if p.combinator != '+' {
			break
		}
		siblings++
	}
	return siblings
}

// depthReached returns how many levels below its first compound a selector's results are.
func depthReached(parts []part, r result) (depth int) {
	for _, p := range parts[1:] {
		switch p.combinator {
		case ' ':
			return unlimited
		case '>':
			depth++
		}
	}
	if r == textResult {
		depth++
	}
	return depth
}

// linkBackward joins the parts of a complex selector, and returns the last compound.
func linkBackward(parts []part, anchored bool) *compound {
	subject := parts[0].compound
	for _, p := range parts[1:] {
		r := p.combinator.backward(subject)
		r.anchored = anchored
		subject = p.compound.with(r, r.scoped)
	}
	return subject
}

// linkForward joins the parts of a relative selector, and returns the test that :has() makes of its element.
func linkForward(parts []part) (r *relation) {
	for _, p := range slices.Backward(parts) {
		if r != nil {
			p.compound = p.compound.with(r, r.scoped)
		}
		r = p.combinator.forward(p.compound)
	}
	return r
}
