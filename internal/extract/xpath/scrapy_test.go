package xpath

import (
	"strings"
	"testing"
)

// Scrapy's parser puts every name in lower case, so that is how its spiders write those of SVG.
func TestSVGNamesMatchInAnyCase(t *testing.T) {
	p := parseHTML(t, `<svg viewBox="0 1"><linearGradient id=g /></svg>`)
	p.check(t, p.root, map[string]string{
		"//svg/@viewbox": "0 1", "//svg/@viewBox": "0 1", "//lineargradient/@id": "g", "//LINEARGRADIENT/@ID": "g",
	})
}

func TestAWordBoundaryThatCannotWorkIsRefused(t *testing.T) {
	for pattern, refused := range map[string]bool{
		`\bцена`: true, `café\b`: true, `\b(?:über|a)`: true, `[а-я]+\b`: true,
		`\bprice\b`: false, `\bgrößer\b`: false, `\d\b€`: false, `\\bé`: false, `(?:^|\W)цена(?:\W|$)`: false,
	} {
		_, err := Compile(`re:test(., "` + pattern + `")`)
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), `\b`) {
			t.Errorf("%s: got %v", pattern, err)
		}
	}
}
