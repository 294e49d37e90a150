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
	path, folder string     // a file's, and that of the input which led to it; both absolute
	url          weburl.URL // a page's
	private      bool       // a page's address is
	*document

	occurrences []occurrence
}

// occurrence is a link that has its verdict, or waits for a host's answer.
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
	dir        string       // from which they then start
	resolved   map[string]target
	ownAnchors anchors // of a source that is no file
}

// target is where a link leads: to a URL, to a file, or nowhere that can be checked.
type target struct {
	url      weburl.URL
	path     string
	isFolder bool // its link ends in a slash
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

// root is the folder that --base-url stands for.
func (r *resolver) root() string { return cmp.Or(r.options.rootDir, r.source.folder) }

var (
	schemePrefix   = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:`)
	misspeltScheme = regexp.MustCompile(`^(?:h+t+p+s*|ttps?|htt+s|https?https?):$`)
	lineBreaks     = strings.NewReplacer("\t", "", "\n", "", "\r", "") // which a browser takes out of a link
)

func (r *resolver) resolveRef(ref string) target {
	t, ok := r.resolved[ref]
	if !ok {
		t = r.resolveUncached(ref)
		r.resolved[ref] = t
	}
	return t
}

// resolveUncached takes a link with no fragment.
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

// rootTarget keeps a link from climbing out of the site, as a server would.
func (r *resolver) rootTarget(ref string) target {
	t := fileTarget(r.root(), path.Clean("/"+ref))
	t.isFolder = strings.HasSuffix(ref, "/")
	return t
}

// urlTarget turns a URL under --base-url back into its file, if the files are what is to be checked.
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
		Result: Result{Source: r.source.name, Line: link.Line, URL: secret.MaskURL(written), Verdict: t.verdict}, fragment: fragment,
	}
	occ.Target = string(t.url)
	if t.path != "" {
		occ.Target = "file://" + filepath.ToSlash(t.path)
	}
	anchor := r.options.anchorToFind(occ.Target, fragment)
	if t.path != "" && strings.HasSuffix(ref, "?plain=1") { // GitHub then shows the source, by lines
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
