//go:build unix

package server_test

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/jobs/queue"
	"github.com/dogged-crawler/dogged/internal/jobs/server"
	"github.com/dogged-crawler/dogged/internal/store"
)

func TestEveryDashboardPageAndForm(t *testing.T) {
	onBothStores(t, func(t *testing.T, location string) {
		f := serve(t, location, server.Config{Slots: 1})
		f.wantBody("/", nil, "No job is running.", "of 1 slot", `href="/jobs"`, `href="/logs/"`)
		f.deploy("shop", "1")
		f.wantBody("/projects/schedule", url.Values{"spider": {"shop/tea"}, "_crawl": {"teas"}}, "The job is scheduled.")
		f.schedule("shop", "stalled", "page=stall")
		f.awaitStalled()
		f.awaitJob("stalled", "pid")
		f.schedule("shop", "waiting", "page=later&priority=2.5")
		f.wantBody("/projects/schedule", url.Values{"spider": {"shop/tea"}, "_cron": {"0 0 29 2 *"}, "_zone": {"Europe/Berlin"}},
			"shop.tea is next due", "-02-29 00:00:00 CET")

		home, missing := url.QueryEscape(f.site+"/home"), f.site+"/missing"
		const unknownURL = "/crawl/teas/request?url=http://a.test&search=all" // a full search has no time limit
		for path, texts := range map[string][]string{
			"/":                                   {`id="cancel-2"`, "<polyline", `<td class="n quiet">1</td>`, "page=later", "badge succeeded"},
			"/job/1":                              {`id="state">succeeded<`, `id="tail"`, `id="items"`, `href="/crawl/teas"`},
			"/job/2":                              {`id="state">running<`, "Pages a second", "on node"},
			"/job/3":                              {`id="state">pending<`, "<dd>2.5</dd>", "The job has not started."},
			"/jobs":                               {"<td>waiting</td>", `href="/logs/shop/tea/stalled.log"`, "<td>succeeded</td>", "/job/3/cancel"},
			"/history?arg=page%3Dl*":              {`id="open-3"`},
			"/history?crawl=teas":                 {`id="again-1"`},
			"/projects":                           {"<small>yaml</small>"},
			"/schedules":                          {"<code>0 0 29 2 *</code> in Europe/Berlin"},
			"/crawls":                             {`id="open-teas"`},
			"/crawl/teas":                         {"Tea &lt;b&gt;", "<rect"},
			"/crawl/teas/hosts":                   {strings.TrimPrefix(f.site, "http://")},
			"/crawl/teas/runs":                    {"the first crawl"},
			"/crawl/teas/failures":                {"404 Not Found", "such as " + missing},
			"/crawl/teas/requests?state=failed":   {missing, f.site + "/home"},
			"/crawl/teas/request?url=" + home:     {"as a seed", "/item?type=page"},
			unknownURL:                            {"was never accepted"},
			"/crawl/teas/items?q=TEA+%3Cb":        {"Tea &lt;b&gt;"},
			"/crawl/teas/items?q=title":           {"No item matches"},
			"/crawl/teas/items.csv":               {"Tea <b>"},
			"/logs/shop/":                         {`<a href="tea/">tea/</a>`, "[Directory]"},
			"/logs/shop/tea":                      {"stalled.log", "[text/plain]"},
			"/sweep":                              {"Preview"},
			"/sweep?action=drop&arg=page%3Dlater": {"1 job would be dropped", `<td class="id wide">waiting</td>`},
			"/static/live.js":                     {"keepFresh"},
		} {
			f.wantBody(path, nil, texts...)
		}
		for _, path := range []string{
			"/job/9", "/crawl/none", "/crawl/teas/items.exe", "/crawl/teas/request?id=999", "/crawl/teas/item?key=none",
			"/logs/none", "/logs//shop", "/none",
		} {
			if status, body := f.send(http.MethodGet, path, nil); status != http.StatusNotFound || !strings.Contains(body, "<h1>Not Found</h1>") {
				t.Errorf("%s: status %d\n%s", path, status, body)
			}
		}

		f.wantBody("/sweep", url.Values{"action": {"drop"}, "arg": {"page=later"}}, "1 job dropped (sweep 1).", "Undo")
		f.wantBody("/projects/unschedule", url.Values{"schedule": {"shop.tea"}}, "The schedule was removed.", "Nothing repeats.")
		f.wantBody("/crawl/teas/retry", url.Values{"category": {"http"}}, "1 request made pending again (sweep 1). A job is scheduled")
		f.wantBody("/job/4/cancel?queue", url.Values{}, "The job was taken out of the queue.", "No job is waiting.")
		f.wantBody("/crawl/teas", nil, "Nothing is fetching the 1 pending request", `id="resume"`)
		for range 2 { // a second signal would end the job, whose page never comes
			f.wantBody("/job/2/cancel", url.Values{"signals": {"0"}}, "The job was asked to stop.", `name="signals" value="1"`)
		}
	})
}

var hiddenField = regexp.MustCompile(`<input type="hidden" name="([^"]*)" value="([^"]*)">`)

// hiddenFields returns what a page's forms would send by themselves.
func hiddenFields(page string) url.Values {
	form := url.Values{}
	for _, match := range hiddenField.FindAllStringSubmatch(page, -1) {
		form.Add(match[1], html.UnescapeString(match[2]))
	}
	return form
}

func TestARetryChangesWhatItsPreviewShowedOnce(t *testing.T) {
	onBothStores(t, func(t *testing.T, location string) {
		f := serve(t, location, server.Config{Slots: 1})
		f.deploy("shop", "1")
		f.schedule("shop", "first", "_crawl=teas")
		f.wantOutcome("first", "succeeded")
		preview := hiddenFields(f.wantBody("/crawl/teas/sweep?action=retry", nil, "1 failed request would be made pending again"))
		late := hiddenFields(f.wantBody("/crawl/teas/sweep?action=retry&category=http", nil))
		for range 2 {
			f.wantBody("/crawl/teas/sweep", preview, "1 request made pending again (sweep 1). A job is scheduled")
			f.wantOutcome(f.api("/jobs.json?project=shop", nil).Get("jobs.0.id").Str, "succeeded") // and the request has failed again
		}
		f.wantBody("/crawl/teas/sweep", late, "0 requests made pending again", "1 had moved on since")
		f.wantBody("/daemonstatus.json", nil, `"pending":0,"running":0,"finished":2`)
	})
}

func TestUndoIsOfferedUntilASweepIsUndone(t *testing.T) {
	onBothStores(t, func(t *testing.T, location string) {
		f := serve(t, location, server.Config{Slots: 1})
		f.deploy("shop", "1")
		f.schedule("shop", "first", "_crawl=teas")
		f.wantOutcome("first", "succeeded")
		f.schedule("shop", "stalled", "page=stall") // the jobs after it stay pending
		f.awaitStalled()
		f.schedule("shop", "a", "page=a")
		f.schedule("shop", "b", "page=b")
		undoLink := regexp.MustCompile(`id="undo-(\d+)"`)
		wantOffers := func(path, want string) {
			t.Helper()
			var offered []string
			for _, match := range undoLink.FindAllStringSubmatch(f.wantBody(path, nil), -1) {
				offered = append(offered, match[1])
			}
			if got := strings.Join(offered, " "); got != want {
				t.Errorf("%s offers to undo %q, want %q", path, got, want)
			}
		}
		for _, step := range []struct{ form, offered string }{
			{"action=drop&all=on", "1"},
			{"action=undo&undo=1&arg=page%3Da", "1"},
			{"action=undo&undo=1", ""},
			{"action=priority&priority=1", "4"},
			{"action=priority&priority=2", "5 4"},
			{"action=undo&undo=4", "5 4"}, // too early to change anything
			{"action=undo&undo=5", "4"},
			{"action=undo&undo=4", ""},
			{"action=drop&all=on", "9"},
			{"action=retry&sweep=9", ""},
		} {
			f.wantBody("/sweep", must(url.ParseQuery(step.form)))
			wantOffers("/sweep", step.offered)
		}
		wantOffers("/sweep?before=2", "")

		for _, step := range []struct{ form, offered string }{
			{"action=drop&state=failed", "1"},
			{"action=retry&sweep=1&url=*/other", "1"},
			{"action=retry&sweep=1", ""},
		} {
			f.wantBody("/crawl/teas/sweep", must(url.ParseQuery(step.form)))
			wantOffers("/crawl/teas/runs", step.offered)
		}
	})
}

func TestAMistakeIsShownBesideItsField(t *testing.T) {
	t.Parallel()
	f := serve(t, t.TempDir(), server.Config{})
	f.deploy("shop", "1")
	for _, c := range []struct{ path, query, field, problem string }{
		{"/projects/schedule", "_max_time=soon", "_max_time", "such as"},
		{"/projects/schedule", "priority=high", "priority", "not a finite number"},
		{"/projects/schedule", "args=pgae%3Da", "args", "no argument"},
		{"/projects/schedule", "args=page", "args", "NAME=VALUE"},
		{"/projects/schedule", "settings=delay%3Dsoon", "settings", "delay is invalid"},
		{"/projects/schedule", "_crawl=a/b", "_crawl", "cannot be a name"},
		{"/projects/schedule", "version=7", "version", "not found"},
		{"/projects/schedule", "_cron=@every -5m", "_cron", "more than zero"},
		{"/projects/schedule", "repeat=on", "_cron", "say when"},
		{"/projects/schedule", "_cron=@daily&_zone=Berlin", "_zone", "no time zone"},
		{"/sweep", "action=priority", "priority", "give the new priority"},
		{"/sweep", "action=drop&arg=page", "arg", "NAME=VALUE"},
		{"/projects/deploy", "project=shop", "egg", "choose a file"},
	} {
		form := must(url.ParseQuery("spider=shop/tea&" + c.query))
		status, body := f.send(http.MethodPost, c.path, form)
		_, field, _ := strings.Cut(body, `name="`+c.field+`" aria-invalid="true"`)
		if field, _, _ = strings.Cut(field, "</label>"); status != http.StatusBadRequest || !strings.Contains(field, c.problem) ||
			!strings.Contains(field, form.Get(c.field)) {
			t.Errorf("%s: status %d, and the field is %q", c.query, status, field)
		}
	}
	f.wantBody("/daemonstatus.json", nil, `"pending":0`)
}

func TestRunAgainKeepsWhatTheFormCannotShow(t *testing.T) {
	t.Parallel()
	location := t.TempDir()
	f := serve(t, location, server.Config{})
	f.deploy("shop", "1")
	f.schedule("shop", "first", "page=a%0Ab&setting=header%3DX-Key:+s3cret")
	page := f.wantBody("/new?again=1", nil, ">page=a b<", ">header=***<")
	form := hiddenFields(page)
	form["spider"], form["args"], form["settings"] = []string{"shop/tea"}, []string{"page=a b"}, []string{"header=***\r\ndelay=1s"}
	f.wantBody("/projects/schedule", form, "The job is scheduled.")
	jobs := must(queue.Open(must(store.Locate(location))))
	defer jobs.Close()
	if again := must(jobs.Job(2)); again.Args["page"] != "a\nb" || again.Settings["header"] != "X-Key: s3cret" || again.Settings["delay"] != "1s" {
		t.Errorf("%+v", again.Spec)
	}
}
