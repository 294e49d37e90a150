//go:build !unix

package openfiles

// limit is large, because Windows has no limit on a process's handles that a crawl could reach.
func limit() int { return 1 << 20 }
