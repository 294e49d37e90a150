package dashboard

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/jobs/job"
)

// form is what a user has entered, and what is wrong with it.
type form struct {
	url.Values
	// Problems are by the name of the field. The one for "" is about the whole form.
	Problems map[string]string
}

func formOf(r request) form { return form{r.Params, r.Problems} }

// addProblem notes an error in the input beside its field, or else beside fallback. It returns any other error.
func (f form) addProblem(err error, fallback string) error {
	if !isInputError(err) {
		return err
	}
	input, _ := errors.AsType[job.InputError](err)
	name := cmp.Or(string(input.Field), fallback)
	// The field has a label, so a prefix such as "cron is invalid: " is left out.
	f.Problems[name] = cmp.Or(f.Problems[name], fieldPrefix.ReplaceAllString(err.Error(), ""))
	return nil
}

var fieldPrefix = regexp.MustCompile(`^\w+ is invalid: `)

// page is a page that shows the form, with the status that suits its problems.
func (f form) page(template string, data any) view {
	v := page(template, data)
	if len(f.Problems) > 0 {
		v.status = http.StatusBadRequest
	}
	return v
}

// field is the data of the templates "input", "lines" and "select".
type field struct {
	Name, Label, Placeholder, Hint, Value, Problem string
	Options                                        []option
}

type option struct{ Value, Text string }

// Field describes a field for its template.
func (f form) Field(name, label, placeholder, hint string) field {
	return field{Name: name, Label: label, Placeholder: placeholder, Hint: hint, Value: f.Get(name), Problem: f.Problems[name]}
}

// With gives a field its options. A value that is not among them is added, so that the form does not silently change it.
func (f field) With(options []option) field {
	if f.Value != "" && !slices.ContainsFunc(options, func(o option) bool { return o.Value == f.Value }) {
		options = append(slices.Clone(options), option{f.Value, f.Value})
	}
	f.Options = options
	return f
}

// optionsOf returns an option for each value. The first option is the empty value, whose text is none.
func optionsOf(none string, values []string) []option {
	options := []option{{"", none}}
	for _, value := range values {
		options = append(options, option{value, value})
	}
	return options
}

// isAnyOr reports whether a filter's field is empty, which stands for any value, or has this value.
func isAnyOr(wanted, value string) bool { return wanted == "" || wanted == value }

// windowOptions returns an option for each window that has not been pruned, the newest first.
func windowOptions(none string, windows []crawl.Window) []option {
	var labels []string
	for _, w := range slices.Backward(windows) {
		if !w.Pruned {
			labels = append(labels, w.Label)
		}
	}
	return optionsOf(none, labels)
}

// previewTime returns when the preview that a request belongs to began. If the request begins one, it also adds that time to the
// parameters, from which the links and the form of the preview are made.
func previewTime(r request) time.Time {
	if r.number("previewed") == 0 {
		r.Params.Set("previewed", strconv.FormatInt(time.Now().UnixMicro(), 10))
	}
	return time.UnixMicro(r.number("previewed"))
}

// definitionFlag matches a flag in the definition of a sweep.
var definitionFlag = regexp.MustCompile(`--([\w-]+)(?: ("(?:[^"\\]|\\.)*"|-?[\d.][^ ;]*))?|;`)

// previewQuery returns the query for the preview of a sweep that has a definition, or "" if it has several rules.
func previewQuery(definition string) string {
	values := url.Values{}
	for _, match := range definitionFlag.FindAllStringSubmatch(definition, -1) {
		name, value := match[1], match[2]
		if unquoted, err := strconv.Unquote(value); err == nil {
			value = unquoted
		}
		switch name {
		case "":
			return ""
		case "drop", "retry", "priority", "undo":
			values.Add("action", name)
		}
		if value != "" {
			values.Add(name, value)
		}
	}
	if len(values["action"]) != 1 {
		return ""
	}
	values.Set("all", "on")
	return "?" + values.Encode()
}
