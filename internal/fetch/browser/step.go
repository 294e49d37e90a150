package browser

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/chromedp/chromedp/kb"

	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/text/suggest"
)

// Page says how the pages of one label are rendered.
type Page struct {
	Steps []Step
	// WaitFor must match, after the steps, before the page is read. If it is nil, the page is read once it is idle.
	WaitFor *extract.Selector
	// Rows match what the spider reads from the page. If the page drops some while a step repeats, they are put back.
	Rows []*extract.Selector
	// KeepsJSON has the JSON that the page fetches put into its HTML. See [extract.Document.Fetched].
	KeepsJSON bool
}

func (p *Page) has(action Action) bool {
	return slices.ContainsFunc(p.Steps, func(s Step) bool { return s.Action == action })
}

// Action is what a step does.
type Action string

// The actions, by their keys in a spider file.
const (
	Click      Action = "click"
	Fill       Action = "fill"
	Select     Action = "select"
	Press      Action = "press"
	Scroll     Action = "scroll"
	Wait       Action = "wait"
	WaitFor    Action = "wait_for"
	Script     Action = "script"
	Screenshot Action = "screenshot"
)

// Actions lists every action.
var Actions = []Action{Click, Fill, Select, Press, Scroll, Wait, WaitFor, Script, Screenshot}

const (
	// maxRepeats bounds a step that repeats and has no Max.
	maxRepeats = 1000
	maxWait    = time.Minute
)

// Step is one thing to do on a rendered page. The root package's Step documents the fields.
type Step struct {
	Action   Action
	Name     string // for errors, as in "step 2"
	Selector *extract.Selector
	// Text is what is filled in, the option that is selected, the key, the script, the time to wait, or the kind of screenshot.
	Text             string
	Optional, Repeat bool
	Max              int
	Keep             *extract.Selector
}

// SetArgument sets the one value that follows the action in a step's short form.
func (s *Step) SetArgument(text string) (err error) {
	switch {
	case s.Action == Scroll && text == "end":
	case slices.Contains([]Action{Click, Fill, Select, Scroll, WaitFor}, s.Action):
		s.Selector, err = extract.Compile(text)
	default:
		s.Text = text
	}
	return err
}

// Check refuses a step that could not be done on any page.
func (s *Step) Check() error {
	is := func(actions ...Action) bool { return slices.Contains(actions, s.Action) }
	switch {
	case s.Action == "":
		return errors.New("this step does nothing; give it an action such as click")
	case s.Selector == nil && is(Click, Fill, Select, WaitFor):
		return fmt.Errorf("%s needs a selector", s.Action)
	case s.Selector != nil && is(Wait, Script, Screenshot):
		return fmt.Errorf("%s takes no selector", s.Action)
	case s.Selector != nil && s.Selector.IsJSON() || s.Keep != nil && s.Keep.IsJSON():
		return errors.New("a step takes CSS or XPath")
	case s.Text != "" && is(Click, Scroll, WaitFor):
		return fmt.Errorf(`%s takes no text; to find an element by its text, use XPath, as in //button[contains(., "More")]`, s.Action)
	case s.Text == "" && is(Select, Script):
		return fmt.Errorf("%s needs a text", s.Action)
	case s.Optional && s.Selector == nil:
		return errors.New("optional is for a step that has a selector")
	case s.Repeat && !is(Click, Scroll):
		return errors.New("repeat is for click")
	case (s.Max != 0 || s.Keep != nil) && !s.repeats() || s.Max < 0:
		return errors.New("max and keep are for scroll, and for click with repeat; max is above 0")
	case is(Screenshot):
		return suggest.Check(s.Text, []string{"full", "viewport"})
	case is(Press) && utf8.RuneCountInString(s.Text) != 1:
		return suggest.Check(s.Text, slices.Sorted(maps.Keys(namedKeys)))
	case is(Wait):
		if d, err := time.ParseDuration(s.Text); err != nil || d <= 0 || d > maxWait {
			return errors.New("wait takes a time of up to a minute, such as 2s; for an element, use wait_for")
		}
	}
	return nil
}

func (s *Step) repeats() bool { return s.Repeat || s.Action == Scroll }

// String names the step in an error. It leaves out the text, which may be a password.
func (s *Step) String() string {
	if s.Selector == nil {
		return fmt.Sprintf("%s (%s)", s.Name, s.Action)
	}
	return fmt.Sprintf("%s (%s %s)", s.Name, s.Action, s.Selector)
}

var namedKeys = map[string]string{
	"Enter": kb.Enter, "Tab": kb.Tab, "Escape": kb.Escape, "Backspace": kb.Backspace, "Delete": kb.Delete, "Space": " ",
	"ArrowUp": kb.ArrowUp, "ArrowDown": kb.ArrowDown, "ArrowLeft": kb.ArrowLeft, "ArrowRight": kb.ArrowRight,
	"PageUp": kb.PageUp, "PageDown": kb.PageDown, "Home": kb.Home, "End": kb.End,
}
