package jsonpath

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

const shop = `{"byId": {"z": {"n": 1.50}, "a": {"n": 12345678901234567891}, "7": {"n": null}}, "limit": 2, "a-b": {"@id": "é"},
	"items": [{"n": 1, "s": "ab", "t": [1, {"k": 2}]}, {"n": 2, "s": "b\"]"}, {"n": 3, "s": "a\rb", "t": [1.0, {"k": 2}]}]}`

var selections = map[string]string{
	`$.byId[*].n`: "1.50 12345678901234567891 null", `$.byId.*.n`: "1.50 12345678901234567891 null",
	`$.items[0,1].n`: "1 2", `$.items[2, 0, 2].n`: "3 1 3", `$.items[-1].n`: "3", `$.items[-4]`: "", `$.items[3]`: "",
	`$.items[1:].n`: "2 3", `$.items[:-1].n`: "1 2", `$.items[::-2].n`: "3 1", `$.items[::0]`: "", `$.byId[0:9]`: "",
	`$..k`: "2 2", `$..t[0]`: "1 1.0", `$.items..n`: "1 2 3", `$["limit",'l\u0069mit']`: "2 2", `$.limit[*]`: "",
	`$.a-b.@id`: `"é"`, `$.items.1.n`: "2", `$.byId[7].n`: "null", `$.items['1'].n`: "2", `$.byId[7,8]`: "",

	`$.items[?@.n > $.limit].n`: "3", `$.items[?(@.n<=2 && !@.t)].n`: "2", `$.items[?@.n==1 || @.s=='b"]'].n`: "1 2",
	`$.items[?@.t == $.items[0].t].n`: "1 3", `$.items[?@.no == @.none].n`: "1 2 3", `$.items[?@.s >= 1].n`: "",
	`$.byId[?@.n == 12345678901234567890]`: "", `$.byId[?@.n > 12345678901234567890].n`: "12345678901234567891",
	`$.byId[?@.n == null].n`: "null", `$.items[?length(@.s) == 2].n`: "1", `$.items[?count(@..*) > 2].n`: "1 3",
	`$.items[?match(@.s, 'a|b')].n`: "", `$.items[?search(@.s, 'a.')].n`: "1", `$.items[?value(@..k) == 2].n`: "1 3",
	`$.items[?search(@.s, $.items[0].s)].n`: "1",
}

func selectAll(ctx context.Context, t *testing.T, source, text string) (string, error) {
	t.Helper()
	path, err := Parse(source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	var all []string
	err = path.Select(ctx, text, func(match string) bool { all = append(all, match); return true })
	return strings.Join(all, " "), err
}

func TestSelect(t *testing.T) {
	for source, want := range selections {
		if got, err := selectAll(t.Context(), t, source, shop); got != want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", source, got, err, want)
		}
	}
}

func TestBadPathsAreRefusedWithTheCause(t *testing.T) {
	for source, want := range map[string]string{
		`$.a[`: "at the end", `$.a[b]`: `at "b]"`, `$.a[0`: "expected ]", `$..`: "a name", `$.a[(@.length-1)]`: "a quoted name",
		`$[?@.a =~ /x/]`: "=~", `$[?@.* == 1]`: "@.* is not a single value", `$[?size(@)]`: "no function size",
		`$[?length(@)]`: "must be compared", `$[?match(@, '(')]`: "missing closing )", `$[?@.a = 1]`: `at "= 1]"`,
		`$[?!@.a == 1]`: "parentheses", `$[?count(1) == 1]`: "takes a path", `$[9007199254740992]`: "too large",
		`$['\uD800']`: "bad escape", "$[?" + strings.Repeat("(", maxLength): "longer than",
	} {
		if _, err := Parse(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", source, err, want)
		}
	}
}

func TestWorkIsBounded(t *testing.T) {
	deep := strings.Repeat(`{"a":`, 5000) + `{"b":1,"c":"` + strings.Repeat("x", 100_000) + `"}` + strings.Repeat("}", 5000)
	wide := `{"rows":[` + strings.Repeat(`{"n":0},`, 50_000) + `{"n":1}],"want":1}`
	for source, text := range map[string]string{`$..b`: deep, `$.rows[?@.n == $.want].n`: wide} {
		if got, err := selectAll(t.Context(), t, source, text); got != "1" || err != nil {
			t.Errorf("%s: got %.20s, %v", source, got, err)
		}
	}
	if _, err := selectAll(t.Context(), t, `$..a..a..z`, deep); !errors.Is(err, ErrTooCostly) {
		t.Errorf("a cubic search: %v", err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := selectAll(ended, t, `$..a..a..z`, deep); !errors.Is(err, context.Canceled) {
		t.Errorf("after the context ended: %v", err)
	}
}

func FuzzSelect(f *testing.F) {
	for source := range selections {
		f.Add(source, shop)
	}
	f.Fuzz(func(t *testing.T, source, text string) {
		path, err := Parse(source)
		if err != nil {
			return
		}
		check := func(match string) bool {
			if json.Valid([]byte(text)) && !json.Valid([]byte(match)) {
				t.Errorf("%s in %s gives %q", source, text, match)
			}
			return true
		}
		_ = path.Select(t.Context(), text, check)
		if array, _ := path.Array(t.Context(), text); array != "" {
			check(array)
		}
	})
}
