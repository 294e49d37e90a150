package extract

import (
	"golang.org/x/net/html"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

// The text or markup of an element includes that of all the elements inside it. So reading each of 10,000 nested matches
// goes over the page 10,000 times, and may yield next to nothing. These constants bound that work, in bytes.
const (
	baseReading, readingPerByte = 256 << 20, 200
	// nodeReading is what it costs to pass a node.
	nodeReading = 16
	// longReading is the amount of work above which a result is cached, since every row of a table may ask for the table's text.
	longReading = 16 << 10
)

var errTooMuchReading = crawl.Limitf("its fields read the same text again and again, past the limit of %d MiB plus %d times "+
	"the page; select elements that are not nested in each other", baseReading>>20, readingPerByte)

// view is a way to read an element.
type view uint8

const (
	textView view = iota
	outerView
	innerView
)

// readings counts the work of reading a page's elements, and keeps the costly results.
type readings struct {
	work      int64
	kept      map[reading]string
	keptBytes int
}

type reading struct {
	element *html.Node
	view    view
}

// read returns a view of an element or of the whole page. Past the limit it returns "", and the page fails.
func (n Node) read(v view) string {
	d, key := n.doc, reading{n.DOM(), v}
	r := &d.readings
	if result, ok := r.kept[key]; ok {
		return result
	}
	if err := d.checkReading(); err != nil {
		d.fail(err)
		return ""
	}
	var result string
	var work int64
	if v == textView {
		result, work = n.buildText()
	} else {
		result = n.buildMarkup(v)
		work = int64(len(result))
	}
	r.work += work
	if work >= longReading && r.keptBytes < 2*len(d.Text()) {
		if r.kept == nil {
			r.kept = map[reading]string{}
		}
		r.kept[key], r.keptBytes = result, r.keptBytes+len(result)
	}
	return result
}

func (d *Document) checkReading() error {
	switch work := d.readings.work; {
	case work < baseReading/16: // as on nearly every page
		return nil
	// A user's code may keep the page and read it for as long as it likes, when no failure could be reported any more.
	case !d.BodyMayChange && work > baseReading+readingPerByte*int64(len(d.Text())):
		return errTooMuchReading
	}
	return d.ctx.Err()
}
