package crawl

import (
	"fmt"
	"regexp"
	"strings"
)

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN\pM._-]*$`)

// CheckName returns an error unless name is valid for a spider, a crawl or a project. Valid names are safe as file names.
func CheckName(name string) error {
	if !validName.MatchString(name) || len(name) > 200 {
		return fmt.Errorf("%.60q cannot be a name; use up to 200 letters, digits, dots, dashes and underscores, starting with a letter or digit", name)
	}
	return nil
}

// CheckWindow is like [CheckName] for a window's label. A label may also be empty, or contain the : and + of a timestamp.
func CheckWindow(window string) error {
	if window != "" && CheckName(strings.NewReplacer(":", "-", "+", "-").Replace(window)) != nil {
		return fmt.Errorf("%.60q cannot be a window's label; use letters, digits and . - _ : +, as in 2030-01-31", window)
	}
	return nil
}
