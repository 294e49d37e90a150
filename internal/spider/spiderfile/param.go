package spiderfile

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/fetch"
	"github.com/dogged-crawler/dogged/internal/text/rawjson"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

// locateParam finds the part of a request that holds a parameter, and returns that part's text. It is the query if the query
// already has the parameter or the request has no body. Otherwise it is the body, which is JSON or a form.
func locateParam(r *crawl.Request, name string) (encoded string, inQuery, inJSON bool) {
	_, query, _ := strings.Cut(r.URL, "?")
	if values, _ := url.ParseQuery(query); values.Has(name) || len(r.Body) == 0 {
		return query, true, false
	}
	return string(r.Body), false, r.Header.Get("Content-Type") != fetch.FormType && json.Valid(r.Body)
}

func getParam(r *crawl.Request, name string) gjson.Result {
	encoded, _, inJSON := locateParam(r, name)
	if inJSON {
		return gjson.Get(encoded, name)
	}
	values, _ := url.ParseQuery(encoded) // ignore other parameters that are malformed
	return gjson.ParseBytes(rawjson.AppendString(nil, values.Get(name)))
}

// setParam sets one parameter of a request. The other parameters keep their order and their escaping.
func setParam(r *crawl.Request, name string, value gjson.Result) (err error) {
	encoded, inQuery, inJSON := locateParam(r, name)
	if inJSON {
		r.Body, err = sjson.SetRawBytes(slices.Clone(r.Body), name, []byte(value.Raw))
		return err
	}
	all := slices.DeleteFunc(strings.Split(encoded, "&"), func(pair string) bool { return pair == "" })
	pair := url.QueryEscape(name) + "=" + url.QueryEscape(rawjson.Text(value))
	i := slices.IndexFunc(all, func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		return weburl.Unescape(key) == name
	})
	if i >= 0 {
		all[i] = pair
	} else {
		all = append(all, pair)
	}
	if base, _, _ := strings.Cut(r.URL, "?"); inQuery {
		r.URL = base + "?" + strings.Join(all, "&")
	} else {
		r.Body = []byte(strings.Join(all, "&"))
	}
	return nil
}
