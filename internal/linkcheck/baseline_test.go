package linkcheck

import (
	"strings"
	"testing"
)

func TestABaselineLetsOnlyOldBreakagePass(t *testing.T) {
	scenario(t, func(f *fixture) {
		const baseline = "baseline: known.jsonl"
		f.write("a.md", "[](gone.md) [](http://gone.test/)", "b.md", "[](lost.md)")
		if err := f.try("inputs: .", baseline); err == nil || !strings.Contains(err.Error(), "--update-baseline") {
			f.Errorf("with no file: %v", err)
		}
		f.check("inputs: .", baseline, "update_baseline: true")
		f.wantFailures(false, false)

		f.write("a.md", "\n\n[](gone.md) [](http://gone.test/) [](gone.md) [](lost.md)")
		f.check("inputs: ./a.md", baseline)
		f.want("gone.md ignored 0 in the baseline\ngone.test/ ignored\ngone.md broken\nlost.md broken")

		// What a check does not look at stays in the baseline.
		f.write("a.md", "[](http://gone.test/)")
		f.check("inputs: a.md", baseline, "offline: true")
		if !strings.HasPrefix(f.notices[0], "Mended since the baseline: 1 link.") {
			f.Errorf("%q", f.notices)
		}
		f.check("inputs: a.md", baseline, "offline: true", "update_baseline: true")
		f.wantFile("known.jsonl", `{"source":"a.md","url":"http://gone.test/"}`+"\n"+`{"source":"b.md","url":"lost.md"}`+"\n")
	})
}

func TestAnUpdateKeepsTheEntriesThatItCouldNotCheck(t *testing.T) {
	scenario(t, func(f *fixture) {
		const known = `{"source":"a.md","url":"/gone"}` + "\n" + `{"source":"a.md","url":"gone.md"}` + "\n" +
			`{"source":"http://a.test/","url":"http://a.test/gone"}` + "\n"
		f.host("a.test", routes{"*": status(403)})
		f.write("known.jsonl", known, "a.md", "[](gone.md) <!-- dogged-ignore -->\n\n[](gone.md) [](/gone)")
		f.check("inputs: [a.md, 'http://a.test/']", "baseline: known.jsonl", "update_baseline: true")
		f.wantFile("known.jsonl", known)
	})
}
