package feed

import (
	"bytes"
	"log/slog"
	"os/exec"
	"strings"
	"testing"

	"github.com/dogged-crawler/dogged/internal/testkit/need"
)

// readDatasets prints each folder as one table. The last is read with the schema of its last batch, as docs/feeds.md shows.
const readDatasets = `
import glob, pyarrow as pa, pyarrow.dataset as ds, pyarrow.parquet as pq
for folder in "together", "apart":
    pa.concat_tables(pq.read_table(f) for f in glob.glob(folder + "/*"))  # fails unless the schemas are the same
    print(ds.dataset(folder).to_table().to_pydict())
files = sorted(glob.glob("wider/*"))
print(ds.dataset(files, schema=pq.read_schema(files[-1])).to_table().to_pydict())
`

func TestParquetBatchesAreReadAsOneTable(t *testing.T) {
	python, fx := need.Python(t, "pyarrow"), newFixture(t)
	const options = "/{batch}.parquet#batch_items=1#meta=false"
	var logged bytes.Buffer
	fx.Log = slog.New(slog.NewTextHandler(&logged, nil))
	for _, object := range []string{`{"a":null,"b":1,"c":true}`, `{"a":5,"b":1.5,"c":"x","d":7}`} {
		fx.emit(object)
		fx.must(fx.runFeeds("apart"+options+"#fields=a", "wider"+options))
	}
	fx.must(fx.runFeeds("together" + options))
	const want = `{'a': [None, 5], 'b': [1.0, 1.5], 'c': ['true', 'x'], 'd': [None, 7]}
{'a': [None, '5']}
{'a': [None, '5'], 'b': [1.0, 1.5], 'c': ['true', 'x'], 'd': [None, 7]}
`
	if got, err := exec.Command(python, "-c", readDatasets).CombinedOutput(); err != nil || string(got) != want {
		t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
	}
	if text := logged.String(); strings.Count(text, "\n") != 1 || !strings.Contains(text, "column=b batch=2") {
		t.Errorf("want one warning, about the column b:\n%s", text)
	}
}
