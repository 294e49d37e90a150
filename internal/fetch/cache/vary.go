package cache

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// variantHeader is stored among the headers of a response that has Vary. It has a salt, and a hash of what the request had
// in the headers that Vary names. Their values are not stored, since they may be secrets.
const variantHeader = "Dogged-Variant"

// varyNames returns the request headers on which a response depends. Accept-Encoding is left out, because bodies are stored
// decoded.
func varyNames(response http.Header) (names []string) {
	for name := range strings.SplitSeq(strings.Join(response.Values("Vary"), ","), ",") {
		if name = http.CanonicalHeaderKey(strings.TrimSpace(name)); name != "" && name != "Accept-Encoding" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// newVariant returns the value for variantHeader, or "" if there is nothing to record.
func newVariant(response, sent http.Header) string {
	names := varyNames(response)
	if len(names) == 0 || sent == nil {
		return ""
	}
	return variant(rand.Text(), names, sent)
}

func variant(salt string, names []string, sent http.Header) string {
	values := map[string][]string{}
	for name, list := range sent { // middleware may have spelled a name in its own way
		name = http.CanonicalHeaderKey(name)
		values[name] = append(values[name], list...)
	}
	hash := sha256.New()
	fmt.Fprint(hash, salt)
	for _, name := range names {
		fmt.Fprintf(hash, "%q%q", name, values[name])
	}
	return fmt.Sprintf("%s %x", salt, hash.Sum(nil)[:16])
}

// Suits reports whether the cached response is the variant that a request with these headers would get. If it is not, a
// 304 would prove nothing: many servers give every language of a page the same ETag or date. A response that varies, and
// was stored without a record of its request, suits no request. Sent is nil if the request's headers are not known.
func (s *Summary) Suits(sent http.Header) bool {
	names := varyNames(s.header)
	if len(names) == 0 {
		return true
	}
	stored := s.header.Get(variantHeader)
	salt, _, _ := strings.Cut(stored, " ")
	return sent != nil && !slices.Contains(names, "*") && stored == variant(salt, names, sent)
}

// IsConfirmedBy reports whether a 304 with this header, to a request with the headers sent, is for the cached response. It
// is not if the page has begun to vary by a header that it did not vary by before.
func (s *Summary) IsConfirmedBy(notModified, sent http.Header) bool {
	known := varyNames(s.header)
	isNew := func(name string) bool {
		_, found := slices.BinarySearch(known, name)
		return !found
	}
	return s.Suits(sent) && !slices.ContainsFunc(varyNames(notModified), isNew)
}
