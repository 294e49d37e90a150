package human

import (
	"math"
	"testing"
	"time"
)

func TestFormatting(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Number(0), "0"},
		{Number(999), "999"},
		{Number(1000), "1,000"},
		{Number(1_002_030), "1,002,030"},
		{Number(-100), "-100"},
		{Number(-100_000), "-100,000"},
		{Number(math.MinInt64), "-9,223,372,036,854,775,808"},
		{Plural(0, "page"), "0 pages"},
		{Plural(1, "page"), "1 page"},
		{Plural(1001, "page"), "1,001 pages"},
		{RoundDuration(123456 * time.Microsecond).String(), "123ms"},
		{RoundDuration(1260 * time.Millisecond).String(), "1.3s"},
		{RoundDuration(10400 * time.Millisecond).String(), "10s"},
		{RoundDuration(89600 * time.Millisecond).String(), "1m30s"},
		{Clock(time.Date(2030, 1, 2, 15, 4, 5, 0, time.Local).In(time.FixedZone("", 12345))), "2030-01-02 15:04:05"},
		{Printable("é 日本 👍"), "é 日本 👍"},
		{Printable("a\x1b[2Jb\r\nc\u009Bd\u202Ee"), "a [2Jb  c d e"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
