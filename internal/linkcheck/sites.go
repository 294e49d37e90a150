package linkcheck

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/linkcheck/generator"
	"github.com/dogged-crawler/dogged/internal/linkcheck/markup"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/text/human"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// findSites tells each source which generator's site it belongs to, and applies the settings in the sites' configs.
func (c *checker) findSites() {
	const maxNamed = 5
	finder := c.files.sites
	for _, s := range c.inputs.sources {
		if s.path != "" {
			finder.Assume(s.folder)
		}
	}
	bySite := map[*generator.Site]*Options{}
	c.inputs.sources = slices.DeleteFunc(c.inputs.sources, func(s *source) bool {
		if s.path == "" {
			return false
		}
		if s.site = finder.SiteOf(s.path); s.site == nil {
			return false
		}
		if bySite[s.site] == nil {
			var notes []string
			if bySite[s.site], notes = c.optionsFor(s.site); len(bySite) <= maxNamed {
				c.announce(s.site, notes)
			}
		}
		s.options, s.isPartial = bySite[s.site], s.site.IsPartial(s.path)
		return s.site.Excludes(s.path)
	})
	if len(bySite) > maxNamed {
		c.hooks.Notify(fmt.Sprintf("And those of %s more.", human.Plural(int64(len(bySite)-maxNamed), "site")))
	}
	for _, o := range bySite {
		if len(bySite) == 1 {
			c.options.Web = o.Web
		} else if !reflect.DeepEqual(o.Web, c.options.Web.Merge(options.Options{})) {
			c.hooks.Notify("There are several sites, so the timeouts, headers and the like in their configs have no effect.")
			break
		}
	}
	for _, err := range finder.Problems() {
		c.hooks.Notify(c.withShortPaths(err.Error()))
	}
}

func (c *checker) announce(site *generator.Site, notes []string) {
	if site.Config == "" {
		c.hooks.Notify("Following the default rules of " + site.Generator + ".")
		return
	}
	config := c.displayPath(site.Config)
	c.hooks.Notify(fmt.Sprintf("Following the rules of %s, from %s.", site.Generator, config))
	for _, note := range notes {
		c.hooks.Notify(config + ": " + note)
	}
}

// optionsFor returns the user's options on top of those in a site's config, and what there is to say about that config.
func (c *checker) optionsFor(site *generator.Site) (_ *Options, notes []string) {
	o, base := *c.options, &Options{}
	notes = slices.Clone(site.Notes)
	for _, s := range site.Settings {
		if err := base.set(s.Name, s.Value); err != nil {
			notes = append(notes, fmt.Sprintf("a value of %s has no effect here: %v", s.Origin, err))
		}
	}
	o.ignore, o.ignoreAnchors = slices.Concat(o.ignore, base.ignore), slices.Concat(o.ignoreAnchors, base.ignoreAnchors)
	o.ignoreAnchorsAt, o.noAnchors = slices.Concat(o.ignoreAnchorsAt, base.ignoreAnchorsAt), o.noAnchors || base.noAnchors
	o.accept, o.allowRedirects = slices.Concat(o.accept, base.accept), slices.Concat(o.allowRedirects, base.allowRedirects)
	o.Web = o.Web.Merge(base.Web)
	return &o, notes
}

// withShortPaths makes the absolute paths in a message relative to the working folder, if they are in it.
func (c *checker) withShortPaths(message string) string {
	return strings.ReplaceAll(" "+message, " "+c.inputs.workDir+string(filepath.Separator), " ")[1:]
}

// dropPartials removes the sources that have no page of their own, if a page includes them and so checks their links.
func (c *checker) dropPartials() {
	isIncluded := map[string]bool{}
	for _, s := range c.inputs.sources {
		if s.page != nil && !s.isPartial {
			for _, file := range s.page.Files {
				isIncluded[file] = true
			}
		}
	}
	c.inputs.sources = slices.DeleteFunc(c.inputs.sources, func(s *source) bool { return s.isPartial && isIncluded[s.path] })
}

// resolvePageLink is resolveLink by a generator's rules.
func (r *resolver) resolvePageLink(link generator.Link) (occ occurrence) {
	found, fragment, ok := r.source.page.Resolve(link)
	hasOwnRoot := r.options.rootDir != "" || r.options.baseURL != ""
	if !ok || found.Path == "" && hasOwnRoot && strings.HasPrefix(link.Ref, "/") && link.Known == nil {
		occ = r.resolveLink(link.Link)
	} else {
		occ = r.judge(link.Link, r.siteTarget(found), fragment)
	}
	if occ.Status == Broken && r.source.isPartial && link.Known == nil && !strings.Contains(link.Ref, ":") {
		occ.Verdict = needsBuild(occ.Info + ", but this file has no page of its own, and may be a part of another")
	}
	if occ.file = link.File; link.File != r.source.path {
		occ.Source = cmp.Or(r.checker.inputs.names[link.File], r.checker.displayPath(link.File))
	}
	return occ
}

func (r *resolver) siteTarget(t generator.Target) target {
	switch {
	case t.Path != "":
		return target{path: t.Path}
	case t.Broken != "":
		return target{verdict: Verdict{Status: Broken, Info: r.checker.withShortPaths(t.Broken)}}
	case t.URL != "" && (!r.options.offline || t.Unknown == ""):
		u, _, err := weburl.Parse(t.URL)
		return r.urlTarget(u, err)
	case t.Unknown != "":
		return target{verdict: needsBuild(t.Unknown)}
	}
	return target{verdict: Verdict{Status: Working}}
}

func needsBuild(why string) Verdict {
	return Verdict{Status: Unknown, Info: why + "; check the built site"}
}

func isTemplated(text string) bool {
	return strings.Contains(text, "{{") || strings.Contains(text, "{%") || strings.HasPrefix(text, "{")
}

// checkPageAnchor is checkAnchor for a generator's page.
func checkPageAnchor(from *source, f *file, page *generator.Page, anchor string) Verdict {
	plain := weburl.Unescape(anchor)
	// A link from outside the site, as from a README, may well be followed on GitHub.
	isOnGitHub := func() bool {
		_, err := f.read()
		return from.site == nil && (!markup.ByName(f.path).HasAnchors() || err == nil && !f.anchors().lacks(anchor))
	}
	switch {
	case page.HasAnchor(anchor) || page.HasAnchor(plain) || isOnGitHub():
		return Verdict{Status: Working}
	case page.MayHaveAnchor(plain):
		return needsBuild(fmt.Sprintf("the anchor '%s' is not in the source, but the build may make it", plain))
	}
	return missingAnchor(anchor, 0)
}

// groupByFile sorts the results by source and line. If several pages include a file, each result in it is listed only once.
func groupByFile(all []occurrence) []occurrence {
	type finding struct {
		source, url string
		line        int
		Verdict
	}
	rank, firstFrom := map[string]int{}, map[finding]*source{}
	all = slices.DeleteFunc(all, func(occ occurrence) bool {
		rank[occ.Source] = cmp.Or(rank[occ.Source], len(rank)+1)
		key := finding{occ.Source, occ.URL, occ.Line, occ.Verdict}
		firstFrom[key] = cmp.Or(firstFrom[key], occ.from)
		return firstFrom[key] != occ.from
	})
	slices.SortStableFunc(all, func(a, b occurrence) int { return cmp.Or(rank[a.Source]-rank[b.Source], a.Line-b.Line) })
	return all
}
