package generator

import (
	"cmp"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Target is where a link leads. The zero value is a page that the generator always makes, whose anchors are not known.
type Target struct {
	// Path is a file that is there.
	Path string
	// URL is set if the link leaves the site. Unknown then says why it cannot be checked offline.
	URL string
	// Broken says why the link does not work, and Unknown why only a build can tell.
	Broken, Unknown string
}

func noFile(path string) Target { return Target{Broken: "there is no file " + path} }

// fileTarget is the first of the paths that is a file.
func fileTarget(paths ...string) Target {
	if found := firstFile(paths...); found != "" {
		return Target{Path: found}
	}
	return noFile(paths[0])
}

// orBuilt makes a broken target unknown if the build may make it.
func (t Target) orBuilt(may bool) Target {
	if t.Broken != "" && may {
		return Target{Unknown: "it is not among the sources, but the build may make it"}
	}
	return t
}

// builtSite is what a build would publish. A route is a path in it, from the site's own root, such as /guide/install/.
type builtSite struct {
	// origin and basePath are where the site is published. Both are empty if that is not known.
	origin, basePath string
	// routes gives the source of each page by routeKey, or "" for a page with no source, such as a redirect.
	routes   func() map[string]string
	routesOf func(path string) []string
	// statics are the folders whose files are published unchanged.
	statics []mount
}

// mount is a folder, and the route at which it is published.
type mount struct{ route, folder string }

func (b *builtSite) setAddress(address string) {
	if u, err := url.Parse(address); err == nil && address != "" {
		if b.basePath = strings.TrimSuffix(path.Join("/", u.Path), "/") + "/"; u.Host != "" {
			b.origin = u.Scheme + "://" + u.Host
		}
	}
}

// routeKey is the same for each way to write a route: /guide, /guide/ and /guide/index.html.
func routeKey(route string) string {
	return strings.Trim(strings.TrimSuffix(path.Join("/", route), "/index.html"), "/")
}

// setRoutes has routesOf called for each of the site's pages, when the first route is looked up. The other routes are those
// that have no source.
func (s *Site) setRoutes(routesOf func(path string) []string, others ...string) {
	s.routesOf = routesOf
	s.routes = sync.OnceValue(func() map[string]string {
		routes := map[string]string{}
		for _, route := range others {
			routes[routeKey(route)] = ""
		}
		for _, root := range s.roots {
			eachFile(root, func(path string) {
				if !s.IsPage(path) {
					return
				}
				for _, route := range routesOf(path) {
					routes[routeKey(route)] = cmp.Or(routes[routeKey(route)], path)
				}
			})
		}
		return routes
	})
}

// eachFile skips what cannot be read, and the folders that never have sources.
func eachFile(root string, visit func(path string)) {
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case !entry.IsDir():
			visit(filepath.Join(root, name))
		case entry.Name()[0] == '.' || entry.Name() == "node_modules":
			return fs.SkipDir
		}
		return nil
	})
}

// routeFrom returns the route that a browser would ask for, given the route of the page that has the link. If that is outside the
// site, it returns a target instead.
func (b *builtSite) routeFrom(page, ref string) (route string, outside Target) {
	const unknownBase = "/\x00/\x00/\x00/\x00/" // which no link can name
	base := cmp.Or(b.basePath, unknownBase)
	whole := path.Join(path.Dir(base+strings.TrimPrefix(page, "/")+"x"), ref)
	if path.IsAbs(ref) {
		whole, base = path.Clean(ref), cmp.Or(b.basePath, "/")
	}
	if route, ok := strings.CutPrefix(strings.TrimSuffix(whole, "/")+"/", base); ok {
		return path.Clean("/" + route), Target{}
	}
	outside.Unknown = "it leads out of the site"
	if b.origin != "" {
		if strings.HasSuffix(ref, "/") && whole != "/" {
			whole += "/"
		}
		outside.URL = b.origin + (&url.URL{Path: whole}).EscapedPath()
	}
	return "", outside
}

// at returns what is published at a route.
func (b *builtSite) at(route string) Target {
	if source, ok := b.routes()[routeKey(route)]; ok {
		return Target{Path: source}
	}
	for _, m := range b.statics {
		if rest, ok := strings.CutPrefix(route+"/", m.route); ok {
			name := filepath.Join(m.folder, filepath.FromSlash(rest))
			if file := firstFile(name, filepath.Join(name, "index.html")); file != "" && !isMarkdown(file) {
				return Target{Path: file}
			}
		}
	}
	return Target{Broken: "the built site has nothing at " + route}
}

// follow resolves a link as a browser would on the built page. MayBuild reports whether the build may make a route that is
// missing.
func (b *builtSite) follow(page, ref string, mayBuild func(route string) bool) Target {
	route, outside := b.routeFrom(page, ref)
	if route == "" {
		return outside
	}
	t := b.at(route)
	if t.Broken != "" && path.IsAbs(ref) && b.basePath == "" {
		return Target{Unknown: "it starts at the host's root, and the config does not say where the site is published"}
	}
	return t.orBuilt(t.Broken != "" && mayBuild(route))
}

// isUnder reports whether a route is at or below any of the prefixes.
func isUnder(route string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		return strings.HasPrefix(route+"/", path.Join("/", prefix)+"/")
	})
}
