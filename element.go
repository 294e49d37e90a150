package dogged

import (
	"cmp"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
)

// Element is a match from [Page.All]. Selectors given to its methods search inside the element, and the empty selector
// stands for the element itself.
type Element struct {
	page *Page
	node extract.Node
	// isResumed means that node was found after the page was suspended, so it does not belong to the recycled tree.
	isResumed bool
}

// lock returns the element as it is in the page's current tree, and keeps that tree from being recycled until unlock.
func (e Element) lock() Element {
	if e.page == nil { // the zero Element is empty
		return e
	}
	e.page.treeMu.Lock()
	if e.page.suspended && !e.isResumed {
		return Element{e.page, e.node.Resumed(), true}
	}
	return e
}

func (e Element) unlock() {
	if e.page != nil {
		e.page.treeMu.Unlock()
	}
}

// selectors caches compiled selectors. It is bounded because a handler may build selectors from the pages that it crawls.
var selectors, _ = lru.New[string, *extract.Selector](1024)

// compile returns nil for the zero Element, and for a bad selector, which also fails the page.
func (e Element) compile(selector string) *extract.Selector {
	if e.page == nil {
		return nil
	}
	compiled, ok := selectors.Get(selector)
	if !ok {
		var err error
		if compiled, err = extract.Compile(selector); e.page.fail(err) == nil {
			selectors.Add(selector, compiled)
		}
	}
	return compiled
}

func (e Element) first(selector string) (node extract.Node) {
	if selector == "" {
		return e.node
	}
	if compiled := e.compile(selector); compiled != nil {
		node, _ = compiled.First(e.node)
	}
	return node
}

func (e Element) matches(selector string) []extract.Node {
	if selector == "" {
		return []extract.Node{e.node}
	}
	if compiled := e.compile(selector); compiled != nil {
		return compiled.All(e.node)
	}
	return nil
}

// Text is like [Page.Text].
func (e Element) Text(selector string) string {
	e = e.lock()
	defer e.unlock()
	return e.first(selector).Text()
}

// Attr is like [Page.Attr].
func (e Element) Attr(selector, name string) string {
	e = e.lock()
	defer e.unlock()
	value, _ := e.first(selector).Attr(name)
	return strings.Clone(value) // a substring would keep the whole page in memory
}

// All is like [Page.All].
func (e Element) All(selector string) []Element {
	e = e.lock()
	defer e.unlock()
	var all []Element
	for _, node := range e.matches(selector) {
		all = append(all, Element{e.page, node, e.isResumed})
	}
	return all
}

// Follow is like [Page.Follow].
func (e Element) Follow(selector, label string) {
	e = e.lock()
	defer e.unlock()
	if e.page != nil && e.page.fail(e.page.spider.checkLabel(label)) == nil {
		e.page.builder.Follow(e.matches(selector), label)
	}
}

// Download is like [Page.Download].
func (e Element) Download(selector, itemType string) {
	e = e.lock()
	defer e.unlock()
	if e.page != nil {
		e.page.builder.Download(e.matches(selector), cmp.Or(itemType, crawl.FileType))
	}
}

// HTML returns the element's markup.
func (e Element) HTML() string {
	e = e.lock()
	defer e.unlock()
	return e.node.HTML()
}

// Texts is like [Page.Texts].
func (e Element) Texts(selector string) (texts []string) {
	e = e.lock()
	defer e.unlock()
	for _, node := range e.matches(selector) {
		texts = append(texts, node.Text())
	}
	return texts
}

// Attrs is like [Page.Attrs].
func (e Element) Attrs(selector, name string) (values []string) {
	e = e.lock()
	defer e.unlock()
	for _, node := range e.matches(selector) {
		if value, has := node.Attr(name); has {
			values = append(values, strings.Clone(value))
		}
	}
	return values
}

// Exists is like [Page.Exists]. With the empty selector, it is false for the missing parent or sibling of an element.
func (e Element) Exists(selector string) bool {
	e = e.lock()
	defer e.unlock()
	return e.node != (extract.Node{}) && len(e.matches(selector)) > 0
}

// Tag returns the element's name, such as "div".
func (e Element) Tag() string {
	e = e.lock()
	defer e.unlock()
	return strings.Clone(e.node.Tag())
}

// Parent returns the element around this one. If there is none, the result is empty.
func (e Element) Parent() Element { return e.relative("xpath:parent::*") }

// Next returns the next element with the same parent. If there is none, the result is empty.
func (e Element) Next() Element { return e.relative("xpath:following-sibling::*[1]") }

// Previous is like [Element.Next], in the other direction.
func (e Element) Previous() Element { return e.relative("xpath:preceding-sibling::*[1]") }

func (e Element) relative(selector string) Element {
	if e.Tag() == "" {
		return Element{page: e.page, isResumed: true}
	}
	return e.First(selector)
}

// First is like [Page.First].
func (e Element) First(selector string) Element {
	e = e.lock()
	defer e.unlock()
	node := e.first(selector)
	return Element{e.page, node, e.isResumed || node == extract.Node{}}
}

// Node returns the element in the page's tree, as for goquery.NewDocumentFromNode. It is nil for a value such as an attribute.
// The tree stays valid after the handler has returned.
func (e Element) Node() *html.Node {
	e = e.lock()
	defer e.unlock()
	if e.page != nil {
		e.page.sharesTree = true
	}
	return e.node.DOM()
}
