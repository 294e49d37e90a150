package child

import (
	"io"
	"os"
	"strings"
)

// LogTail returns up to the last n bytes of a process's log as text, or nothing if it cannot be read.
func LogTail(path string, n int64) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	data, _ := io.ReadAll(io.NewSectionReader(file, max(0, size-n), n))
	return strings.ToValidUTF8(string(data), "\uFFFD")
}
