package generator

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// mystFence matches a line that opens or closes a block. If it opens a directive, the groups after the fence are its name and its
// argument.
var mystFence = regexp.MustCompile("^([ \\t]*)(`{3,}|~{3,}|:{3,})[ \\t]*(?:\\{([\\w:-]+)\\})?[ \\t]*(.*?)\\s*$")

// codeDirectives are those whose content is not Markdown.
var codeDirectives = []string{
	"code", "code-block", "code-cell", "sourcecode", "literalinclude", "include", "math", "mermaid", "graphviz",
	"toctree", "eval-rst", "doctest", "testcode", "testoutput", "testsetup", "productionlist",
}

// generatingDirective matches the directives that may make anchors.
var generatingDirective = regexp.MustCompile("(?:```|:::) *\\{(?:eval-rst|auto\\w+|\\w+:\\w+|glossary|option|confval|envvar|function|class)")

// mystBlock is a fenced block: a directive if it has a name, and otherwise code.
type mystBlock struct {
	name, argument string
	indent         string
	first, last    int // the indexes of the lines with its fences
}

// mystBlocks returns the blocks that are not within code, in the order in which they begin.
func mystBlocks(lines []string) (all []*mystBlock) {
	var open []*mystBlock
	var fences []string
	for i, line := range lines {
		match, top := mystFence.FindStringSubmatch(line), len(open)-1
		switch {
		case match == nil:
		case top >= 0 && strings.HasPrefix(match[2], fences[top]) && match[3]+match[4] == "":
			open[top].last, open, fences = i, open[:top], fences[:top]
		case top < 0 || !open[top].isCode():
			if match[2][0] == ':' { // such a block is a <div> unless it names a directive
				match[3] = cmp.Or(match[3], "div")
			}
			all = append(all, &mystBlock{match[3], match[4], match[1], i, len(lines) - 1})
			open, fences = append(open, all[len(all)-1]), append(fences, match[2])
		}
	}
	return all
}

func (b *mystBlock) isCode() bool { return b.name == "" || slices.Contains(codeDirectives, b.name) }

func mystIncludes(text string, pathsOf func(ref string) []string) (all []include) {
	lines, offsets := slices.Collect(strings.Lines(text)), []int{0}
	for i, line := range lines {
		offsets = append(offsets, offsets[i]+len(line))
	}
	for _, b := range mystBlocks(lines) {
		if b.name == "include" || b.name == "literalinclude" {
			options, _ := readOptions(lines[b.first+1:], 0)
			inc := includeWith(options, b.name != "include")
			inc.start, inc.end = offsets[b.first]+len(b.indent), offsets[b.last+1]
			inc.ref, inc.paths = b.argument, pathsOf(b.argument)
			all = append(all, inc)
		}
	}
	return all
}

var mystRole = regexp.MustCompile("`[^`\n]*`|\\{([\\w:.+-]+)\\}`(?:[^`<\n]*<([^`>\n]+)>|([^`\n]+))`")

// scanMyST takes the fences off the directives that have Markdown in them, and reads the arguments of those that name a file.
func scanMyST(p *Page) error {
	lines := slices.Collect(strings.Lines(p.text))
	var found markup.Document
	for _, b := range mystBlocks(lines) {
		options, _ := readOptions(lines[b.first+1:], 0)
		if name := cmp.Or(options["name"], options["label"]); name != "" && b.name != "" {
			found.IDs = append(found.IDs, name)
		}
		switch {
		case b.name == "eval-rst":
			body := strings.Join(lines[b.first+1:max(b.last, b.first+1)], "")
			rst, err := markup.Scan(p.ctx, markup.RST, strings.Repeat("\n", b.first+1)+body) // the padding keeps the line numbers
			if err != nil {
				return err
			}
			found.Links = append(found.Links, rst.Links...)
			found.Roles = append(found.Roles, rst.Roles...)
			found.IDs = append(found.IDs, rst.IDs...)
		case b.isCode():
		case (b.name == "image" || b.name == "figure") && !strings.HasSuffix(b.argument, ".*"):
			lines[b.first], lines[b.last] = b.indent+"![]("+markup.Mask(b.argument)+")\n", "\n"
		default:
			lines[b.first], lines[b.last] = b.indent+b.argument+"\n", "\n"
		}
	}
	var fences markup.Fences
	for i, line := range lines {
		if fences.InCode(line) || strings.Contains(line, "``") {
			continue
		}
		if strings.HasPrefix(line, "%") { // a comment
			lines[i] = "\n"
			continue
		}
		for _, match := range mystRole.FindAllStringSubmatch(line, -1) {
			if link := (markup.Link{Ref: match[2] + match[3], Line: i + 1}); match[1] == "download" {
				link.Syntax = markup.Asset
				found.Links = append(found.Links, link)
			} else if match[1] != "" {
				found.Roles = append(found.Roles, markup.Role{Name: match[1], Link: link})
			}
		}
	}
	if err := p.scanAs(strings.Join(lines, "")); err != nil {
		return err
	}
	d := p.Document
	d.Links, d.Roles, d.IDs = append(d.Links, found.Links...), found.Roles, append(d.IDs, found.IDs...)
	p.addHeadings("-", markup.GitHubSlug)
	return nil
}

var labelLine = regexp.MustCompile("(?m)^[ \\t]*(?:\\(([^()\\n]+)\\)=|\\.\\. _`?([^`\\n]+?)`?:|:(?:name|label): +(\\S+)|\\{#([^\\s}]+).*\\})[ \\t]*$")

// findLabels returns the page of each label, since MyST can link to a label in any page.
func (x *sphinx) findLabels() map[string]string {
	labels := map[string]string{}
	for _, file := range x.routes() {
		for _, match := range labelLine.FindAllStringSubmatch(string(readCode(file)), -1) {
			labels[strings.ToLower(strings.Join(match[1:], ""))] = file
		}
	}
	return labels
}

// resolveSpecial is for MyST's #label, which may be in another page.
func (x *sphinx) resolveSpecial(p *Page, link Link) (Target, string, bool) {
	if p.format != markup.Markdown || link.Syntax != markup.Native {
		return Target{}, "", false
	}
	for _, scheme := range []string{"project:", "path:"} {
		if rest, ok := strings.CutPrefix(link.Ref, scheme); ok {
			link.Ref = rest
			return p.Resolve(link)
		}
	}
	name, isLabel := strings.CutPrefix(link.Ref, "#")
	if name = weburl.Unescape(name); !isLabel || name == "" || p.HasAnchor(name) {
		return Target{}, "", false
	}
	t := x.resolveReference("", name)
	return t, "", t.Broken == ""
}

// resolveReference finds what a link of MyST names: a file, a page without its extension, a label, or an object of a domain.
func (x *sphinx) resolveReference(file, ref string) Target {
	if page := firstFile(file, file+".md", file+".rst", file+".ipynb"); page != "" && file != "" {
		return Target{Path: page}
	}
	if page := x.labels()[strings.ToLower(ref)]; page != "" {
		return Target{Path: page}
	}
	looksLikeCode := strings.ContainsAny(ref, "._") || ref != strings.ToLower(ref)
	looksLikeFile := strings.Contains(ref, "/") || markup.ByName(ref) != ""
	mayBeObject := looksLikeCode && !looksLikeFile && x.mentionsExtension("autodoc", "autoapi", "intersphinx")
	mayBeSection := path.Ext(ref) == "" && x.mentionsExtension("autosectionlabel")
	return noFile(file).orBuilt(mayBeObject || mayBeSection)
}
