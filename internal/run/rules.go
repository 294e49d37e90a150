package run

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// rules returns the rules by which the run accepts requests. They are stored for the commands that have no spider.
func (r *runner) rules() *crawl.Rules {
	rules := &crawl.Rules{
		Paths: r.scope.Paths, Exclude: r.scope.Exclude, Folders: r.scope.Folders, SameHostLinks: r.scope.SameHostLinks,
		IgnoreParams: r.ignoredParams.Globs, Labels: r.spider.Labels, Rendered: slices.Sorted(maps.Keys(r.render)),
		MaxDepth: r.access.maxDepth(), MaxURL: r.MaxURL, IgnoreRobots: r.IgnoreRobots,
		ObeysNofollow: r.ObeyNofollow || r.ObeyRobotsMeta, Window: r.start.Window, Digest: r.spider.Digest(),
	}
	for _, host := range r.scope.Hosts {
		rules.Hosts = append(rules.Hosts, string(host))
	}
	for _, u := range r.startURLs {
		path, _, _ := strings.Cut(string(u), "?") // the scope needs no more
		rules.StartURLs = append(rules.StartURLs, path)
	}
	slices.Sort(rules.StartURLs)
	rules.StartURLs = slices.Compact(rules.StartURLs)
	return rules
}

func (r *runner) invocation() *crawl.Invocation {
	folder, _ := os.Getwd()                    // it only helps people to repeat the command
	expect, _ := json.Marshal(r.spider.Expect) // it has been checked
	return &crawl.Invocation{Command: r.hooks.Command, Folder: folder, Expect: expect}
}
