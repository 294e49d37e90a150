// Package metatag finds the <meta> tags of a page without building a DOM.
package metatag

import (
	"bytes"
	"iter"

	"golang.org/x/net/html"
)

// All yields the attributes of each <meta> tag. Within the first prescan bytes it also finds tags inside scripts and
// styles, as a browser does when it searches for the charset.
func All(body []byte, prescan int) iter.Seq[map[string]string] {
	return func(yield func(map[string]string) bool) {
		z := html.NewTokenizer(bytes.NewReader(body))
		for kind := z.Next(); kind != html.ErrorToken; kind = z.Next() {
			prescan -= len(z.Raw())
			if prescan > 0 {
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
