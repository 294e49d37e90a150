package weburl

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Scope says which URLs a crawl may fetch. Its methods do not change it, so it
// can be shared.
type Scope struct {
	Hosts   []HostGlob // if empty, the hosts of the seeds
	Paths   []string   // prefixes
	Exclude []string   // URL globs
	// Folders limits the scope on each seed's host to the seed's folder.
	Folders bool
	// SameHostLinks allows any link to the host of the page that it is on. It is for crawls with too many seeds to list.
	SameHostLinks bool

	seedFolders map[string][]string // for the authority of each seed, the folders that are in scope
}

// With returns a copy of s that also has the given seeds. The seeds decide what is in scope when Hosts is empty.
func (s Scope) With(seeds ...URL) *Scope {
	seedFolders := make(map[string][]string, len(s.seedFolders)+len(seeds))
	for authority, folders := range s.seedFolders {
		seedFolders[authority] = slices.Clip(folders)
	}
	for _, u := range seeds {
		folder := "/"
		if s.Folders {
			folder = folderOf(u.Path())
		}
		if folders := seedFolders[u.Authority()]; !hasPrefixIn(folder, folders) {
			seedFolders[u.Authority()] = append(folders, folder)
		}
	}
	s.seedFolders = seedFolders
	return &s
}

// Folder returns the URL of the folder that contains u or, if u looks like a folder, of u itself.
func (u URL) Folder() URL { return URL(u.Origin() + folderOf(u.Path())) }

// folderOf returns /docs/ for both /docs and /docs/index.html: the last segment counts as a file only if it has an
// extension. An extension cannot start with a digit, so /3.11 is a folder.
func folderOf(p string) string {
	dir, last := path.Split(p)
	if ext := path.Ext(last); last == "" || len(ext) > 1 && (ext[1] < '0' || ext[1] > '9') {
		return dir
	}
	return p + "/"
}

func hasPrefixIn(s string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s, EscapeBytes(p)) })
}

// Allows reports whether u is in scope.
func (s *Scope) Allows(u URL) bool { return s.AllowsFrom("", u) }

// AllowsFrom reports whether u is in scope as a link on page, which is assumed to be in scope itself.
func (s *Scope) AllowsFrom(page, u URL) bool {
	seedsAllow := len(s.Hosts) > 0 || // then the seeds do not matter, and AllowsFile checks the host
		s.SameHostLinks && page != "" && page.Authority() == u.Authority() ||
		hasPrefixIn(u.Path()+"/", s.seedFolders[u.Authority()])
	return seedsAllow && (len(s.Paths) == 0 || hasPrefixIn(u.Path(), s.Paths)) && s.AllowsFile(u)
}

// Explain says which part of the scope keeps a link to u out, or returns "" if none does.
func (s *Scope) Explain(u URL) string {
	switch i := slices.IndexFunc(s.Exclude, func(glob string) bool { return MatchURL(glob, u) }); {
	case s.AllowsFrom(u, u):
		return ""
	case i >= 0:
		return "it matches " + s.Exclude[i] + " in the scope's exclude"
	case len(s.Paths) > 0 && !hasPrefixIn(u.Path(), s.Paths):
		return "its path is under none of the scope's paths: " + strings.Join(s.Paths, ", ")
	case s.AllowsHost(u):
		return "it is outside the start URL's folder; the scope is " + s.String()
	}
	return "its host is out of scope, which is " + s.String()
}

// AllowsHost reports whether any part of u's host is in scope.
func (s *Scope) AllowsHost(u URL) bool {
	return s.seedFolders[u.Authority()] != nil || slices.ContainsFunc(s.Hosts, func(g HostGlob) bool { return g.Match(u.Host()) })
}

// AllowsFile reports whether u may be downloaded. Files are often on other hosts and paths than the pages that link to
// them, so only Hosts and Exclude apply.
func (s *Scope) AllowsFile(u URL) bool {
	return (len(s.Hosts) == 0 || slices.ContainsFunc(s.Hosts, func(g HostGlob) bool { return g.Match(u.Host()) })) &&
		!slices.ContainsFunc(s.Exclude, func(glob string) bool { return MatchURL(glob, u) })
}

func (s *Scope) String() string {
	var parts []string
	for _, g := range s.Hosts {
		parts = append(parts, string(g))
	}
	if len(parts) == 0 {
		for authority, folders := range s.seedFolders {
			for _, folder := range folders {
				parts = append(parts, authority+folder)
			}
		}
		slices.Sort(parts)
	}
	const maxListed = 8
	if len(parts) > maxListed {
		parts = append(parts[:maxListed], fmt.Sprintf("%d more", len(parts)-maxListed))
	}
	if s.SameHostLinks && len(s.Hosts) == 0 {
		parts = append(parts, "the host of each seed")
	}
	text := strings.Join(parts, ", ")
	if len(s.Paths) > 0 {
		text += "; under " + strings.Join(s.Paths, ", ")
	}
	if len(s.Exclude) > 0 {
		text += "; except " + strings.Join(s.Exclude, ", ")
	}
	return text
}
