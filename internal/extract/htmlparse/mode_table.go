package htmlparse

import (
	"strings"

	"golang.org/x/net/html/atom"
)

var (
	sections = []atom.Atom{atom.Tbody, atom.Tfoot, atom.Thead}
	cells    = []atom.Atom{atom.Td, atom.Th}
)

// startsTablePart is true of the start tags that end a cell or a caption.
func startsTablePart(t *token) bool {
	return t.is(startTag, atom.Td, atom.Tr, atom.Th, atom.Caption, atom.Col, atom.Colgroup, atom.Tbody, atom.Tfoot, atom.Thead)
}

// isStrayEndTag is true of the end tags that the table modes ignore, unless a mode has a rule of its own for one.
func isStrayEndTag(t *token) bool {
	return t.is(endTag, atom.Body, atom.Caption, atom.Col, atom.Colgroup, atom.Html, atom.Tbody, atom.Td, atom.Tfoot, atom.Th,
		atom.Thead, atom.Tr)
}

// inTable is 13.2.6.4.9.
func inTable(b *builder, t *token) {
	open := &b.open
	switch {
	case t.kind == textToken && (isTableStructure(open.current()) || open.currentTag() == atom.Template):
		b.originalMode = b.mode
		b.reprocess(inTableText, t)
	case t.kind == commentToken, t.kind == doctypeToken, t.kind == eofToken:
		inBody(b, t)
	case startsTablePart(t):
		startTablePart(b, t)
	case t.is(startTag, atom.Table), t.is(endTag, atom.Table):
		if open.close(tableScope, atom.Table) {
			if b.resetMode(); t.kind == startTag {
				b.mode(b, t)
			}
		}
	case isStrayEndTag(t):
	case t.is(startTag, atom.Style, atom.Script, atom.Template), t.is(endTag, atom.Template):
		inHead(b, t)
	case t.is(startTag, atom.Input) && isHiddenInput(t):
		b.associate(b.insertVoid(t))
	case t.is(startTag, atom.Form):
		if b.form == nil && !b.inTemplate() {
			b.form = b.insertVoid(t)
		}
	default:
		fosterParent(b, t)
	}
}

func startTablePart(b *builder, t *token) {
	b.open.popUntil(atom.Table)
	switch t.tag {
	case atom.Caption:
		b.formatting.addMarker()
		b.insert(t)
		b.mode = inCaption
	case atom.Colgroup:
		b.insert(t)
		b.mode = inColumnGroup
	case atom.Col:
		b.insertImplied(atom.Colgroup)
		b.reprocess(inColumnGroup, t)
	case atom.Tbody, atom.Tfoot, atom.Thead:
		b.insert(t)
		b.mode = inTableBody
	default:
		b.insertImplied(atom.Tbody)
		b.reprocess(inTableBody, t)
	}
}

// fosterParent is inTable's "anything else".
func fosterParent(b *builder, t *token) {
	b.fosterParenting = true
	inBody(b, t)
	b.fosterParenting = false
}

// inTableText is 13.2.6.4.10.
func inTableText(b *builder, t *token) {
	if t.kind == textToken {
		b.pendingTableText = append(b.pendingTableText, strings.ReplaceAll(t.data, "\x00", ""))
		return
	}
	if text := strings.Join(b.pendingTableText, ""); isSpace(text) {
		b.insertText(text)
	} else {
		fosterParent(b, &token{kind: textToken, data: text})
	}
	b.pendingTableText = b.pendingTableText[:0]
	b.reprocess(b.originalMode, t)
}

// inCaption is 13.2.6.4.11.
func inCaption(b *builder, t *token) {
	switch {
	case t.is(endTag, atom.Caption, atom.Table), startsTablePart(t):
		if b.open.close(tableScope, atom.Caption) {
			b.formatting.clearToMarker()
			b.reprocess(inTable, t) // which ignores </caption>
		}
	case isStrayEndTag(t):
	default:
		inBody(b, t)
	}
}

// inColumnGroup is 13.2.6.4.12.
func inColumnGroup(b *builder, t *token) {
	inGroup := b.open.currentTag() == atom.Colgroup // and not a template that began with <col>
	switch {
	case t.kind == textToken && !inGroup:
		b.insertText(onlySpace(t.data))
		return
	case t.kind == textToken:
		if b.insertText(t.cutSpace()); t.data == "" {
			return
		}
	case t.kind == commentToken, t.kind == doctypeToken, t.kind == eofToken, t.is(startTag, atom.Html, atom.Template),
		t.is(endTag, atom.Template):
		inBody(b, t)
		return
	case t.is(startTag, atom.Col):
		b.insertVoid(t)
		return
	case t.is(endTag, atom.Col):
		return
	}
	if inGroup {
		b.open.pop()
		b.reprocess(inTable, t) // which ignores </colgroup>
	}
}

// inTableBody is 13.2.6.4.13.
func inTableBody(b *builder, t *token) {
	switch {
	case t.is(startTag, atom.Tr):
		b.open.popUntil(sections...)
		b.insert(t)
		b.mode = inRow
	case t.is(startTag, cells...):
		b.open.popUntil(sections...)
		b.insertImplied(atom.Tr)
		b.reprocess(inRow, t)
	case t.is(endTag, sections...):
		if b.open.close(tableScope, t.tag) {
			b.mode = inTable
		}
	case startsTablePart(t), t.is(endTag, atom.Table):
		if b.open.close(tableScope, sections...) {
			b.reprocess(inTable, t)
		}
	default:
		inTable(b, t)
	}
}

// inRow is 13.2.6.4.14.
func inRow(b *builder, t *token) {
	switch {
	case t.is(startTag, cells...):
		b.open.popUntil(atom.Tr)
		b.insert(t)
		b.formatting.addMarker()
		b.mode = inCell
	case t.is(endTag, atom.Tr):
		if b.open.close(tableScope, atom.Tr) {
			b.mode = inTableBody
		}
	case startsTablePart(t), t.is(endTag, atom.Table), t.is(endTag, sections...) && b.open.has(tableScope, t.tag):
		if b.open.close(tableScope, atom.Tr) {
			b.reprocess(inTableBody, t)
		}
	default:
		inTable(b, t)
	}
}

// inCell is 13.2.6.4.15.
func inCell(b *builder, t *token) {
	switch {
	case t.is(endTag, cells...):
		if b.open.close(tableScope, t.tag) {
			b.formatting.clearToMarker()
			b.mode = inRow
		}
	case startsTablePart(t),
		t.is(endTag, atom.Table, atom.Tbody, atom.Tfoot, atom.Thead, atom.Tr) && b.open.has(tableScope, t.tag):
		if b.open.close(tableScope, cells...) {
			b.formatting.clearToMarker()
			b.reprocess(inRow, t)
		}
	case isStrayEndTag(t), t.is(endTag, atom.Table):
	default:
		inBody(b, t)
	}
}

// inTemplate is 13.2.6.4.16. The first start tag decides how the template's content is parsed.
func inTemplate(b *builder, t *token) {
	switch {
	case t.kind == eofToken:
		// The standard closes the templates one by one, and then handles the end in the mode that is left.
		for b.inTemplate() {
			b.closeTemplate()
		}
		b.mode(b, t)
	case belongsInHead(t), t.is(endTag, atom.Template):
		inHead(b, t)
	case t.kind == startTag:
		next := inBody
		switch t.tag {
		case atom.Caption, atom.Colgroup, atom.Tbody, atom.Tfoot, atom.Thead:
			next = inTable
		case atom.Col:
			next = inColumnGroup
		case atom.Tr:
			next = inTableBody
		case atom.Td, atom.Th:
			next = inRow
		}
		b.templateModes[len(b.templateModes)-1] = next
		b.reprocess(next, t)
	case t.kind != endTag:
		inBody(b, t)
	}
}
