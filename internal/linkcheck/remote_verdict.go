package linkcheck

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/text/human"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

func (w *web) judge(p place) Verdict {
	a := cmp.Or(w.recalled[p.url], w.answers[p.url])
	switch {
	case a == nil && len(p.url) > maxURL:
		return Verdict{Status: Unknown, Info: fmt.Sprintf("the URL is longer than %d bytes", maxURL)}
	case a == nil || p.anchor != "" && a.failure == nil && !a.Read:
		return w.unanswered(&crawl.Request{Host: p.url.Host()})
	case a.failure != nil:
		return w.judgeFailure(a)
	case w.ignore.match(a.Final): // it was remembered from before the pattern was
		return Verdict{Status: Ignored, Code: a.Code, Info: "redirected to a URL that is ignored: " + a.Final}
	case a.lacks(p.anchor):
		v := missingAnchor(p.anchor, a.Code)
		v.Info += a.at()
		return v
	case len(a.Trail.Statuses) == 0 || a.Final == a.URL: // it may have come round by way of a cookie
		return Verdict{Status: Working, Code: a.Code}
	}
	to := a.Final
	if fragment := cmp.Or(a.Trail.Fragment, p.fragment); fragment != "" {
		to += "#" + fragment
	}
	if w.allowsRedirect(a.URL, a.Final) {
		return Verdict{Status: Working, Code: a.Code, Info: "allowed to redirect to " + to}
	}
	temporary := func(code int) bool {
		return code != http.StatusMovedPermanently && code != http.StatusPermanentRedirect
	}
	codes := a.Trail.Statuses
	return Verdict{Status: Redirected, Code: codes[len(codes)-1], Info: to, Permanent: !slices.ContainsFunc(codes, temporary)}
}

// LinkedIn answers so to whatever is no browser.
const statusRequestDenied = 999

func (w *web) judgeFailure(a *answer) Verdict {
	r := a.failure
	v := Verdict{Status: Unknown, Code: r.Status, Info: r.Reason.Text + a.at()}
	switch {
	case r.State == crawl.Dropped:
		v.Status, v.Info = Ignored, r.Reason.Text+": "+a.Final
	case r.State != crawl.Failed:
		return w.unanswered(r)
	case w.accepts(r.Status, a.URL, a.Final) && r.Category == crawl.HTTP:
		v.Status, v.Info = Working, "accepted: "+v.Info
	case r.Category == crawl.Timeout || r.Category == crawl.RateLimited || r.Category == crawl.Proxy ||
		slices.Contains([]int{http.StatusRequestTimeout, http.StatusServiceUnavailable, http.StatusGatewayTimeout}, r.Status):
		v.Cause = Unanswered
	case r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden || r.Status == statusRequestDenied:
		v.Cause = Denied
	case r.Category == crawl.Parse || r.Category == crawl.Limit && r.Status/100 != 3: // a limit of ours, other than on redirects
	default:
		v.Status = Broken
	}
	if v.Status == Unknown && r.Label == asInput { // or a check that read nothing would pass
		v.Cause = Unanswered
	}
	return v
}

// unanswered is the verdict on a request that is still pending.
func (w *web) unanswered(r *crawl.Request) Verdict {
	info := cmp.Or(r.Reason.Text, "not asked")
	if w.budget.Exceeded(r.Host) || w.stopped == nil {
		info += "; " + r.Host + " needs more time than --patience allows"
	} else {
		info += "; " + w.stopped.Error()
	}
	if i := slices.IndexFunc(w.paused, func(p crawl.Pause) bool { return p.Host == r.Host }); i >= 0 {
		info += fmt.Sprintf("; it is paused until %s after %s", human.Clock(w.paused[i].Until), w.paused[i].Reason)
	}
	return Verdict{Status: Unknown, Code: r.Status, Info: info, Cause: Unanswered}
}

// judgeInput has no verdict on a URL that was read.
func (w *web) judgeInput(u weburl.URL) Verdict {
	switch a := w.answers[u]; {
	case a == nil || a.failure != nil:
		return w.judge(place{url: u})
	case !a.IsSource:
		return Verdict{Status: Unknown, Code: a.Code, Info: "it is no page, text or sitemap, so it has no links to check"}
	}
	return Verdict{}
}
