package spider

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

// Login is a login as a spider describes it. The root package's Login documents the fields.
type Login struct {
	URL           string
	Form, Success *extract.Selector
	Fields        map[string]string
	Statuses      []int
	// Expired, if set, says whether a page shows that the session has ended. By default, a page with the login form does.
	Expired func(*crawl.Response) bool
}

// Fill returns the login with its arguments and secrets filled in.
func (l *Login) Fill(args map[string]string) (*login.Form, error) {
	if len(l.Fields) == 0 {
		return nil, errors.New("the login has no fields; add those that a person would fill in")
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
