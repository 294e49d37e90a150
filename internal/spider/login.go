package spider

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch/browser"
	"github.com/dogged-crawler/dogged/internal/fetch/login"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Login is a login as a spider describes it. The root package's Login documents the fields.
type Login struct {
	URL           string
	Form, Success *extract.Selector
	Fields        map[string]string
	Steps         []browser.Step
	Statuses      []int
	// Expired, if set, says whether a page shows that the session has ended. By default, a page with the login form does.
	Expired func(*crawl.Response) bool
}

// Check returns an error unless the login has either fields or valid steps, and not both.
func (l *Login) Check() error {
	switch {
	case len(l.Steps) == 0 && len(l.Fields) == 0:
		return errors.New("the login has no fields; add those that a person would fill in, or steps to do in a browser")
	case len(l.Steps) == 0:
		return nil
	case len(l.Fields) > 0 || l.Form != nil:
		return errors.New("a login with steps fills its form by those, and has no fields or form")
	case l.Success == nil:
		return errors.New("a login with steps needs success, a selector for something that the page shows once it has worked")
	case slices.ContainsFunc(l.Steps, func(s browser.Step) bool { return s.Action == browser.Screenshot }):
		return errors.New("a login takes no screenshots; dogged try --screenshot shows where it fails")
	}
	return CheckWaitFor(l.Success)
}

// InBrowser returns how a login by steps is rendered, with its arguments and secrets filled in.
func (l *Login) InBrowser(args map[string]string) (*browser.Page, error) {
	e, steps := expander{args: args, secretsOK: true}, slices.Clone(l.Steps)
	for i, step := range steps {
		if step.Action == browser.Fill || step.Action == browser.Select {
			if steps[i].Text = e.text(step.Text); steps[i].Text == "" && template.HasSecret(step.Text) {
				return nil, cmp.Or(e.err, fmt.Errorf("the login's %s comes out empty; set that variable", step.Text))
			}
		}
	}
	return &browser.Page{WaitFor: l.Success, Steps: steps}, e.err
}

// Fill returns the login with its arguments and secrets filled in.
func (l *Login) Fill(args map[string]string) (*login.Form, error) {
	if err := l.Check(); err != nil {
		return nil, err
	}
	e := expander{args: args}
	address := e.text(l.URL)
	e.secretsOK = true
	f := &login.Form{
		Selector: l.Form, Success: l.Success, Fields: e.values(l.Fields),
		ExpiredStatuses: append([]int{http.StatusUnauthorized}, l.Statuses...),
	}
	if e.err != nil {
		return nil, e.err
	}
	if f.InBrowser = len(l.Steps) > 0; f.InBrowser {
		f.Route = weburl.Route(address)
		if i := slices.IndexFunc(l.Steps, func(s browser.Step) bool { return s.Action == browser.Fill }); i >= 0 {
			f.FirstField = l.Steps[i].Selector
		}
	}
	for name, value := range l.Fields {
		if template.HasSecret(value) {
			f.SecretFields = append(f.SecretFields, name)
			if f.Fields[name] == "" {
				return nil, fmt.Errorf("the login's field %s comes out empty; set the variable in %s", name, value)
			}
		}
	}
	var err error
	if f.URL, _, err = weburl.Parse(address); err != nil {
		return nil, fmt.Errorf("the login's url: %w", err)
	}
	return f, nil
}
