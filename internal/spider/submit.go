package spider

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"

	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch/form"
	"github.com/dogged-crawler/dogged/internal/spider/template"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// Submit adds the request that an element sends, as [form.Send] says, with the template's label, data and the like.
// It passes over a button that is disabled.
func (b *Builder) Submit(t *template.Request, element extract.Node, fill url.Values, values template.Values) error {
	sent, err := form.Send(b.Document, element.DOM(), fill)
	if errors.Is(err, form.ErrDisabled) {
		return nil
	} else if err != nil {
		return fmt.Errorf("submit: %w", err)
	}
	r, err := t.Fill(weburl.URL(sent.URL), values)
	if err = cmp.Or(err, template.CheckSize(r, b.Env.MaxData)); err != nil {
		return err
	}
	r.Method, r.Body = sent.Method, sent.Body
	if sent.Header != nil {
		maps.Copy(sent.Header, r.Header)
		r.Header = sent.Header
	}
	// A form whose token is new on every page would otherwise be sent from every page.
	if body := formToken.ReplaceAll(r.Body, nil); !r.CustomKey && len(body) < len(r.Body) {
		r.Key, r.CustomKey = weburl.CustomKey("form "+r.URL+" "+string(body)), true
	}
	return b.addLink(r)
}

// formToken matches a field of an encoded form that holds an anti-forgery token.
var formToken = regexp.MustCompile(`(?i)(^|&)[^&=]*` +
	`(csrf|xsrf|(\b|_|wp)nonce\b|authenticity_token|sectok|RequestVerificationToken|\b_token\b)[^&=]*=[^&]*`)
