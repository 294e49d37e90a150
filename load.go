package dogged

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/options"
	"github.com/dogged-crawler/dogged/internal/spider"
	"github.com/dogged-crawler/dogged/internal/spider/spiderfile"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
)

// LoadSpider reads a spider file. The spider has the file's name, version and arguments, and whatever else is set in it is added
// to what the file says.
//
// A handler runs after the file's rules for its label, or has a label of its own. A pipeline step gets each of the
// file's items as a map[string]any.
func LoadSpider(path string) (*Spider, error) {
	file, err := spiderfile.Load(path)
	if err != nil {
		return nil, err
	}
	return &Spider{Name: file.Name, Version: file.Version, Args: maps.Clone(file.Args), Handlers: Handlers{}, file: file}, nil
}

// addFile adds what the spider's file says to what has been compiled from Go. Where both have a setting, Go's wins.
func (s *Spider) addFile(c *spider.Spider) {
	file := s.file
	c.Required = slices.DeleteFunc(slices.Clone(file.Required), func(name string) bool { return s.Args[name] != "" })
	c.Seeds = slices.Concat(file.Seeds, c.Seeds)
	c.IgnoreParams = slices.Concat(file.IgnoreParams, c.IgnoreParams)
	c.Scope.Hosts = slices.Concat(file.Scope.Hosts, c.Scope.Hosts)
	c.Scope.Paths = slices.Concat(file.Scope.Paths, c.Scope.Paths)
	c.Scope.Exclude = slices.Concat(file.Scope.Exclude, c.Scope.Exclude)
	c.Login = cmp.Or(c.Login, file.Login)
	c.Options = c.Options.Merge(file.Options)
	c.Cookies = options.MergeMaps(c.Cookies, file.Cookies)
	c.LocalStorage = options.MergeMaps(c.LocalStorage, file.LocalStorage)
	c.Render = options.MergeMaps(c.Render, file.Render)
	c.Accepts = options.MergeMaps(c.Accepts, file.Accepts)
	c.HandlesFailure = options.MergeMaps(c.HandlesFailure, file.HandlesFailure)
	for label, page := range c.Render {
		c.Render[label] = new(*page)
		c.Render[label].KeepsJSON = page.KeepsJSON || s.KeepJSON
	}
	if reflect.ValueOf(s.Expect).IsZero() {
		c.Expect = file.Expect
	}
	c.Labels = slices.Compact(slices.Sorted(slices.Values(slices.Concat(file.Labels, c.Labels))))
	c.Definition += file.Definition
	if len(s.Handlers)+len(s.Failed) == 0 {
		if c.TextOnly = file.TextOnly; len(s.Pipeline) == 0 {
			c.Types = file.Types
		}
	}
}

// applyFile applies the rules of the spider's file to the page, and passes the resulting items through the pipeline.
func (p *Page) applyFile() error {
	file, r := p.spider.file, p.builder.Response
	if file == nil || !slices.Contains(file.Labels, p.Label) || r.Failed && !file.HandlesFailure[p.Label] {
		return nil
	}
	yield, err := file.Handler(p.builder.Env)(p.ctx, r)
	if err != nil {
		return err
	}
	// The page's own builder adds the screenshots.
	items := slices.DeleteFunc(yield.Items, func(item crawl.Item) bool { return item.Type == crawl.ScreenshotType })
	yield.Items = nil
	p.builder.Adopt(yield)
	for _, item := range items {
		var value any = json.RawMessage(item.Fields)
		if len(p.spider.Pipeline) > 0 {
			decoder := json.NewDecoder(bytes.NewReader(item.Fields))
			decoder.UseNumber()
			value = nil
			_ = p.fail(decoder.Decode(&value))
		}
		unchanged, _ := rawjson.Marshal(value)
		_ = p.emit(Item{item.Type, item.Key, value}, func(value any) ([]byte, error) { // an error fails the page
			fields, err := rawjson.Marshal(value)
			if bytes.Equal(fields, unchanged) { // keep the order of the fields, which a map has lost
				fields = item.Fields
			}
			return fields, err
		})
	}
	return nil
}
