package login

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/extract"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// tokenName leaves out a plain "token", which may just as well say which page of a list is wanted.
var tokenName = regexp.MustCompile(
	`(?i)[cx]srf|authenticity_token|RequestVerificationToken|^(_token|sectok|sesskey|form_key|_wpnonce)$`)

var tokenHolders = extract.MustCSS("input[name][value], meta[name][content]")

// IsTokenName reports whether a field or a header has the name of an anti-forgery token. Such a token belongs to the
// session, and has no bearing on which page is served.
func IsTokenName(name string) bool { return tokenName.MatchString(name) }

// HasToken reports whether a request has an anti-forgery token, in a header or in a URL-encoded body.
func HasToken(r *crawl.Request) bool {
	return replaceTokens(r, func(string) string { return "any" }) != nil
}

// WithTokenOf returns a copy of r that has a page's anti-forgery tokens in place of its own, or nil if the page has none for it.
func WithTokenOf(page *crawl.Response, r *crawl.Request) *crawl.Request {
	tokens, first := map[string]string{}, ""
	holders := tokenHolders.All(extract.New(page).Root())
	for _, holder := range slices.Backward(holders) {
		name, _ := holder.Attr("name")
		value, isInput := holder.Attr("value")
		if !isInput {
			value, _ = holder.Attr("content")
		}
		// Rails and Spring also have <meta> tags that only say what the token is called.
		if IsTokenName(name) && value != "" && !IsTokenName(value) {
			tokens[name], first = value, value
		}
	}
	return replaceTokens(r, func(name string) string {
		if token, ok := tokens[name]; ok {
			return token
		}
		return first // a script may send the page's token under another name
	})
}

// replaceTokens returns a copy of r with the tokens that fresh gives for their names, or nil if it has replaced none.
func replaceTokens(r *crawl.Request, fresh func(name string) string) *crawl.Request {
	renewed, replaced := new(*r), false
	renewed.Header = r.Header.Clone()
	for name := range r.Header {
		if token := fresh(name); IsTokenName(name) && token != "" {
			renewed.Header[name], replaced = []string{token}, true
		}
	}
	if strings.HasPrefix(strings.ToLower(r.Header.Get("Content-Type")), fetch.FormType) {
		fields := strings.Split(string(r.Body), "&")
		for i, field := range fields {
			escaped, _, _ := strings.Cut(field, "=")
			name := weburl.Unescape(escaped)
			if token := fresh(name); IsTokenName(name) && token != "" {
				fields[i], replaced = escaped+"="+url.QueryEscape(token), true
			}
		}
		renewed.Body = []byte(strings.Join(fields, "&"))
	}
	if !replaced {
		return nil
	}
	return renewed
}
