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

func (rc *remoteChecker) verdictFor(occ occurrence, o *Options) Verdict {
	fetched := cmp.Or(rc.remembered[occ.url], rc.results[occ.url])
	switch {
	case fetched == nil && len(occ.url) > maxURL:
		return Verdict{Status: Unknown, Info: fmt.Sprintf("the URL is longer than %d bytes", maxURL)}
	case fetched == nil || occ.anchor != "" && fetched.failure == nil && !fetched.Read:
		return rc.pendingVerdict(&crawl.Request{Host: occ.url.Host()})
	case fetched.failure != nil:
		return rc.failureVerdict(fetched, o)
	case o.ignores(fetched.Final): // the result was cached before the pattern was added
		return Verdict{Status: Ignored, Code: fetched.Code, Info: "redirected to a URL that is ignored: " + fetched.Final}
	case fetched.lacksAnchor(occ.anchor):
		v := missingAnchor(occ.anchor, fetched.Code)
		v.Info += fetched.redirectSuffix()
		return v
	case len(fetched.Trail.Statuses) == 0 || fetched.Final == fetched.URL: // e.g. a redirect to itself, to set a cookie
		return Verdict{Status: Working, Code: fetched.Code}
	}
	to := fetched.Final
	if fragment := cmp.Or(fetched.Trail.Fragment, occ.fragment); fragment != "" {
		to += "#" + fragment
	}
	if o.allowsRedirect(fetched.URL, fetched.Final) {
		return Verdict{Status: Working, Code: fetched.Code, Info: "allowed to redirect to " + to}
	}
	temporary := func(code int) bool {
		return code != http.StatusMovedPermanently && code != http.StatusPermanentRedirect
	}
	codes := fetched.Trail.Statuses
	return Verdict{Status: Redirected, Code: codes[len(codes)-1], Info: to, Permanent: !slices.ContainsFunc(codes, temporary)}
}

// statusRequestDenied is the status that LinkedIn sends to any client that is not a browser.
const statusRequestDenied = 999

func (rc *remoteChecker) failureVerdict(fetched *fetchResult, o *Options) Verdict {
	r := fetched.failure
	v := Verdict{Status: Unknown, Code: r.Status, Info: r.Reason.Text + fetched.redirectSuffix(), InfoHasCode: reasonHasStatus(r)}
	switch {
	case r.State == crawl.Dropped:
		v.Status, v.Info = Ignored, r.Reason.Text+": "+fetched.Final
	case r.State != crawl.Failed:
		return rc.pendingVerdict(r)
	case o.accepts(r.Status, fetched.URL, fetched.Final) && r.Category == crawl.HTTP:
		v.Status, v.Info = Working, "accepted: "+v.Info
	case r.Category == crawl.Timeout || r.Category == crawl.RateLimited || r.Category == crawl.Proxy ||
		slices.Contains([]int{http.StatusRequestTimeout, http.StatusServiceUnavailable, http.StatusGatewayTimeout}, r.Status):
		v.Cause = Unanswered
	case r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden || r.Status == statusRequestDenied:
		v.Cause = Denied
	case r.Category == crawl.Parse || r.Category == crawl.Limit && r.Status/100 != 3: // e.g. --max-body: stays unknown
	default:
		v.Status = Broken
	}
	if v.Status == Unknown && r.Label == labelInput { // otherwise a check that could read none of its inputs would pass
		v.Cause = Unanswered
	}
	return v
}

// reasonHasStatus reports whether a request's reason states its HTTP status. The reason does when the status itself made
// the attempt fail. It does not after a redirect, or when the body or the handler was the problem.
func reasonHasStatus(r *crawl.Request) bool {
	if http.StatusText(r.Status) == "" { // reports show a code with no name as "999 (999)", but as "999 at URL" after a redirect
		return r.Category == crawl.HTTP && r.State == crawl.Failed && r.Target().URL != r.URL
	}
	if r.State == crawl.Pending { // a request that waits for its host, or for a GET after its HEAD, has no category
		return r.Status >= http.StatusBadRequest && r.Reason.Text != ""
	}
	return r.Category == crawl.HTTP || r.Category == crawl.RateLimited
}

// pendingVerdict is the verdict on a request that is still pending.
func (rc *remoteChecker) pendingVerdict(r *crawl.Request) Verdict {
	info := cmp.Or(r.Reason.Text, "not asked")
	if rc.budget.Exceeded(r.Host) || rc.stopCause == nil {
		info += "; " + r.Host + " needs more time than --patience allows"
	} else {
		info += "; " + rc.stopCause.Error()
	}
	if i := slices.IndexFunc(rc.paused, func(p crawl.Pause) bool { return p.Host == r.Host }); i >= 0 {
		info += fmt.Sprintf("; it is paused until %s after %s", human.Clock(rc.paused[i].Until), rc.paused[i].Reason)
		info += ", unless 'dogged unpause --check' lifts that"
	}
	return Verdict{Status: Unknown, Code: r.Status, Info: info, InfoHasCode: reasonHasStatus(r), Cause: Unanswered}
}

// inputVerdict returns the verdict on a URL that the user named, or the zero Verdict if the URL was read as a source.
func (rc *remoteChecker) inputVerdict(u weburl.URL) Verdict {
	switch fetched := rc.results[u]; {
	case fetched == nil || fetched.failure != nil:
		return rc.verdictFor(occurrence{url: u}, rc.options)
	case !fetched.IsSource:
		return Verdict{Status: Unknown, Code: fetched.Code, Info: "it is no page, text or sitemap, so it has no links to check"}
	}
	return Verdict{}
}
