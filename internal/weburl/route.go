package weburl

import "strings"

// Route returns the fragment of a link, with its #, if that names a page of an application, as #/about and #!about do.
// For any other fragment, and for the application's home, it returns "".
func Route(link string) string {
	_, fragment, _ := strings.Cut(strings.TrimSpace(link), "#")
	if strings.Trim(fragment, "!/") == "" || fragment[0] != '/' && fragment[0] != '!' {
		return ""
	}
	return "#" + EscapeBytes(fragment)
}
