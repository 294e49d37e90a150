package seed

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dogged-crawler/dogged/internal/weburl"
)

func TestARowsURLDoesNotDependOnTheRowsBefore(t *testing.T) {
	origin := rapid.SampledFrom([]string{
		"http://a.test", "http://a.test/", "http://a.test/", "http://a.test:81/", "https://a.test/", "HTTP://A.test:80/",
		"http://u:p@a.test/",
	})
	parts := rapid.SliceOfN(rapid.SampledFrom(strings.Split(`/,/,x,.,..,%2e,%,?,#,@,:,\,',é, ,`+"\t", ",")), 0, 5)
	rapid.Check(t, func(t *rapid.T) {
		var parser urlParser
		for range 10 {
			text := origin.Draw(t, "origin") + strings.Join(parts.Draw(t, "path"), "")
			got, gotUser, gotErr := parser.parse(text)
			want, wantUser, wantErr := weburl.Parse(text)
			if got != want || gotUser.String() != wantUser.String() || (gotErr == nil) != (wantErr == nil) {
				t.Fatalf("%q gives %q, %v, %v; want %q, %v, %v", text, got, gotUser, gotErr, want, wantUser, wantErr)
			}
		}
	})
}
