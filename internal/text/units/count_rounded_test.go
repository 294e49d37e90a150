package units

import "testing"

func TestATotalThatIsRoundedWithAWordIsNoTotal(t *testing.T) {
	for text, want := range map[string]int64{
		"1–20 of 2.3 million":      0,
		"1–20 von 2,3\u00A0Mio.":   0,
		"1–20 de 5 mil resultados": 0,
		"1–20 из 12 тыс.":          0,
		"1–20 of 251 milk jugs":    251,
	} {
		if got, found := LargestCount(text); got != want || found != (want > 0) {
			t.Errorf("%q gives %d, %v", text, got, found)
		}
	}
}
