package linkcheck

import (
	"cmp"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/dogged-crawler/dogged/internal/linkcheck/generator"
	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
	"github.com/dogged-crawler/dogged/internal/text/secret"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// source is a document whose links are checked: a file, standard input, or a page.
type source struct {
	name         string
	path, folder string     // absolute paths of the file and of its input's folder; path is empty for stdin and pages
	url          weburl.URL // set only for a page
	private      bool       // the page came from a private address
	*document

	site      *generator.Site // nil unless it is a generator's page or template
	page      *generator.Page // if set, its links take the place of the document's
	isPartial bool            // it belongs to a site, and has no page of its own
	options   *Options        // the check's options with those of its site, or nil if it has no site

	occurrences []occurrence
}

// occurrence is one link in one source. Either its verdict is already set, or url is set and the verdict depends on a request.
type occurrence struct {
	Result
	url              weburl.URL
	fragment, anchor string
	from             *source
	file             string // where it is written: the source's own file, or one that the source includes
	isRemapped       bool
}

// resolver finds where the links of one source lead.
type resolver struct {
	options    *Options
	checker    *checker
	source     *source
	base       *weburl.Base // nil if relative links lead to files
	dir        string       // the folder that relative links to files start from
	resolved   map[string]target
	ownAnchors anchors // set only for a source that is not a file
}

// target is where a link leads: a URL or a file. If the link cannot be checked, verdict says why.
type target struct {
	url      weburl.URL
	path     string
	isFolder bool // the link ends in a slash
	isSelf   bool // the link is only a fragment
	verdict  Verdict
}

func (c *checker) newResolver(s *source) *resolver {
	r := &resolver{options: cmp.Or(s.options, c.options), checker: c, source: s, resolved: map[string]target{}, dir: s.folder}
	page := s.url
	if s.path != "" {
		r.dir = filepath.Dir(s.path)
	}
	if page == "" && c.options.baseURL != "" {
		if inside, ok := relativePath(r.root(), cmp.Or(s.path, r.root())); ok {
			page = c.options.baseURL + weburl.URL(escapePath(strings.TrimSuffix(inside, ".")))
		}
	}
	switch absolute, _, err := weburl.Parse(s.Base); {
	case page != "" || err == nil:
		r.base = new(weburl.NewBase(cmp.Or(page, absolute), s.Base, nil))
	case s.Base != "":
		if t := r.resolveRef(s.Base); t.path != "" && t.isFolder {
			r.dir = t.path
		} else if t.path != "" {
			r.dir = filepath.Dir(t.path)
		}
	}
	if s.path == "" {
		r.ownAnchors = anchorsOf(s.Document)
	}
	return r
}

func escapePath(path string) string { return (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() }

// root returns the local folder that is published at --base-url.
func (r *resolver) root() string { return cmp.Or(r.options.rootDir, r.source.folder) }

var (
	schemePrefix   = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:`)
	misspeltScheme = regexp.MustCompile(`^(?:h+t+p+s*|ttps?|htt+s|https?https?):$`)
	lineBreaks     = strings.NewReplacer("\t", "", "\n", "", "\r", "") // browsers remove these from a link
)

func (r *resolver) resolveRef(ref string) target {
	t, ok := r.resolved[ref]
	if !ok {
		t = r.resolveUncached(ref)
		r.resolved[ref] = t
	}
	return t
}

// resolveUncached finds the target of ref, which must have no fragment.
func (r *resolver) resolveUncached(ref string) target {
	isLocal := r.source.url == ""
	switch name := strings.ToLower(schemePrefix.FindString(ref)); {
	case isLocal && isTemplated(ref):
		return target{verdict: needsBuild("a template fills it in")}
	case name == "" && !strings.HasPrefix(ref, "//") && r.source.site != nil && r.source.page == nil:
		return target{verdict: needsBuild("where a template's link leads depends on the page")}
	case name == "file:" && isLocal:
		parsed, err := url.Parse(ref)
		if err != nil || !path.IsAbs(parsed.Path) {
			return target{verdict: Verdict{Status: Broken, Info: "not a valid URL"}}
		}
		if filepath.VolumeName(parsed.Path[1:]) != "" {
			parsed.Path = parsed.Path[1:]
		}
		return fileTarget("", parsed.Path)
	case name != "http:" && name != "https:" && misspeltScheme.MatchString(name):
		return target{verdict: Verdict{Status: Broken, Info: "its scheme is misspelt"}}
	case name != "" && name != "http:" && name != "https:":
		return target{verdict: Verdict{Status: Ignored, Info: name + " links are not checked", Cause: NotWeb}}
	case r.base != nil:
		t := r.urlTarget(r.base.Resolve(ref))
		if t.url != "" && r.options.offline && r.source.Base == "" && name == "" && !strings.HasPrefix(ref, "//") {
			t.verdict = Verdict{Status: Unknown, Info: "it leads out of --base-url, to " + string(t.url)}
		}
		return t
	case name != "" || strings.HasPrefix(ref, "//"):
		u, _, err := weburl.Parse(cmp.Or(name, "https:") + ref[len(name):])
		return r.urlTarget(u, err)
	}
	ref, _, _ = strings.Cut(ref, "?")
	if r.source.Format == markup.HTML {
		ref = strings.ReplaceAll(ref, `\`, "/")
	}
	switch ref = weburl.Unescape(ref); {
	case ref == "" && r.source.Base == "" && r.source.path != "":
		return target{path: r.source.path}
	case !strings.HasPrefix(ref, "/"):
		return fileTarget(r.dir, ref)
	case r.options.rootDir == "":
		return target{verdict: Verdict{Status: Unknown, Info: "it starts at the site's root; pass --root-dir or --base-url"}}
	}
	return r.rootTarget(ref)
}

func fileTarget(folder, ref string) target {
	return target{path: filepath.Join(folder, filepath.FromSlash(ref)), isFolder: strings.HasSuffix(ref, "/")}
}

// rootTarget resolves ref from the site's root folder. As on a web server, ".." cannot lead above the root.
func (r *resolver) rootTarget(ref string) target {
	t := fileTarget(r.root(), path.Clean("/"+ref))
	t.isFolder = strings.HasSuffix(ref, "/")
	return t
}

// urlTarget returns the target for a parsed URL. In a local source, a URL under --base-url is mapped back to its file if the
// user gave --root-dir or --offline.
func (r *resolver) urlTarget(u weburl.URL, err error) target {
	if err != nil {
		return target{verdict: Verdict{Status: Broken, Info: "not a valid URL"}}
	}
	if r.source.url == "" && r.options.baseURL != "" && (r.options.rootDir != "" || r.options.offline) {
		whole := u.Origin() + u.Path()
		if strings.HasPrefix(whole+"/", string(r.options.baseURL)) {
			return r.rootTarget(weburl.Unescape(whole[len(r.options.baseURL)-1:]))
		}
	}
	return target{url: u}
}

func (r *resolver) resolveLink(link markup.Link) occurrence {
	if strings.ContainsAny(link.Ref, "\t\n\r") {
		link.Ref = lineBreaks.Replace(link.Ref)
	}
	t, fragment := r.resolveWhole(link.Ref)
	return r.judge(link, t, fragment)
}

func (r *resolver) resolveWhole(written string) (_ target, fragment string) {
	ref, fragment, _ := strings.Cut(written, "#")
	t := r.resolveRef(ref)
	t.isSelf = ref == "" && r.source.Base == ""
	return t, fragment
}

// address is the target as a URL, or "" if it has none.
func (t target) address() string {
	if t.path != "" {
		return "file://" + filepath.ToSlash(t.path)
	}
	return string(t.url)
}

// judge gives a link its verdict, unless that takes a request.
func (r *resolver) judge(link markup.Link, t target, fragment string) occurrence {
	written := link.Ref
	occ := occurrence{
		Result: Result{Source: r.source.name, Line: link.Line, URL: secret.MaskURL(written)}, from: r.source, file: r.source.path,
	}
	setTarget := func(written string) {
		if occ.Target = t.address(); occ.Target == "" {
			occ.Target = secret.MaskURL(written)
		} else if fragment != "" || strings.Contains(written, "#") {
			occ.Target += "#" + fragment
		}
	}
	if setTarget(written); r.source.url != "" {
		occ.URL = occ.Target
	}
	if remapped, ok := r.options.remap(occ.Target, written); ok {
		t, fragment = r.resolveWhole(remapped)
		setTarget(remapped)
		occ.isRemapped = true
	}
	anchor := r.options.anchorToFind(t.address(), fragment)
	if ref, _, _ := strings.Cut(written, "#"); t.path != "" && strings.HasSuffix(ref, "?plain=1") {
		anchor = "" // GitHub shows the raw text, where anchors are line numbers
	}
	switch {
	case link.Ignored:
		occ.Verdict = Verdict{Status: Ignored, Info: "a comment says so"}
	case r.options.ignores(occ.Target, written):
		occ.Verdict = Verdict{Status: Ignored, Info: "it matches an ignore pattern"}
	case r.options.leavesOut(occ.Target, written):
		occ.Verdict = Verdict{Status: Ignored, Info: "it matches no include pattern"}
	case t.verdict.Status != "":
		occ.Verdict = t.verdict
	case t.isSelf && r.source.path != "":
		occ.Verdict = checkAnchor(r.source, r.checker.files.get(r.source.path), anchor)
	case t.isSelf && r.source.url == "":
		occ.Verdict = Verdict{Status: Working}
		if r.ownAnchors.lacks(anchor) {
			occ.Verdict = missingAnchor(anchor, 0)
		}
	case t.path != "":
		occ.Verdict = r.checker.checkFile(r.source, t.path, t.isFolder, anchor)
	case r.options.offline:
		occ.Verdict = Verdict{Status: Ignored, Info: "--offline"}
	default:
		occ.url, occ.anchor, occ.fragment = t.url, anchor, fragment
	}
	if occ.Status == Working && isTemplated(fragment) {
		occ.Verdict = needsBuild("a template fills in its anchor")
	}
	return occ
}
