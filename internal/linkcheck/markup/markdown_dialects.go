package markup

import (
	"regexp"
	"strings"
)

// This file turns what site generators have added to Markdown into what the parser knows. No line moves.

// indentedBlock matches the first line of one of MkDocs's notes or tabs, or of a definition. What follows it is indented, and
// would be read as code.
var indentedBlock = regexp.MustCompile(`^( *)(?:(?:!!!|\?\?\?\+?) +(.*?)|===[+!]* +"(.*)"|: {1,3}(\S.*?))\s*$`)

// tabMark starts a line that has the title of a tab.
const tabMark = "\uF8EF"

// unindentBlocks leaves each block's title as a line of text.
func unindentBlocks(source string) string {
	const step = 4
	var out strings.Builder
	var open []int // the indentation of the body of each block that is open
	var fences Fences
	for line := range strings.Lines(source) {
		text := strings.TrimLeft(line, " \t")
		indent := len(line) - len(text) + (step-1)*strings.Count(line[:len(line)-len(text)], "\t")
		if strings.TrimSpace(text) == "" {
			out.WriteString(line)
			continue
		}
		for len(open) > 0 && indent < open[len(open)-1] {
			open = open[:len(open)-1]
		}
		if len(open) > 0 {
			line = strings.Repeat(" ", indent-step*len(open)) + text
		}
		if wasInCode := fences.open != ""; (!fences.InCode(line) || !wasInCode) && strings.ContainsAny(text[:1], "!?=:") {
			if match := indentedBlock.FindStringSubmatch(line); match != nil {
				if match[3] != "" {
					match[3] = "# " + tabMark + match[3]
				}
				line, open = match[1]+match[2]+match[3]+match[4]+"\n", append(open, indent+step)
			}
		}
		out.WriteString(line)
	}
	return out.String()
}

var (
	// markdownInHTML matches a tag whose content is Markdown, as in <figure markdown>.
	markdownInHTML = regexp.MustCompile(`(?m)^( *)(<\w+(?: [^<>\n]*)? markdown(?:=["']?(?:1|block|span)["']?)?(?: [^<>\n]*)?>)`)
	// templatedLink matches the destination of a link or of a reference, if it has a template in it.
	templatedLink = regexp.MustCompile(`(?m)(\]\([ \t]*|^ *\[[^\]^\n][^\]\n]*\]:[ \t]*|https?://)` + templated)
	templated     = `((?:[^\s(){}<>]*(?:\{\{[^\n]{0,300}?\}\}|\{%[^\n]{0,300}?%\}))+)`
	// hiddenInMDX matches comments and imports.
	// As one pattern, a comment that is never closed would be scanned again for each match of another kind.
	hiddenInMDX = []*regexp.Regexp{htmlComment, mdxComment, mdxImport}
	mdxComment  = regexp.MustCompile(`\{/\*[^#]*?\*/\}`)
	mdxImport   = regexp.MustCompile(`(?m)^import\s[^\n]*["'];?[ \t]*$`)
	htmlComment = regexp.MustCompile(`(?s)<!--.*?-->`)
	// jsxValue matches an attribute whose value is an expression, with braces up to three deep.
	jsxValue = regexp.MustCompile(`(\s[\w-]+=)(\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\})`)
	// tagEndAlone matches the end of a tag on a line of its own, which would start a quotation.
	tagEndAlone = regexp.MustCompile(`(?m)(=["'][^\n]*["'])\n>[ \t]*$`)
	allIndent   = regexp.MustCompile(`(?m)^[ \t]+`)
)

func simplifyMarkdown(source string, format Format) string {
	if format == MDX { // in which indented text is no code
		source = allIndent.ReplaceAllString(source, "")
		for _, hidden := range hiddenInMDX {
			source = ReplaceInProse(source, hidden, func(g []string) string { return OnlyLineBreaks(g[0]) })
		}
		source = ReplaceInProse(source, jsxValue, func(g []string) string { return g[1] + `"` + Mask(g[2]) + `"` })
		source = ReplaceInProse(source, tagEndAlone, func(g []string) string { return g[1] + ">\n" })
	}
	source = unindentBlocks(source)
	if strings.Contains(source, " markdown") { // with text before it, the tag starts no block of HTML
		source = ReplaceInProse(source, markdownInHTML, func(g []string) string { return g[1] + "." + g[2] })
	}
	if strings.Contains(source, "{{") || strings.Contains(source, "{%") {
		source = ReplaceInProse(source, templatedLink, func(g []string) string { return g[1] + Mask(g[2]) })
	}
	return source
}

var (
	// attributeList matches what gives an element an id or a class, as in {#name}, { id="name" }, {: .big } and {/* #name */}.
	attributeList = regexp.MustCompile(`\\?\{(?::|/\*)?[ \t]*((?:[#.]|[\w-]+=)[^{}\n]*)\}`)
	idAttribute   = regexp.MustCompile(`(?:^|\s)(?:#([^\s\\]+)|id=(?:"([^"]*)"|'([^']*)'|(\S+)))`)
	// label matches MyST's label for what follows it.
	label = regexp.MustCompile(`(?m)^[ \t>]*\(([^()\n]+)\)=[ \t]*$`)
)

// idIn returns the id in the text between the braces of an attribute list, or "".
func idIn(attributes string) string {
	if match := idAttribute.FindStringSubmatch(attributes); match != nil {
		return strings.Join(match[1:], "")
	}
	return ""
}

// writtenIDs returns the ids that Markdown has in the syntax of any generator.
func writtenIDs(source string) (ids []string) {
	if !strings.Contains(source, "{") && !strings.Contains(source, ")=") {
		return nil
	}
	prose := htmlComment.ReplaceAllString(Prose(source), "")
	for _, match := range attributeList.FindAllStringSubmatchIndex(prose, -1) {
		if id := idIn(prose[match[2]:match[3]]); id != "" && !strings.HasSuffix(prose[:match[0]], "{") {
			ids = append(ids, strings.Clone(id))
		}
	}
	for _, match := range label.FindAllStringSubmatch(prose, -1) {
		ids = append(ids, strings.Clone(match[1]))
	}
	return ids
}

// cutAttributes splits a heading into its title and the text between the braces of the attribute list at its end.
func cutAttributes(heading string) (title, attributes string) {
	heading = strings.TrimSpace(heading)
	if all := attributeList.FindAllStringSubmatchIndex(heading, -1); len(all) > 0 && all[len(all)-1][1] == len(heading) {
		last := all[len(all)-1]
		return strings.TrimSpace(heading[:last[0]]), heading[last[2]:last[3]]
	}
	return heading, ""
}
