package suggest

import (
	"fmt"
	"strings"
	"testing"
)

func TestHint(t *testing.T) {
	for _, c := range []struct{ name, choices, want string }{
		{"folow", "items follow next", `did you mean "follow"?`},
		{"FOLLOW", "items follow next", `did you mean "follow"?`},
		{"pagez", "paged page pages", `did you mean "page"?`}, // a tie goes to the first in alphabetical order
		{"max_page", "max_age max_pages_", `did you mean "max_age"?`},
		{"requestimeot", "request_timeout", `did you mean "request_timeout"?`}, // a long name may have more typos
		{"links", "next items follow", "use one of: follow, items, next"},
		{"id", "as url", "use one of: as, url"},
		{"a", "", "there are none"},
	} {
		choices := strings.Fields(c.choices)
		if got := Hint(c.name, choices); got != c.want {
			t.Errorf("%s among %s: got %s, want %s", c.name, c.choices, got, c.want)
		}
		if strings.Join(choices, " ") != c.choices {
			t.Errorf("the caller's choices were reordered: %s", choices)
		}
	}
}

func TestCheck(t *testing.T) {
	for name, want := range map[string]string{"csv": "<nil>", "CSV": `"CSV" is unknown; did you mean "csv"?`} {
		if got := fmt.Sprint(Check(name, []string{"json", "csv"})); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
