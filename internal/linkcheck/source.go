package linkcheck

import (
	"cmp"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"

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

	occurrences []occurrence
}

// occurrence is one link in one source. Either its verdict is already set, or url is set and the verdict depends on a request.
type occurrence struct {
	Result
	url              weburl.URL
	fragment, anchor string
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
	verdict  Verdict
}

func (c *checker) newResolver(s *source) *resolver {
	r := &resolver{options: c.options, checker: c, source: s, resolved: map[string]target{}, dir: s.folder}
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
	case isLocal && (strings.Contains(ref, "{{") || strings.Contains(ref, "{%") || strings.HasPrefix(ref, "{")):
		return target{verdict: Verdict{Status: Ignored, Info: "a template has yet to fill it in"}}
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
	written := link.Ref
	if strings.ContainsAny(written, "\t\n\r") {
		written = lineBreaks.Replace(written)
	}
	ref, fragment, hasFragment := strings.Cut(written, "#")
	t := r.resolveRef(ref)
	occ := occurrence{
		Result:   Result{Source: r.source.name, Line: link.Line, URL: secret.MaskURL(written), Verdict: t.verdict},
		fragment: fragment,
	}
	occ.Target = string(t.url)
	if t.path != "" {
		occ.Target = "file://" + filepath.ToSlash(t.path)
	}
	anchor := r.options.anchorToFind(occ.Target, fragment)
	if t.path != "" && strings.HasSuffix(ref, "?plain=1") { // GitHub shows the raw text, where anchors are line numbers
		anchor = ""
	}
	if occ.Target == "" {
		occ.Target = occ.URL
	} else if hasFragment {
		occ.Target += "#" + fragment
	}
	if r.source.url != "" {
		occ.URL = occ.Target
	}
	switch sameDocument := ref == "" && r.source.Base == ""; {
	case r.options.ignore.match(occ.Target) || r.options.ignore.match(written):
		occ.Verdict = Verdict{Status: Ignored, Info: "it matches an ignore pattern"}
	case t.verdict.Status != "":
	case sameDocument && r.source.path != "":
		occ.Verdict = checkAnchor(r.checker.files.get(r.source.path), anchor)
	case sameDocument && r.source.url == "":
		occ.Verdict = Verdict{Status: Working}
		if r.ownAnchors.lacks(anchor) {
			occ.Verdict = missingAnchor(anchor, 0)
		}
	case t.path != "":
		occ.Verdict = r.checker.checkFile(r.source, t.path, t.isFolder, anchor)
	case r.options.offline:
		occ.Verdict = Verdict{Status: Ignored, Info: "--offline"}
	default:
		occ.url, occ.anchor = t.url, anchor
	}
	return occ
}
