package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/testkit/simdisk"
	"github.com/dogged-crawler/dogged/internal/testkit/testsite"
	"github.com/dogged-crawler/dogged/internal/text/human"
)

func TestAFailingDiskExitsOne(t *testing.T) {
	site, err := testsite.Start(testsite.Config{Suppliers: 200})
	if err != nil {
		t.Fatal(err)
	}
	defer site.Close()
	for _, fault := range []simdisk.Fault{simdisk.Full, simdisk.ShortWrite, simdisk.FailedSync} {
		dir := t.TempDir()
		out, sim := filepath.Join(dir, "out.jsonl"), simdisk.Install(dir)
		run := func() (int, string) {
			var text bytes.Buffer
			a := &app{console: console{"dogged", &text, &text}}
			code := a.run([]string{"crawl", "../examples/suppliers.yaml", "-a", "url=" + site.URL(), "--store", dir, "-o", out})
			return code, text.String()
		}
		sim.Break(fault, 300)
		if code, text := run(); code != exitFailed || !strings.Contains(text, dir) || !strings.Contains(text, "make room") {
			t.Errorf("fault %d: exit %d\n%s", fault, code, text)
		}
		sim.Break(simdisk.Healthy, 0)
		code, text := run()
		sim.Close()
		if written, _ := os.ReadFile(out); code != 0 || bytes.Count(written, []byte("\n")) != 200 {
			t.Errorf("after fault %d: exit %d\n%s", fault, code, text)
		}
	}
}

func TestCrawledTextCannotSteerATerminalOrAShell(t *testing.T) {
	if got := human.Printable("a\x1b[2Jb\r\u202ec"); got != "a [2Jb  c" {
		t.Errorf("got %q", got)
	}
	got := hints{"dogged", new("it's $(here)")}.commandLine("retry", "c")
	if got != `dogged retry c --store 'it'\''s $(here)'` {
		t.Errorf("got %s", got)
	}
}

func TestAHeadingStandsOverItsColumnEvenIfThatIsEmpty(t *testing.T) {
	var out bytes.Buffer
	writeRows(&out, [][]string{{"A", "B", "C"}, {"a", "wide", ""}})
	if want := "A  B     C\na  wide\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
