package spiderfile

import (
	"reflect"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

func TestUnreadableJSONLDIsCountedOnceAndExplained(t *testing.T) {
	const page = `<script type="application/ld+json">{"a": "b" "c"}</script><script type="application/ld+json">{</script>
		<script type="application/ld+json">{"@type": "A", "n": 1};</script>`
	yield, err := applyRules(t, `{items: {type: t, fields: {n: "jsonld:A.n", m: "jsonld:A.m"}}}`, page, crawl.Request{})
	if err != nil || string(yield.Items[0].Fields) != `{"n":1,"m":null}` ||
		!reflect.DeepEqual(yield.StateChanges, []crawl.StateChange{{Name: "unreadable JSON-LD", Add: 2}}) ||
		len(yield.Warnings) != 2 || !strings.Contains(yield.Warnings[1], "block 2") {
		t.Errorf("%+v, %v", yield, err)
	}
}
