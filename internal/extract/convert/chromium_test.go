package convert

import (
	"os"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/testkit/chromium"
)

const intlLocales = "en en-GB en-AU en-IN de de-AT de-CH fr fr-CA es es-MX it pt pt-PT nl sv da nb fi et lv lt pl cs sk sl hr sr " +
	"bg ru uk ro hu el tr ca ja ko zh zh-TW vi id"

// No text that Chromium's Intl writes may convert wrongly, and nearly all of the usual ones must convert.
func TestWhatChromiumWritesIsRead(t *testing.T) {
	script, err := os.ReadFile("testdata/intl.js")
	if err != nil {
		t.Fatal(err)
	}
	samples := chromium.Call[[][4]string](chromium.Tab(t), t, string(script), strings.Fields(intlLocales))
	total, converted := map[string]int{}, map[string]int{}
	for _, sample := range samples {
		kind, locale, text, want := sample[0], sample[1], sample[2], sample[3]
		got, err := Decimal(text, "")
		if strings.HasSuffix(kind, "date") {
			var date DateTime
			date, err = Date(text, "")
			got = date.String()
		}
		if total[kind]++; err == nil {
			if converted[kind]++; got != want {
				t.Errorf("%s: %q gives %s, want %q", locale, text, got, want)
			}
		}
	}
	t.Logf("converted %v of %v", converted, total)
	for kind, percent := range map[string]int{"date": 90, "price": 85} { // the rest are such as 03/04/2030 and 1,280 KRW
		if total[kind] < 1000 || 100*converted[kind] < percent*total[kind] {
			t.Errorf("only %d of %d converted of the kind %s", converted[kind], total[kind], kind)
		}
	}
}
