package run

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"slices"

	"github.com/dogged-crawler/dogged/internal/crawl"
	"github.com/dogged-crawler/dogged/internal/weburl"
)

const (
	// maxBufferBytes bounds the seeds that wait in a [seedBuffer], and maxBatchBytes those of one batch.
	maxBufferBytes, maxBatchBytes = 10 << 20, 8 << 20
	// chunkBytes is the unit in which a bucket grows.
	chunkBytes = 4 << 10
	// maxSeenHosts bounds the hosts that a buffer remembers.
	maxSeenHosts = 50_000
	// hostCost is how many rows a new host counts as, since it takes that much longer to store.
	hostCost = 3
)

// seedBuffer gathers the rows of one list into batches.
//
// Keys are hashes, so in a large queue each of a batch of neighbouring rows would change a different page of the index of
// keys. So the buffer holds many batches' worth of seeds, in buckets by the first byte of the key, and empties the buckets
// in rotation. A batch then changes only a narrow part of that index, and its seeds share pages.
//
// Only the order of storing changes. A seed's position in the queue comes from its row, and rows with one key meet in one
// bucket, where the first of them stays first.
type seedBuffer struct {
	sizes    seedSizes
	firstRow int64 // where this run began
	rows     int64 // read so far, counted from the start of the list
	common   crawl.Request

	buckets      [256]seedBucket
	nextBucket   byte
	seeds, bytes int // in all the buckets

	// These have come since the last batch.
	newRows, newBytes int
	newHosts          []string
	seenHosts         map[string]bool
}

// seedBucket keeps its seeds encoded, which takes less than half the memory, and none of the garbage collector's time.
type seedBucket struct {
	firstRow     int64
	chunks       [][]byte
	decodedBytes int
	lastURL      string
}

func newSeedBuffer(sizes seedSizes, firstRow int64) *seedBuffer {
	return &seedBuffer{sizes: sizes, firstRow: firstRow, rows: firstRow, seenHosts: map[string]bool{}}
}

// add takes the next row. R is nil if the row gives no seed.
func (b *seedBuffer) add(r *crawl.Request) {
	if r != nil {
		b.common = *r
		b.noteHost(r.Host)
		b.seeds++
		encoded, decoded := b.buckets[r.Key[0]].add(r, b.rows)
		b.bytes, b.newBytes = b.bytes+encoded, b.newBytes+decoded
	}
	b.rows++
	b.newRows++
}

// noteHost records the order in which hosts first appear, so that they take turns in that order however seeds are stored.
func (b *seedBuffer) noteHost(host string) {
	if !b.seenHosts[host] {
		if len(b.seenHosts) == maxSeenHosts {
			clear(b.seenHosts)
		}
		b.seenHosts[host], b.newHosts = true, append(b.newHosts, host)
	}
}

// backlog is how many seeds should stay behind when a batch is taken. It grows with the index of keys. In a run that resumes a
// load it grows from nothing again, so that the first batch comes soon.
func (b *seedBuffer) backlog() int {
	return int(max(0, min((b.rows-b.sizes.inOrder)/20, (b.rows-b.firstRow)/2)))
}

// isFull reports whether it is time to take a batch.
func (b *seedBuffer) isFull() bool {
	switch {
	case b.rows == b.sizes.first:
		return true
	case b.rows <= b.sizes.inOrder:
		return b.newRows+hostCost*len(b.newHosts) >= b.sizes.batch || b.newBytes >= maxBatchBytes
	}
	return b.seeds >= b.backlog()+b.sizes.batch || b.bytes >= maxBufferBytes ||
		b.newRows+hostCost*len(b.newHosts) >= 2*b.sizes.batch
}

// take removes the next batch. The caller fills in what is known of the list.
func (b *seedBuffer) take() *crawl.SeedBatch {
	batch := &crawl.SeedBatch{Common: b.common, Hosts: b.newHosts, Rows: b.rows}
	inOrder, size := b.rows <= b.sizes.inOrder, 0
	want := min(b.seeds, b.sizes.batch)
	if inOrder {
		want = b.seeds
	}
	batch.Seeds = make([]crawl.Seed, 0, want+want/8)
	for len(batch.Seeds) < want && (inOrder || size < maxBatchBytes) {
		for _, chunk := range b.buckets[b.nextBucket].chunks {
			batch.Seeds, b.bytes = appendSeeds(batch.Seeds, chunk), b.bytes-len(chunk)
		}
		size += b.buckets[b.nextBucket].decodedBytes
		b.buckets[b.nextBucket] = seedBucket{}
		b.nextBucket++
	}
	b.seeds, b.newRows, b.newBytes, b.newHosts = b.seeds-len(batch.Seeds), 0, 0, nil
	for _, bucket := range &b.buckets {
		if bucket.chunks != nil {
			batch.Rows = min(batch.Rows, bucket.firstRow)
		}
	}
	slices.SortFunc(batch.Seeds, func(x, y crawl.Seed) int {
		if b.seeds == 0 || x.Key == y.Key {
			return cmp.Compare(x.Row, y.Row)
		}
		return bytes.Compare(x.Key[:], y.Key[:])
	})
	return batch
}

// add encodes a seed, and returns its sizes. The encoding is the key, the row, the length of the prefix that its URL shares
// with the previous seed's, and then the rest of the URL, the header, the data and the body, each after its length.
func (b *seedBucket) add(r *crawl.Request, row int64) (encoded, decoded int) {
	var header []byte
	if len(r.Header) > 0 {
		header, _ = json.Marshal(r.Header) // it has only strings
	}
	if b.chunks == nil {
		b.firstRow = row
	}
	decoded = len(r.URL) + len(header) + len(r.Data) + len(r.Body)
	maxSize := len(r.Key) + 6*binary.MaxVarintLen64 + decoded
	last := len(b.chunks) - 1
	if last < 0 || cap(b.chunks[last])-len(b.chunks[last]) < maxSize {
		b.chunks, b.lastURL, last = append(b.chunks, make([]byte, 0, max(maxSize, chunkBytes))), "", last+1
	}
	shared := 0
	for shared < min(len(r.URL), len(b.lastURL)) && r.URL[shared] == b.lastURL[shared] {
		shared++
	}
	before := b.chunks[last]
	chunk := binary.AppendUvarint(append(before, r.Key[:]...), uint64(row))
	chunk = binary.AppendUvarint(chunk, uint64(shared))
	for _, field := range [][]byte{[]byte(r.URL[shared:]), header, r.Data, r.Body} {
		chunk = append(binary.AppendUvarint(chunk, uint64(len(field))), field...)
	}
	b.chunks[last], b.lastURL = chunk, r.URL
	b.decodedBytes += decoded
	return len(chunk) - len(before), decoded
}

// appendSeeds decodes a chunk.
func appendSeeds(seeds []crawl.Seed, chunk []byte) []crawl.Seed {
	number := func() uint64 {
		n, size := binary.Uvarint(chunk)
		chunk = chunk[size:]
		return n
	}
	field := func() (value []byte) {
		if n := number(); n > 0 {
			value, chunk = chunk[:n], chunk[n:]
		}
		return value
	}
	for url := ""; len(chunk) > 0; {
		seed := crawl.Seed{Key: crawl.Key(chunk)}
		chunk = chunk[len(seed.Key):]
		seed.Row = int64(number())
		url = url[:number()] + string(field())
		seed.URL, seed.Host = url, weburl.URL(url).Host()
		seed.Header, seed.Data, seed.Body = field(), field(), field()
		seeds = append(seeds, seed)
	}
	return seeds
}
