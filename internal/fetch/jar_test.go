package fetch

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

const jarHome = weburl.URL("http://a.test/")

// cookieRows stands in for the store: of two rows with one key, the later stands.
type cookieRows map[string]crawl.Cookie

func (s cookieRows) save(rows ...crawl.Cookie) {
	for _, row := range rows {
		if !row.SetAt.Before(s[row.Key].SetAt) {
			s[row.Key] = row
		}
	}
}

func (s cookieRows) jar() *Jar { return NewJar("a.test", slices.Collect(maps.Values(s))) }

func wantCookieHeader(t *testing.T, j *Jar, u weburl.URL, want string) {
	t.Helper()
	if got := j.header(u); got != want {
		t.Errorf("%s gets %.200q, want %.200q", u, got, want)
	}
}

func TestScriptsNeitherSeeNorReplaceHttpOnlyCookies(t *testing.T) {
	j := NewJar("a.test", nil)
	j.Accept(jarHome, []string{"id=secret; HttpOnly", "id=open; Path=/app"})
	j.AcceptFromScript(jarHome, []string{"id=forged", "id=; Max-Age=0", "own=1; HttpOnly"})
	if got := j.ForScripts(jarHome + "app"); !slices.Equal(got, []string{"id=open; Path=/app"}) {
		t.Errorf("a script sees %q", got)
	}
	wantCookieHeader(t, j, jarHome+"app", "id=open; id=secret")
}

func TestCookiesWithControlCharactersAreRejected(t *testing.T) {
	j := NewJar("a.test", nil)
	j.Accept(jarHome, []string{"a=1\x00", "b\x01=1", "c=\x7f", "d=1\r\nX: y", "e=1; x=\x1b", "f=1"})
	wantCookieHeader(t, j, jarHome, "f=1")
}

func TestNoCookieOutlives400Days(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j, rows := NewJar("a.test", nil), cookieRows{}
		rows.save(j.Accept(jarHome, []string{"a=1; Max-Age=99999999999", "b=1; Expires=1 Jan 9999 00:00:00", "c=1"})...)
		time.Sleep(400*24*time.Hour - time.Second)
		wantCookieHeader(t, rows.jar(), jarHome, "a=1; b=1; c=1")
		time.Sleep(2 * time.Second)
		wantCookieHeader(t, rows.jar(), jarHome, "c=1")
		wantCookieHeader(t, j, jarHome, "c=1")
	})
}

func TestASessionOutlivesEveryKindOfLitter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := func(n int) string {
		text := make([]byte, n)
		for i := range text {
			text[i] = byte('a' + random.IntN(26))
		}
		return string(text)
	}
	type page = func(i int) (weburl.URL, string)
	atHome := func(line func(i int) string) page {
		return func(i int) (weburl.URL, string) { return jarHome, line(i) }
	}
	for name, litter := range map[string]page{
		"numbered":         atHome(func(i int) string { return fmt.Sprintf("s%d=1", i) }),
		"like the name":    atHome(func(i int) string { return fmt.Sprintf("session_%d=%s", i, letters(60)) }),
		"hexadecimal":      atHome(func(int) string { return fmt.Sprintf("%x=%s; HttpOnly", random.Uint64(), letters(200)) }),
		"random names":     atHome(func(int) string { return letters(5+random.IntN(9)) + "=" + letters(900) }),
		"short and random": atHome(func(int) string { return letters(6+random.IntN(3)) + "=1" }),
		"of random size":   atHome(func(i int) string { return fmt.Sprintf("c%d=%s", i, letters(random.IntN(4000))) }),
		"largest":          atHome(func(i int) string { return fmt.Sprintf("c%d=%s", i, letters(4090)) }),
		"paths":            func(i int) (weburl.URL, string) { return jarHome, fmt.Sprintf("p=%s; Path=/%d", letters(3000), i) },
		"subdomains": func(i int) (weburl.URL, string) {
			return weburl.URL(fmt.Sprintf("http://h%d.a.test/", i)), "session=x"
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			j, rows := NewJar("a.test", nil), cookieRows{}
			rows.save(j.Accept(jarHome, []string{"session=1"})...)
			for i := range 400 {
				time.Sleep(time.Second)
				u, line := litter(i)
				rows.save(j.Accept(u, []string{line})...)
				if h := j.header(jarHome); !strings.HasPrefix(h, "session=1") || len(h) > 8000 {
					t.Fatalf("%s: after %d pages, the header has %d bytes: %.50s", name, i, len(h), h)
				}
			}
			count, size := 0, 0
			for _, row := range rows {
				if !row.IsRemoval() {
					count, size = count+1, size+len(row.Line)
				}
			}
			if count > maxSiteCookies || size > maxSiteBytes {
				t.Errorf("%s: %d rows have %d bytes", name, count, size)
			}
			wantCookieHeader(t, rows.jar(), jarHome, j.header(jarHome))
		})
	}
}

func TestOnlyACertainRefusalEvictsWhatIsNoLitter(t *testing.T) {
	j, large := NewJar("a.test", nil), strings.Repeat("x", 4000)
	j.Accept(jarHome, []string{"session=1", "idC1=" + large, "idC2=" + large, "idC3=" + large})
	sent := j.header(jarHome)
	if _, resend := j.receive(jarHome, sent, &http.Response{StatusCode: 400}); resend != nil || j.header(jarHome) != sent {
		t.Error("a 400 evicted the pieces of a large value")
	}
	_, resend := j.receive(jarHome, sent, &http.Response{StatusCode: 431})
	if h := j.header(jarHome); resend == nil || len(h) >= len(sent) || !strings.HasPrefix(h, "session=1") {
		t.Errorf("after a 431, the header has %d bytes: %.50s", len(h), h)
	}
}

func TestRowsGiveTheSameCookiesInAnyOrder(t *testing.T) {
	for seed := range uint64(20) {
		random, j := rand.New(rand.NewPCG(seed, 0)), NewJar("a.test", nil)
		var changes []crawl.Cookie
		for i := range 60 {
			line := fmt.Sprintf("c%d=%0*d; Max-Age=%d", random.IntN(15), 1000, i, random.IntN(4)*1000)
			changes = append(changes, j.Accept(jarHome, []string{line})...)
		}
		random.Shuffle(len(changes), func(a, b int) { changes[a], changes[b] = changes[b], changes[a] })
		peer, rows := NewJar("a.test", nil), cookieRows{}
		for _, row := range changes {
			peer.Add(row)
			rows.save(row)
		}
		wantCookieHeader(t, rows.jar(), jarHome, j.header(jarHome))
		wantCookieHeader(t, peer, jarHome, j.header(jarHome))
	}
}

// Release 0.1.0 kept the line as it came, under a key that names the host that set it.
func TestRowsOfTheFirstReleaseAreUnderstood(t *testing.T) {
	rows, at := cookieRows{}, time.Now().Add(-time.Hour)
	for _, row := range [][3]string{
		{"a.test", "a.test;a.test;/;a", "a=old; Domain=a.test"},
		{"www.a.test", "www.a.test;.a.test;/;a", "a=new; Domain=.a.test"},
		{"a.test", "a.test;a.test;/;b", "b=1; Domain=a.test"},
		{"www.a.test", "www.a.test;a.test;/;b", "b=; Domain=a.test; Max-Age=0"},
		{"a.test", "a.test;;/;c", "c=1; Max-Age=60"}, {"a.test", "a.test;;/;d", "d=1; Expires=Thu, 01-Jan-70 00:00:01 GMT"},
		{"a.test", "a.test;;/;e", `e={"é"}`},
	} {
		at = at.Add(time.Second)
		rows.save(crawl.Cookie{Site: "a.test", Key: row[1], URL: "http://" + row[0] + "/", Line: row[2], SetAt: at})
	}
	j := rows.jar()
	wantCookieHeader(t, j, jarHome, `a=new; e={"é"}`)
	rows.save(j.Accept(jarHome, []string{"a=; Domain=a.test; Max-Age=0", "e=2"})...)
	wantCookieHeader(t, rows.jar(), jarHome, "e=2")
}

func TestAHostNamedLoginLeavesTheLoginRecordsAlone(t *testing.T) {
	j := NewJar("login", []crawl.Cookie{
		{Site: "login", Key: "login", SetAt: time.Now()},
		{Site: "login", Key: "link;x", URL: "http://a.test/out", Line: "x", SetAt: time.Now()},
		{Site: "login", Key: "login;;/;a", URL: "http://login/", Line: "a=1", SetAt: time.Now()},
	})
	wantCookieHeader(t, j, "http://login/", "a=1")
	for _, row := range j.Accept("http://login/", nil) {
		if row.IsRemoval() {
			t.Errorf("%s was removed", row.Key)
		}
	}
}
