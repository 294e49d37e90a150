package fetch

import (
	"crypto/rand"
	"io"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/sys/budget"
)

func TestSniffingDecodesWithinTheBudget(t *testing.T) {
	noise := make([]byte, 300<<10)
	_, _ = rand.Read(noise)
	for _, coding := range []string{"br", "zstd"} {
		sent := compress(coding, "\x89PNG\r\n\x1a\n"+string(noise))
		ctx, hold := budget.New().NewHold(t.Context(), budget.Page)
		route := &route{timeout: time.Minute}
		ctx, cancel := route.begin(ctx)
		cancel() // so that a wait for the budget ends at once
		sniff := func() (isBinary bool, rest []byte) {
			header := http.Header{"Content-Encoding": {coding}}
			response := &http.Response{Header: header, Body: io.NopCloser(strings.NewReader(sent))}
			isBinary = keepHeadIfBinary(ctx, route, response, &crawl.Response{})
			rest, _ = io.ReadAll(response.Body)
			return isBinary, rest
		}
		if isBinary, _ := sniff(); !isBinary {
			t.Errorf("%s: the image was not recognised", coding)
		}
		_ = hold.Decode(ctx, math.MaxInt64, func() error {
			if isBinary, rest := sniff(); isBinary || string(rest) != sent {
				t.Errorf("%s: with no room to decode, got %v and %d of %d bytes", coding, isBinary, len(rest), len(sent))
			}
			return nil
		})
		route.end()
	}
}
