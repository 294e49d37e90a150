package dogged

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/dogged-crawler/dogged/internal/fetch/browser"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Step is one thing to do on a rendered page before its handler is called. Set one of the first nine fields.
// A step waits for its element, and fails the page if that does not come within the timeout.
type Step struct {
	// Click is a selector for the element to click. That may lead to another page.
	Click string
	// Fill is a selector for a field, whose content is replaced with Text.
	Fill string
	// Select is a selector for a <select>, in which the option with the label or value Text is chosen.
	Select string
	// Press is a key, such as "Enter", for the element that has the focus.
	Press string
	// Scroll goes down until nothing more comes. It is "end", or a selector for an element that scrolls.
	Scroll string
	// WaitFor is a selector that must match.
	WaitFor string
	// Wait lets up to a minute pass.
	Wait time.Duration
	// Script is JavaScript, which may use await.
	Script string
	// Screenshot is "full" or "viewport". The picture is saved as a download is, with a [File] item of type "screenshot".
	Screenshot string

	// Text may refer to an argument, or to a field of the request's Data, as ${name}. In a [Login] it may have ${env:NAME}.
	Text string
	// Optional passes over the step if its element is not there once the page is quiet.
	Optional bool
	// Repeat clicks until the element is gone, is disabled or adds nothing.
	Repeat bool
	// Max stops Repeat or Scroll after so many clicks or screens. Without it, a page that goes on after 1,000 fails.
	Max int
	// Keep is a selector for the rows of a list. Those that the page drops during Repeat or Scroll are put back for the handler.
	Keep string
}

func compileSteps(steps []Step) (compiled []browser.Step, _ error) {
	for i, s := range steps {
		step, err := s.compile()
		if step.Name = fmt.Sprint("step ", i+1); err != nil {
			return nil, fmt.Errorf("%s: %w", step.Name, err)
		}
		compiled = append(compiled, step)
	}
	return compiled, nil
}

func (s Step) compile() (step browser.Step, err error) {
	step = browser.Step{Text: s.Text, Optional: s.Optional, Repeat: s.Repeat, Max: s.Max}
	arguments := map[browser.Action]string{
		browser.Click: s.Click, browser.Fill: s.Fill, browser.Select: s.Select, browser.Press: s.Press, browser.Scroll: s.Scroll,
		browser.WaitFor: s.WaitFor, browser.Script: s.Script, browser.Screenshot: s.Screenshot,
	}
	if s.Wait != 0 {
		arguments[browser.Wait] = s.Wait.String()
	}
	step.Keep, err = optionalSelector(s.Keep)
	for action, argument := range arguments {
		if argument != "" && step.Action != "" {
			return step, errors.New("a step does one thing")
		} else if argument != "" {
			step.Action = action
			err = cmp.Or(err, step.SetArgument(argument))
		}
	}
	return step, cmp.Or(err, step.Check())
}

// Fetched returns the JSON that a rendered page has fetched from the URLs that match a glob, in order. Select from each with
// paths such as "$.items[*]". It needs [Spider.KeepJSON].
func (p *Page) Fetched(glob string) []Element {
	if !p.spider.KeepJSON {
		_ = p.fail(errors.New("Page.Fetched needs Spider.KeepJSON"))
	}
	_ = p.fail(weburl.CheckURLGlob(glob))
	root := p.root().lock()
	defer root.unlock()
	var all []Element
	for _, node := range p.builder.Document.Fetched(glob) {
		all = append(all, Element{p, node, root.isResumed})
	}
	return all
}
