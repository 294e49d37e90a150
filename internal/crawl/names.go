package crawl

import (
	"fmt"
	"regexp"
	"strings"
)

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN\pM._-]*$`)

// CheckName refuses a name for a spider, a crawl or a project that would not be safe as a file's name.
func CheckName(name string) error {
	if !validName.MatchString(name) || len(name) > 200 {
		return fmt.Errorf("%.60q cannot be a name; use up to 200 letters, digits, dots, dashes and underscores, starting with a letter or digit", name)
	}
	return nil
}

// CheckWindow is [CheckName] for a window's label, which may also have the : and + of a date and time.
func CheckWindow(window string) error {
	if window != "" && CheckName(strings.NewReplacer(":", "-", "+", "-").Replace(window)) != nil {
		return fmt.Errorf("%.60q cannot be a window's label; use letters, digits and . - _ : +, as in 2030-01-31", window)
	}
	return nil
}
