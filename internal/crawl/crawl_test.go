package crawl

import (
	"reflect"
	"strings"
	"testing"
)

func TestNamesAndWindowLabels(t *testing.T) {
	for _, c := range []struct {
		text            string
		isName, isLabel bool
	}{
		{"shop", true, true},
		{"2030-01-31", true, true},
		{"Bücher_v1.2", true, true},
		{"cafe\u0301", true, true},
		{strings.Repeat("a", 200), true, true},
		{strings.Repeat("a", 201), false, false},
		{"", false, true},
		{"2030-01-31T08:00+01:00", false, true},
		{":8", false, false},
		{"..", false, false},
		{"-rf", false, false},
		{"a/b", false, false},
		{`a\b`, false, false},
		{"a b", false, false},
		{"a\n", false, false},
		{"a\xff", false, false},
	} {
		if name, label := CheckName(c.text), CheckWindow(c.text); (name == nil) != c.isName || (label == nil) != c.isLabel {
			t.Errorf("%q as a name: %v; as a label: %v", c.text, name, label)
		}
	}
}

func TestFieldsThatFeedsAddAreReserved(t *testing.T) {
	for name, allowed := range map[string]bool{"url": true, "_id": true, "_url": false, "_version": false, "_change": false} {
		if err := CheckField(name); (err == nil) != allowed {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestBecauseMakesTextSafeToStore(t *testing.T) {
	long := strings.Repeat("x", 1999)
	for _, c := range []struct{ name, text, want string }{
		{"plain", "no price", "no price"},
		{"empty", "", "no reason given"},
		{"NUL and invalid UTF-8", "a\x00b\xffc", "a\uFFFDb\uFFFDc"},
		{"at the limit", long + "y", long + "y"},
		{"over the limit", long + "yz", long + "y…"},
		{"cut inside a character", long + "é", long + "\uFFFD…"},
	} {
		if got := NewReason(c.text); got != (Reason{Text: c.want}) {
			t.Errorf("%s: got %+q", c.name, got)
		}
	}
}

func TestReasonsAsShownToUsers(t *testing.T) {
	for reason, want := range map[Reason]string{
		{}:                               "",
		{Text: "404 Not Found"}:          "404 Not Found",
		{Wait: WaitForHost, Text: "429"}: "put off after: 429",
		{Wait: WaitForLogin}:             "it waits for a new login",
	} {
		if got := reason.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestApplyingAStateChange(t *testing.T) {
	for _, c := range []struct {
		name   string
		change StateChange
		old    []byte
		want   string // empty for an error
	}{
		{"set a new name", StateChange{Value: []byte(`"a"`)}, nil, `"a"`},
		{"set replaces a counter", StateChange{Value: []byte("null"), Add: 1}, []byte("7"), "null"},
		{"a counter starts at 0", StateChange{Add: 2}, nil, "2"},
		{"subtract", StateChange{Add: -9}, []byte("7"), "-2"},
		{"a large counter stays exact", StateChange{Add: 1}, []byte("9007199254740992"), "9007199254740993"},
		{"add to a string", StateChange{Add: 1}, []byte(`"7"`), ""},
		{"add to a fraction", StateChange{Add: 1}, []byte("1.5"), ""},
	} {
		if got, err := c.change.Apply(c.old); string(got) != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s: got %s, %v", c.name, got, err)
		}
	}
}

func TestSetState(t *testing.T) {
	empty, done, unfinished := RequestCounts{}, RequestCounts{Accepted: 1, Done: 1}, RequestCounts{Accepted: 1, Pending: 1}
	for _, c := range []struct {
		name     string
		requests RequestCounts
		workers  int
		outcome  string
		owned    bool
		want     string
	}{
		{"everything is done", done, 0, Finished, false, Finished},
		{"a peer is still closing its feeds", done, 1, Finished, false, Finished},
		{"a request was retried after the end", unfinished, 0, Finished, false, Stopped},
		{"a new window was opened after the end", empty, 0, Finished, false, Stopped},
		{"a worker is alive", unfinished, 1, Interrupted, false, Running},
		{"the first run is starting", empty, 0, "", true, Running},
		{"the first run died while starting", empty, 0, "", false, Interrupted},
		{"the run died", unfinished, 0, Interrupted, false, Interrupted},
		{"the run died after its last page", done, 0, Interrupted, false, Interrupted},
		{"the run was stopped", unfinished, 0, Stopped, false, Stopped},
		{"another command holds the lock", unfinished, 0, Stopped, true, Stopped},
	} {
		s := Status{Requests: c.requests, Workers: make([]Worker, c.workers)}
		if s.SetState(c.outcome, c.owned); s.State != c.want {
			t.Errorf("%s: got %s, want %s", c.name, s.State, c.want)
		}
	}
}

func TestAWindowIsCompleteOnlyIfFinishedWithASeedDone(t *testing.T) {
	for _, c := range []struct {
		status Status
		want   bool
	}{
		{Status{}, false},
		{Status{Requests: RequestCounts{Accepted: 1, Failed: 1}}, false},
		{Status{Requests: RequestCounts{Accepted: 2, Done: 1, InFlight: 1}, SeedsDone: 1}, false},
		{Status{Requests: RequestCounts{Accepted: 2, Done: 1, Failed: 1}, SeedsDone: 1}, true},
	} {
		if got := c.status.Complete(); got != c.want {
			t.Errorf("%+v: got %v", c.status.Requests, got)
		}
	}
}

func TestTargetFollowsRedirects(t *testing.T) {
	const first, next = "http://a.test/", "http://b.test/"
	body := []byte("q=1")
	for _, c := range []struct {
		name string
		hop  *Hop
		want Target
	}{
		{"no redirect", nil, Target{first, "POST", body, true}},
		{"a 307 from a public host", &Hop{URL: next}, Target{next, "POST", body, false}},
		{"a 303 from a public host", &Hop{URL: next, Get: true}, Target{next, "GET", nil, false}},
		{"a 303 from a private host", &Hop{URL: next, Get: true, Private: true}, Target{next, "GET", nil, true}},
	} {
		r := Request{URL: first, Method: "POST", Body: body, Private: true, Hop: c.hop}
		if got := r.Target(); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}

func TestQueueOrderIsPriorityThenPosition(t *testing.T) {
	ordered := []QueueEntry{{Priority: 1, Position: 9}, {Position: 2}, {Position: 3}, {Priority: -1, Position: 1}}
	for i, a := range ordered {
		for j, b := range ordered {
			if a.Before(b) != (i < j) {
				t.Errorf("%+v.Before(%+v) = %v", a, b, a.Before(b))
			}
		}
	}
}
