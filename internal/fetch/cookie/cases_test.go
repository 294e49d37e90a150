package cookie_test

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// A browserCase is a few requests, on a site of its own. An @ in it stands for that site.
type browserCase struct {
	steps []step
	// deliberate says why dogged's last Cookie header is ours, and not Chromium's. docs/cookies.md lists each reason.
	deliberate, ours string
}

// step is a request, and the Set-Cookie lines and Date of its response.
type step struct {
	url   string
	lines []string
	date  string
}

func at(url string, lines ...string) step { return step{url: url, lines: lines} }

func steps(all ...step) browserCase { return browserCase{steps: all} }

// plain sets cookies over http, and asks for the same page again.
func plain(lines ...string) browserCase { return steps(at("http://@/", lines...), at("http://@/")) }

func secure(lines ...string) browserCase {
	return steps(at("https://@/", lines...), at("https://@/"), at("http://@/"), at("https://www.@/"))
}

// domain sets a cookie on a subdomain, and visits the hosts around it.
func domain(attribute string) browserCase {
	return steps(at("http://www.@/", "a=1; "+attribute),
		at("http://www.@/"), at("http://@/"), at("http://x.www.@/"), at("http://xwww.@/"))
}

func path(attribute string, paths ...string) browserCase {
	c := steps(at("http://@/dir/page", "a=1; "+attribute))
	for _, path := range paths {
		c.steps = append(c.steps, at("http://@"+path))
	}
	return c
}

// each sets a cookie for each value of an attribute.
func each(attribute string, values ...string) browserCase {
	var lines []string
	for i, value := range values {
		lines = append(lines, fmt.Sprintf("c%d=1; %s=%s", i, attribute, value))
	}
	return plain(lines...)
}

func numberedLines(format string, from, to int) (lines []string) {
	for i := from; i < to; i++ {
		lines = append(lines, fmt.Sprintf(format, i))
	}
	return lines
}

func browserCases() map[string]browserCase {
	x, date := func(n int) string { return strings.Repeat("x", n) }, func(d time.Duration) string {
		return time.Now().Add(d).UTC().Format(http.TimeFormat)
	}
	const past = "Thu, 01 Jan 2015 00:00:00 GMT"
	pairs := func(lines ...string) string { return strings.Join(lines, "; ") }
	return map[string]browserCase{
		"odd values": plain(`a="b c"`, `b={"a":"é, b"}`, `c="x;y"`, "d=", "e==f=", "f=\xff\xfe", `g=\"`, "h=%3B+", `i="`,
			"j=1, k=2"),
		"odd names":  plain("a b=1", "[c]=1", "é=1", `"q"=1`, "$Version=1", "Path=/x", "A=1", "a=2", "\xff=1"),
		"spaces":     plain(" a = 1 ", "b\t=\t2\t;\tPath\t=\t/", "c=\u00a03\u00a0", "d=4;;;", "e=5 ; = ; x"),
		"inner tabs": plain("a=1\t2", "b\tc=1", "d=1; x=y\tz", "e=1; x\ty", "f=1"),

		"nameless":               plain("token"),
		"nameless with =":        plain("a=1", "=token"),
		"nameless replaced":      plain("one", "two"),
		"nameless hiding a name": plain("=a=b"),
		"nameless deleted":       plain("one", "a=1", "two; Max-Age=0"),
		"empty":                  plain("one", "", "=", ";", "; a=1", " = ; Path=/"),

		"largest":      plain("a="+x(4095), "b="+x(4096)),
		"largest name": plain(x(4096)+"=", x(4097)),
		"long line":    plain("a=1" + strings.Repeat("; x="+x(1000), 9)),
		"long attributes": plain("a=1; Path=/"+x(1023), "b=1; Path=/"+x(1024), "c=1; Domain="+x(1025),
			"d=1; Path=/y; Path=/"+x(1024)),
		"many attributes": plain("a=1" + strings.Repeat("; x", 30) + "; Max-Age=0"),
		"split value":     plain("id=chunks-3", "idC1="+x(4000), "idC2="+x(4000), "idC3="+x(3000)),
		"as many as fit":  plain(numberedLines("c%d=1", 0, 180)...),
		"one too many":    plain(numberedLines("c%d=1", 0, 181)...),

		"past dates": each("Expires", "Thu, 01-Jan-70 00:00:01 GMT", "Thu, 01 Jan 1970 00:00:00 GMT",
			"Thursday, 01-Jan-15 00:00:00 GMT",
			"Thu Jan  1 00:00:00 2015", `"`+past+`"`, "1 january 2015 0:0:0", "00:00:00 2015 JAN 1",
			"Thu, 01/Jan/2015 00:00:00 +0100",
			"Mon, 01 Jan 1601 00:00:00 GMT", "1 Jan 99 00:00:00", "1 Jan 0 00:00:00", "Thu, 01 Jan 2015 00:00:00.123Z",
			"29 Feb 2016 00:00:00",
			"1 Jan 1600 00:00:00", "Mon, 01 Jan 0001 00:00:00 GMT", "1 Jan 100 00:00:00", "1 Jan 02015 00:00:00"),
		"future dates": each("Expires", date(time.Hour), "1 Jan 69 00:00:00", "Fri, 31 Dec 9999 23:59:59 GMT",
			"1 Jan 99999 00:00:00"),
		"no dates": each("Expires", "", "0", "-1", "never", "2015-01-01T00:00:00Z", "1 Jan 2015", "1 Jan 2015 00:00",
			"31 Apr 2015 00:00:00",
			"0 Jan 2015 00:00:00", "1 Jan 2015 24:00:00", "1 Jan 2015 00:60:00", "1 Jan 2015 00:00:61", "1 Mai 2015 00:00:00",
			"29 Feb 2015 00:00:00", "1 Jan 002015 00:00:00"),
		"odd dates": each("Expires", "1st Jan 2015 00:00:00", "1 Jan 2015 00:00:60", "1 Jan 2015x 00:00:00",
			"1 Jan 2015 00:00:001",
			"1 Jan 2015 000:00:00", "1x Jan 2015 00:00:00", "1 Jan 2015 00:00:00Z", "1 Jan 2015 00:00:100", "1 Jan 2015 0:0:0:0"),
		"Max-Age": each("Max-Age", "0", "-1", "60", "+60", "+0", "", "x", "0x", "0.5", `"0"`, "-", "00", "99999999999999999999",
			"-99999999999999999999", "1 0"),
		"Max-Age and Expires": plain("a=1; Max-Age=60; Expires="+past, "b=1; Expires="+date(time.Hour)+"; Max-Age=0",
			"c=1; Max-Age=x; Expires="+past, "d=1; Max-Age=0; Max-Age=60", "e=1; Max-Age=0; Max-Age=x",
			"f=1; Expires="+past+"; Expires=x"),
		"slow server clock": steps(step{"http://@/", []string{"a=1; Expires=" + date(-time.Hour)}, date(-2 * time.Hour)},
			at("http://@/")),
		"fast server clock": steps(step{"http://@/", []string{"a=1; Expires=" + date(time.Hour)}, date(2 * time.Hour)},
			at("http://@/")),
		"deleted": steps(at("http://@/", "a=1", "b=1", "c=1; Domain=@"),
			at("http://@/", "a=; Expires=Thu, 01-Jan-70 00:00:01 GMT", "b=; Path=/x; Max-Age=0", "c=; Max-Age=0"),
			at("http://@/")),

		"host only":        domain(""),
		"own domain":       domain("Domain=www.@"),
		"parent domain":    domain("DOMAIN=.@"),
		"upper case":       domain("Domain=WWW.@"),
		"child domain":     domain("Domain=x.www.@"),
		"part of a label":  domain("Domain=ww.@"),
		"top-level domain": domain("Domain=test"),
		"empty domain":     domain("Domain=@; Domain="),
		"last domain":      domain("Domain=other.test; Domain=@"),
		"bad domains": plain("a=1; Domain=.", "b=1; Domain=..@", "c=1; Domain=@.", "d=1; Domain=@:80", `e=1; Domain="@"`,
			"f=1; Domain=http://@"),
		"host and domain": plain("a=1", "a=2; Domain=@"),
		"public suffix": steps(at("http://a.co.uk/", "a=1; Domain=co.uk", "b=1; Domain=a.co.uk"), at("http://x.a.co.uk/"),
			at("http://b.co.uk/")),
		"suffix as host": steps(at("http://github.io/", "a=1; Domain=github.io"), at("http://github.io/"),
			at("http://a.github.io/")),
		"one label": steps(at("http://login/", "a=1; Domain=login", "b=1; Domain=.login"), at("http://login/"),
			at("http://a.login/")),
		"trailing dot": steps(at("http://@./", "a=1", "b=1; Domain=@", "c=1; Domain=@."), at("http://@./"), at("http://@/")),
		"other alphabet": steps(at("http://xn--bcher-kva.@/", "a=1; Domain=bücher.@", "b=1; Domain=xn--bcher-kva.@"),
			at("http://xn--bcher-kva.@/")),
		"address": steps(at("http://127.0.0.1/", "a=1; Domain=127.0.0.1", "b=1; Domain=0.0.1", "c=1; Domain=.127.0.0.1",
			"d=1; Secure"),
			at("http://127.0.0.1/")),
		"other port": steps(at("http://@/", "a=1"), at("http://@:8080/"), at("https://@/")),

		"default path":     path("", "/dir", "/dir/", "/dirt", "/", "/DIR/"),
		"relative path":    path("Path=other", "/dir/x", "/other"),
		"quoted path":      path(`Path="/"`, "/dir/x", "/"),
		"trailing slash":   path("Path=/a/", "/a", "/a/", "/a/b"),
		"last path":        path("Path=/a; path=", "/a", "/dir/x"),
		"space in a path":  path("Path=/a b", "/a%20b"),
		"accent in a path": path("Path=/é", "/%C3%A9"),
		"escape in a path": path("Path=/%61", "/a", "/%61"),
		"dots in a path":   path("Path=/a/../b", "/a", "/b"),
		"query in a path":  path("Path=/a?b", "/a", "/a?b", "/a%3Fb"),
		"odd default path": steps(at("http://@/a;b//c?d/e", "a=1"), at("http://@/a;b//"), at("http://@/a;b"), at("http://@/a")),
		"order":            steps(at("http://@/", "z=1", "a=1; Path=/a", "m=1", "z=2; Path=/a/b"), at("http://@/a/b")),
		"order of changes": steps(at("http://@/", "a=1", "b=1", "c=1"), at("http://@/", "b=2", "a=1"), at("http://@/")),

		"Secure":           secure("a=1; Secure", "b=1; secure=no", "c=1; HttpOnly"),
		"Secure over http": steps(at("http://@/", "a=1; Secure"), at("https://@/")),
		"Secure on localhost": steps(at("http://a.localhost/", "a=1; Secure", "__Host-b=1; Secure; Path=/"),
			at("http://a.localhost/")),
		"Secure is left alone": steps(at("https://@/", "a=1; Secure", "b=1; Secure", "c=1; Secure", "d=1; Secure; Path=/x"),
			at("http://@/", "a=2", "b=; Max-Age=0", "c=2; Path=/x; Domain=@", "d=2"), at("https://@/x"), at("http://@/x")),
		"__Secure-": secure("__Secure-a=1; Secure", "__Secure-b=1", "__SECURE-c=1", "__Secure=1",
			"__Secure-d=1; Secure; Domain=@"),
		"__Host-": secure("__Host-a=1; Secure; Path=/", "__Host-b=1; Secure", "__Host-c=1; Path=/", "__host-d=1",
			"__Host-e=1; Secure; Path=/; Domain=@", "__Host-f=1; Secure; Path=/; Domain="),
		"__Http-": secure("__Http-a=1; Secure; HttpOnly", "__Http-b=1; Secure", "__Host-Http-c=1; Secure; Path=/",
			"__Host-Http-d=1; Secure; Path=/; HttpOnly"),
		"nameless prefix": secure("ok", "=__Secure-a; Secure", "__host-b; Secure; Path=/"),
		"SameSite": secure("a=1; SameSite=None", "b=1; SameSite=none; Secure", "c=1; SameSite=Lax", "d=1; SameSite=odd",
			"e=1; Partitioned", "f=1; Partitioned; Secure"),

		"session among litter": {
			steps:      plain(append([]string{"session=1"}, numberedLines("c%d=1", 0, 180)...)...).steps,
			deliberate: "litter is evicted before older cookies",
			ours:       pairs(append([]string{"session=1"}, numberedLines("c%d=1", 31, 180)...)...),
		},
		"Priority": {
			steps:      plain(append([]string{"c0=1; Priority=High"}, numberedLines("c%d=1", 1, 181)...)...).steps,
			deliberate: "Priority is ignored",
			ours:       pairs(numberedLines("c%d=1", 31, 181)...),
		},
		"large litter": {
			steps:      plain(numberedLines("c%d="+x(1000), 0, 9)...).steps,
			deliberate: "litter is evicted from a header over 7 KiB",
			ours:       pairs(numberedLines("c%d="+x(1000), 2, 9)...),
		},
		"Partitioned twin": {
			steps:      []step{at("https://@/", "a=1; Secure", "a=2; Secure; Partitioned"), at("https://@/")},
			deliberate: "cookies are not partitioned",
			ours:       "a=2",
		},
	}
}
