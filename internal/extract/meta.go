package extract

import (
	"bytes"
	"iter"

	"golang.org/x/net/html"
)

// metas yields the attributes of each <meta>, without building a tree. In the
// first blind bytes it looks inside scripts and styles too.
func metas(body []byte, blind int) iter.Seq[map[string]string] {
	return func(yield func(map[string]string) bool) {
		z := html.NewTokenizer(bytes.NewReader(body))
		for kind := z.Next(); kind != html.ErrorToken; kind = z.Next() {
			blind -= len(z.Raw())
			if blind > 0 {
				z.NextIsNotRawText()
			}
			if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
				continue
			}
			tag, more := z.TagName()
			if string(tag) != "meta" {
				continue
			}
			attributes := map[string]string{}
			for more {
				var key, value []byte
				key, value, more = z.TagAttr()
				if _, repeated := attributes[string(key)]; !repeated {
					attributes[string(key)] = string(value)
				}
			}
			if !yield(attributes) {
				return
			}
		}
	}
}
