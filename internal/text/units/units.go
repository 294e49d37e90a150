// Package units parses durations, sizes and other values as people type them in flags and files.
package units

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// ParseDuration accepts what time.ParseDuration does, and also days (7d) and a bare number of seconds. A negative duration
// is an error.
func ParseDuration(s string) (time.Duration, error) {
	if number, unit, ok := strings.Cut(s, " "); ok && !strings.ContainsAny(unit, "0123456789") {
		s = number + unit
	}
	d, err := time.ParseDuration(s)
	if days, ok := strings.CutSuffix(s, "d"); err != nil && strings.Trim(days, "0123456789.") == "" {
		d, err = time.ParseDuration(days + "s")
		if ok {
			d = min(d, math.MaxInt64/(24*3600)) * 24 * 3600
		}
	}
	if err != nil || d < 0 {
		return 0, errors.New("want a duration such as 250ms, 2s, 10m or 7d")
	}
	return d, nil
}

// ParseSize parses a positive number of bytes, such as 4096, 500kB or 64MiB. Unlike humanize.ParseBytes, it takes a bare k,
// M or G for a power of 1024.
func ParseSize(s string) (int, error) {
	s = strings.ToLower(s)
	number := strings.TrimRight(s, "kmgib")
	unit := map[string]float64{
		"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9,
		"k": 1 << 10, "kib": 1 << 10, "m": 1 << 20, "mib": 1 << 20, "g": 1 << 30, "gib": 1 << 30,
	}[s[len(number):]]
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	n *= unit
	if err == nil && n >= 1 && n < math.MaxInt/2 {
		return int(n), nil
	}
	return 0, errors.New("want a size such as 500kB or 64MiB")
}

// ParseBool accepts true, yes, on and 1, and their opposites, in any case. strconv.ParseBool has no yes or on.
func ParseBool(s string) (bool, error) {
	switch strings.ToLower(s) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("want true or false")
}

// ParseInt reads a whole number that fits in 32 bits.
func ParseInt(s string) (int, error) {
	n, err := strconv.ParseInt(s, 10, 32)
	if err != nil {
		return 0, errors.New("want a whole number, such as 10 or -1")
	}
	return int(n), nil
}

// ParseShare parses a fraction from 0 to 1, written as 5% or as 0.05.
func ParseShare(s string) (float64, error) {
	number, percent := strings.CutSuffix(s, "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if percent {
		share /= 100
	}
	if err == nil && share >= 0 && share <= 1 {
		return share, nil
	}
	return 0, errors.New("want a share such as 5% or 0.05")
}
