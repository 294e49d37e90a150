package feed

import (
	"hash/crc32"
	"io"
	"os"
)

// digest identifies a file by its length and checksum. Writing to a digest extends it, so a stored digest can be continued
// when the file grows.
type digest struct {
	Length int64  `json:"length"`
	CRC    uint32 `json:"crc32c"`
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (d *digest) Write(p []byte) (int, error) {
	d.Length, d.CRC = d.Length+int64(len(p)), crc32.Update(d.CRC, castagnoli, p)
	return len(p), nil
}

func digestOf(r io.Reader) (d digest, err error) {
	_, err = io.CopyBuffer(&d, struct{ io.Reader }{r}, make([]byte, 256<<10))
	return d, err
}

func digestOfFile(path string) (digest, error) {
	file, err := os.Open(path)
	if err != nil {
		return digest{}, err
	}
	defer file.Close()
	return digestOf(file)
}
