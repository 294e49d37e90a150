package htmlparse

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// The namespaces, by the short names that an html.Node has for them.
const svg, mathML = "svg", "math"

func isMathMLTextIntegrationPoint(n *html.Node) bool {
	return n.Namespace == mathML && slices.Contains([]atom.Atom{atom.Mi, atom.Mo, atom.Mn, atom.Ms, atom.Mtext}, n.DataAtom)
}

func isSVGIntegrationPoint(n *html.Node) bool {
	return n.Namespace == svg && (n.DataAtom == atom.ForeignObject || n.DataAtom == atom.Desc || n.DataAtom == atom.Title)
}

func isAnnotationXML(n *html.Node) bool {
	return n.Namespace == mathML && n.DataAtom == atom.AnnotationXml
}

// isSpecialForeign is true of the SVG and MathML elements that are special, and that end a scope.
func isSpecialForeign(n *html.Node) bool {
	return n.Namespace != "" && (isMathMLTextIntegrationPoint(n) || isSVGIntegrationPoint(n) || isAnnotationXML(n))
}

func (b *builder) isHTMLIntegrationPoint(n *html.Node) bool {
	if !isAnnotationXML(n) {
		return isSVGIntegrationPoint(n)
	}
	b.meter.step(len(n.Attr))
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
		return a.Key == "encoding" && (strings.EqualFold(a.Val, "text/html") || strings.EqualFold(a.Val, "application/xhtml+xml"))
	})
}

// takesHTML is the tree construction dispatcher, for a current node that is SVG or MathML. It reports whether the token
// goes to the insertion mode all the same.
func (b *builder) takesHTML(t *token) bool {
	if t.kind != startTag && t.kind != textToken {
		return t.kind == eofToken
	}
	n := b.open.current()
	return isMathMLTextIntegrationPoint(n) && !t.is(startTag, atom.Mglyph, atom.Malignmark) ||
		isAnnotationXML(n) && t.is(startTag, atom.Svg) || b.isHTMLIntegrationPoint(n)
}

// foreignContent is 13.2.6.5.
func foreignContent(b *builder, t *token) {
	open := &b.open
	switch {
	case t.kind == textToken:
		b.insertText(b.tokenizer.replaceNUL(t.data))
		b.framesetOK = b.framesetOK && strings.Trim(t.data, whitespace+"\x00") == ""
	case t.kind == commentToken:
		b.insertComment(t)
	case leavesForeignContent(t):
		for n := open.current(); n.Namespace != "" && !isMathMLTextIntegrationPoint(n) && !b.isHTMLIntegrationPoint(n); {
			open.pop()
			n = open.current()
		}
		b.mode(b, t)
	case t.kind == startTag:
		b.insertForeign(t, open.current().Namespace)
	case t.kind == endTag:
		name := t.data
		if adjusted, ok := svgElements[name]; ok {
			name = adjusted
		}
		i := open.search(func(n *html.Node) bool { return n.Namespace == "" || n.Data == name || n.Data == t.data })
		if b.meter.step((len(open.elements) - i) * (len(name) / bytesPerStep)); open.elements[i].Namespace == "" {
			b.mode(b, t)
		} else {
			open.popFrom(i)
		}
	}
}

// leavesForeignContent is true of the tags that show that the author has forgotten to close the SVG or MathML.
func leavesForeignContent(t *token) bool {
	if t.kind != startTag {
		return t.is(endTag, atom.Br, atom.P)
	}
	switch t.tag {
	case atom.B, atom.Big, atom.Blockquote, atom.Body, atom.Br, atom.Center, atom.Code, atom.Dd, atom.Div, atom.Dl, atom.Dt,
		atom.Em, atom.Embed, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Head, atom.Hr, atom.I, atom.Img, atom.Li,
		atom.Listing, atom.Menu, atom.Meta, atom.Nobr, atom.Ol, atom.P, atom.Pre, atom.Ruby, atom.S, atom.Small, atom.Span,
		atom.Strong, atom.Strike, atom.Sub, atom.Sup, atom.Table, atom.Tt, atom.U, atom.Ul, atom.Var:
		return true
	case atom.Font:
		return slices.ContainsFunc(t.attributes, func(a html.Attribute) bool {
			return a.Key == "color" || a.Key == "face" || a.Key == "size"
		})
	}
	return false
}

// insertForeign inserts an SVG or MathML element, and gives its names the case and namespaces that they have in XML.
func (b *builder) insertForeign(t *token, namespace string) {
	if adjusted, ok := svgElements[t.data]; ok && namespace == svg {
		t.data, t.tag = adjusted, atom.Lookup([]byte(adjusted))
	}
	for i := range t.attributes {
		a := &t.attributes[i]
		switch a.Key {
		case "xlink:actuate", "xlink:arcrole", "xlink:href", "xlink:role", "xlink:show", "xlink:title", "xlink:type",
			"xml:lang", "xml:space", "xmlns:xlink":
			a.Namespace, a.Key, _ = strings.Cut(a.Key, ":")
		case "definitionurl":
			if namespace == mathML {
				a.Key = "definitionURL"
			}
		default:
			if adjusted, ok := svgAttributes[a.Key]; ok && namespace == svg {
				a.Key = adjusted
			}
		}
	}
	n := b.insertVoid(t)
	if n.Namespace = namespace; !t.selfClosing {
		b.open.push(n)
	}
	t.selfClosing = false // the flag is acknowledged
}

func byLowerCase(names string) map[string]string {
	table := map[string]string{}
	for name := range strings.FieldsSeq(names) {
		table[strings.ToLower(name)] = name
	}
	return table
}

var svgElements = byLowerCase(`altGlyph altGlyphDef altGlyphItem animateColor animateMotion animateTransform clipPath feBlend
	feColorMatrix feComponentTransfer feComposite feConvolveMatrix feDiffuseLighting feDisplacementMap feDistantLight
	feDropShadow feFlood feFuncA feFuncB feFuncG feFuncR feGaussianBlur feImage feMerge feMergeNode feMorphology feOffset
	fePointLight feSpecularLighting feSpotLight feTile feTurbulence foreignObject glyphRef linearGradient radialGradient
	textPath`)

var svgAttributes = byLowerCase(`attributeName attributeType baseFrequency baseProfile calcMode clipPathUnits diffuseConstant
	edgeMode filterUnits glyphRef gradientTransform gradientUnits kernelMatrix kernelUnitLength keyPoints keySplines keyTimes
	lengthAdjust limitingConeAngle markerHeight markerUnits markerWidth maskContentUnits maskUnits numOctaves pathLength
	patternContentUnits patternTransform patternUnits pointsAtX pointsAtY pointsAtZ preserveAlpha preserveAspectRatio
	primitiveUnits refX refY repeatCount repeatDur requiredExtensions requiredFeatures specularConstant specularExponent
	spreadMethod startOffset stdDeviation stitchTiles surfaceScale systemLanguage tableValues targetX targetY textLength
	viewBox viewTarget xChannelSelector yChannelSelector zoomAndPan`)
