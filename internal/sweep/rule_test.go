package sweep

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

var now = time.Date(2030, 1, 31, 0, 0, 0, 0, time.UTC)

// parseRule builds a rule from words such as "label:a state:failed retry priority:2".
func parseRule(text string) (*Rule, error) {
	r := &Rule{}
	for word := range strings.FieldsSeq(text) {
		var err error
		switch name, value, _ := strings.Cut(word, ":"); name {
		case "drop":
			r.Drop = true
		case "retry":
			r.Retry = true
		case "all":
			r.All = true
		case "priority":
			r.Priority = new(int)
			*r.Priority, err = strconv.Atoi(value)
		default:
			err = r.Add(Conditions[slices.IndexFunc(Conditions, func(c Condition) bool { return c.Name == name })], value)
		}
		if err != nil {
			return nil, err
		}
	}
	return r, nil
}

// mustParse builds rules from texts for parseRule that are separated by semicolons.
func mustParse(t *testing.T, texts string) (rules []*Rule) {
	t.Helper()
	for text := range strings.SplitSeq(texts, ";") {
		r, err := parseRule(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		rules = append(rules, r)
	}
	return rules
}

func TestConditions(t *testing.T) {
	request := &crawl.Request{
		URL: "http://www.a.test/shop/tea?page=2", Hop: &crawl.Hop{URL: "http://b.test/moved"}, Label: "product",
		State: crawl.Failed, Category: crawl.HTTP, Updated: now.Add(-2 * time.Hour), Sweep: 3,
		Data: []byte(`{"region":"north-east","shop":{"id":7}}`),
	}
	for text, want := range map[string]bool{
		"":             true,
		"state:failed": true, "state:done": false, "state:done,failed": true,
		"label:product": true, "label:prod*": false, "label:list,product": false,
		"host:*.a.test": true, "host:b.test": true, "host:a.test": false,
		"url:*/shop/*": true, "url:/shop/tea?page=2": true, "url:/moved": true, "url:/shop": false,
		"category:http": true, "category:timeout,tls": false,
		"older-than:2h": true, "older-than:121m": false,
		"data:region=north*": true, "data:shop.id=7": true, "data:region=south*": false, "data:absent=*": false,
		"sweep:2,3": true, "sweep:2": false,

		// One value of a condition is enough, but every condition must hold. Each data field is a separate condition.
		"label:list label:product":             true,
		"label:product state:done":             false,
		"data:region=south data:region=north*": true,
		"data:region=north* data:shop.id=8":    false,
	} {
		if got := mustParse(t, text)[0].Match(request, now); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestInvalidConditionValues(t *testing.T) {
	for text, want := range map[string]string{
		"state:faild": `did you mean "failed"`, "state:done,": "is unknown", "category:htp": `did you mean "http"`,
		"host:http://a.test": "no scheme", "url:calendar": `"*calendar*"`, "older-than:soon": "duration",
		"data:region": "FIELD=GLOB", "data:=north": "FIELD=GLOB", "sweep:0": "number", "sweep:last": "number",
	} {
		if _, err := parseRule(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestRuleCheck(t *testing.T) {
	for text, want := range map[string]string{
		"retry": "", "priority:0": "", "drop all": "",
		"drop label:a": "", "drop state:failed": "", "drop state:pending label:a": "",
		"drop retry label:a":        "--drop or --retry, not both",
		"label:a":                   "say what to do",
		"drop":                      "--all",
		"drop state:pending,failed": "--all",
		"retry state:in_flight":     "in flight",
	} {
		err := mustParse(t, text)[0].Check("--")
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestDefaultStates(t *testing.T) {
	for text, want := range map[string]string{
		"drop label:a": "[pending]", "priority:1": "[pending]", "retry": "[failed]", "drop category:http": "[failed]",
		"retry sweep:1": "[dropped]", "retry state:done,dropped": "[done dropped]", "retry; priority:1": "[failed pending]",
	} {
		if got := fmt.Sprint(NewPlan(mustParse(t, text)).States); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

// Stores keep the definition, and resume a sweep only if it is the same.
func TestTheDefinitionIgnoresTheOrderOfConditions(t *testing.T) {
	const want = `--data "n=1" --label "a" --label "b" --drop; --retry --priority 2`
	for _, text := range []string{
		"label:a label:b data:n=1 drop; retry priority:2", "drop data:n=1 label:b label:a; priority:2 retry",
	} {
		if got := NewPlan(mustParse(t, text)).Definition; got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func TestPlanDecisions(t *testing.T) {
	pending, dropped := crawl.Request{Label: "a"}, crawl.Request{State: crawl.Dropped}
	failed := crawl.Request{State: crawl.Failed, Category: crawl.HTTP, Attempts: 4}
	for _, c := range []struct {
		rules   string
		request crawl.Request
		want    string // the action, and the indexes of the rules that led to it
	}{
		{"drop label:a", pending, "--drop [0]"},
		{"drop label:b", pending, " []"},
		{"drop all", failed, " []"},
		{"retry priority:5", failed, "--retry --priority 5 [0]"},
		{"drop retry", failed, "--drop [0]"},

		// An action that would change nothing is left out.
		{"drop state:dropped", dropped, " []"},
		{"priority:0", pending, " []"},
		{"retry state:pending", pending, " []"},
		{"retry state:pending", crawl.Request{Attempts: 1}, "--retry [0]"},

		// A rule sees what the earlier rules have done.
		{"retry; priority:5", failed, "--retry --priority 5 [0 1]"},
		{"priority:5; retry", failed, "--retry [1]"},
		{"retry; drop all", failed, "--drop [0 1]"},
		{"retry; drop older-than:1h", failed, "--retry [0]"},
		{"drop label:a; priority:5", pending, "--drop [0]"},
		{"priority:5; priority:6", pending, "--priority 6 [0 1]"},
	} {
		request := c.request
		d := NewPlan(mustParse(t, c.rules)).Decide(&request, now)
		action := &Rule{Action: Action{d.Drop, d.Retry, d.Priority}}
		if got := fmt.Sprint(action, " ", d.Rules); got != c.want || d.Drop && d.Retry {
			t.Errorf("%s on a %s request: got %q from %+v, want %q", c.rules, c.request.State, got, d, c.want)
		}
		if request.State != c.request.State || request.Priority != c.request.Priority {
			t.Errorf("%s: Decide changed the stored request", c.rules)
		}
	}
}

func loadText(t *testing.T, text string) ([]*Rule, string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rules.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestLoad(t *testing.T) {
	rules, reason, err := loadText(t, `reason: weekly
rules:
  - {label: [b, a], older_than: 7d, drop: true}
  - {category: "timeout, tls", retry: true, priority: -1}
  - {drop: true, all: true}
`)
	const want = `--label "a" --label "b" --older-than "7d" --drop; ` +
		`--category "timeout" --category "tls" --retry --priority -1; --drop`
	if got := NewPlan(rules).Definition; err != nil || reason != "weekly" || got != want {
		t.Errorf("got %s for %q, %v", got, reason, err)
	}
}

func TestInvalidRulesFiles(t *testing.T) {
	for text, want := range map[string]string{
		"reason: none":                            "rules",
		"rules: []":                               "there is no rule",
		"rules: [{lable: a, drop: true}]":         `did you mean "label"`,
		"rules: [{drop: true}]":                   "add a filter, or all",
		"rules: [{label: a, drop: false}]":        "say what to do",
		"rules: [{label: [], drop: true}]":        "a value is missing",
		"rules:\n- url: #top\n  drop: true":       "put it in quotes",
		"rules:\n- retry: true\n- state: unknown": "rules.yaml:3:",
	} {
		_, _, err := loadText(t, text)
		if !errors.As(err, new(*crawl.UsageError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a usage error with %s", text, err, want)
		}
	}
}
