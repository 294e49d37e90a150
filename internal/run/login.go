package run

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch/login"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Login is a login as a spider describes it. [dogged.Login] documents it.
type Login struct {
	URL           string
	Form, Success *extract.Selector
	Fields        map[string]string
	Statuses      []int
	// Expired, if set, says whether a page shows the session to have ended, in place of looking for the form on it.
	Expired func(*crawl.Response) bool
}

// form fills in the arguments and the secrets.
func (l *Login) form(args map[string]string) (*login.Form, error) {
	if l == nil {
		return nil, nil
	}
	if len(l.Fields) == 0 {
		return nil, errors.New("the login has no fields; add those that a person would fill in")
	}
	e := expander{args: args}
	address := e.text(l.URL, false)
	f := &login.Form{
		Selector: l.Form, Success: l.Success, Fields: e.headers(l.Fields),
		Statuses: append([]int{http.StatusUnauthorized}, l.Statuses...),
	}
	for name, value := range l.Fields {
		if template.HasSecret(value) {
			f.Secret = append(f.Secret, name)
			if e.err == nil && f.Fields[name] == "" {
				return nil, fmt.Errorf("the login's field %s comes out empty; set the variable in %s", name, value)
			}
		}
	}
	if e.err != nil {
		return nil, e.err
	}
	var err error
	if f.URL, _, err = weburl.Parse(address); err != nil {
		return nil, fmt.Errorf("the login's url: %w", err)
	}
	return f, nil
}
