package fetch

import (
	"crypto/rand"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/crawl"
)

func decodeAll(body, codings string) (string, error) {
	decoded, release, err := decode(strings.NewReader(body), []string{codings})
	defer release()
	if err != nil {
		return "", err
	}
	all, err := io.ReadAll(decoded)
	return string(all), err
}

func TestAnInnerLayerThatDecodesToNothingIsBounded(t *testing.T) {
	for coding, nothing := range map[string]string{
		"gzip":    compress("gzip", ""),
		"deflate": "\x00\x00\x00\xff\xff",             // an empty stored block
		"zstd":    "\x50\x2a\x4d\x18\x00\x00\x00\x00", // a skippable frame
		"br":      "\x06",                             // an empty metadata block
	} {
		inner := strings.Repeat(nothing, 5<<20/len(nothing))
		if coding == "br" {
			inner = "\x0c" + inner // the same block, after the stream's header
		}
		_, err := decodeAll(compress("gzip", compress("zstd", inner)), coding+", zstd, gzip")
		if failure, ok := errors.AsType[*Error](err); !ok || failure.Category != crawl.Limit {
			t.Errorf("%s: got %v", coding, err)
		}
	}
}

func TestAnInnerLayerMayBeAsLargeAsItsBody(t *testing.T) {
	noise := make([]byte, 12<<20)
	_, _ = rand.Read(noise)
	for _, coding := range []string{"gzip", "zstd", "br"} {
		got, err := decodeAll(compress("zstd", compress(coding, string(noise))), coding+", zstd")
		if err != nil || got != string(noise) {
			t.Errorf("%s: got %d bytes and %v", coding, len(got), err)
		}
	}
}
