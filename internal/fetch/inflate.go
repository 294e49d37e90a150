package fetch

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash"
	"hash/adler32"
	"hash/crc32"
	"io"

	"github.com/klauspost/compress/flate"
)

const gzipMagic = "\x1f\x8b"

// inflater reads deflate data in a gzip or zlib wrapper. Unlike the usual readers, it tells a missing checksum from missing
// data. The data marks its own end, so it is whole without the checksum. As much of the checksum as is there must be right.
type inflater struct {
	source *bufio.Reader
	data   io.Reader
	isGzip bool
	sum    hash.Hash32
	size   uint32
}

func newGzip(source *bufio.Reader) (io.Reader, error) {
	if err := skipGzipHeader(source); err != nil {
		return nil, err
	}
	return &inflater{source: source, data: flate.NewReader(source), isGzip: true, sum: crc32.NewIEEE()}, nil
}

// newDeflate reads the coding "deflate", whose first two bytes are head. It is defined as zlib, but many servers send raw data.
func newDeflate(source *bufio.Reader, head []byte) io.Reader {
	if len(head) < 2 || head[0]&0x8f != 8 || head[1]&0x20 != 0 || binary.BigEndian.Uint16(head)%31 != 0 {
		return flate.NewReader(source)
	}
	_, _ = source.Discard(2) // they are in the buffer
	return &inflater{source: source, data: flate.NewReader(source), sum: adler32.New()}
}

func (f *inflater) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		n, err = f.data.Read(p)
		_, _ = f.sum.Write(p[:n])
		f.size += uint32(n)
		if errors.Is(err, io.EOF) {
			err = f.endMember()
		}
	}
	return n, err
}

// endMember checks the checksum. It then starts on the next gzip member, or returns io.EOF if there is none.
func (f *inflater) endMember() error {
	want := f.sum.Sum(nil)
	if f.isGzip {
		want = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, f.sum.Sum32()), f.size)
	}
	rest, err := f.source.Peek(len(want) + len(gzipMagic))
	checksum := rest[:min(len(rest), len(want))]
	switch {
	case !bytes.HasPrefix(want, checksum):
		return errors.New("the compressed body has a wrong checksum")
	case err != nil:
		return err
	case !f.isGzip || string(rest[len(want):]) != gzipMagic:
		return io.EOF
	}
	_, _ = f.source.Discard(len(want)) // they are in the buffer
	if err := skipGzipHeader(f.source); err != nil {
		return err
	}
	f.sum.Reset()
	f.size = 0
	return f.data.(flate.Resetter).Reset(f.source, nil)
}

// skipGzipHeader reads the header of a gzip member, as RFC 1952 lays it out.
func skipGzipHeader(source *bufio.Reader) error {
	const hasChecksum, hasExtra, hasName, hasComment = 2, 4, 8, 16
	var fixed [10]byte
	_, err := io.ReadFull(source, fixed[:])
	if err == nil && string(fixed[:3]) != gzipMagic+"\x08" {
		return errors.New("it is labelled gzip, but is not")
	}
	flags := fixed[3]
	if err == nil && flags&hasExtra != 0 {
		if _, err = io.ReadFull(source, fixed[:2]); err == nil {
			_, err = source.Discard(int(binary.LittleEndian.Uint16(fixed[:])))
		}
	}
	for _, text := range []byte{hasName, hasComment} {
		if err == nil && flags&text != 0 {
			_, err = source.ReadSlice(0) // this refuses a text that is longer than the buffer
		}
	}
	if err == nil && flags&hasChecksum != 0 {
		_, err = source.Discard(2)
	}
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
