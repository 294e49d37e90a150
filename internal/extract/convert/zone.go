package convert

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

// zoneHours holds the abbreviations that have one meaning on the web, and their hours east of UTC. Those of North America mean
// what the standard for mail and feeds says. CST, IST, BST and AST are left out, since each is in wide use for several zones.
var zoneHours = sync.OnceValue(func() map[string]float64 {
	return map[string]float64{
		"Z": 0, "UT": 0, "UTC": 0, "GMT": 0,
		"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10,
		"BRT": -3, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "SEČ": 1, "SELČ": 2, "EET": 2, "EEST": 3,
		"WAT": 1, "CAT": 2, "SAST": 2, "EAT": 3, "PKT": 5, "ICT": 7, "WIB": 7, "WITA": 8, "WIT": 9,
		"HKT": 8, "SGT": 8, "MYT": 8, "PHT": 8, "JST": 9, "KST": 9,
		"AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
	}
})

// zoneLocations holds the abbreviations whose offset depends on the date. Each is loaded when it is first met.
var zoneLocations = sync.OnceValue(func() map[string]func() (*time.Location, error) {
	locations := map[string]func() (*time.Location, error){}
	for name, location := range map[string]string{
		"ET": "America/New_York", "CT": "America/Chicago", "MT": "America/Denver", "PT": "America/Los_Angeles",
		"MSK": "Europe/Moscow", "МСК": "Europe/Moscow",
	} {
		locations[name] = sync.OnceValues(func() (*time.Location, error) { return time.LoadLocation(location) })
	}
	return locations
})

var (
	zoneOffset = lazyPattern(`(?i)^[ ,]*[(\[]?(?:(?:GMT|UTC?) ?([+-])(\d\d?)|([+-])(\d\d))(?::?([0-5]\d))?\b`)
	zoneName   = lazyPattern(`^[ ,]*(?:\((\pL+)\)|(\pL+))`)
	// zoneRemark matches a name after an offset, as JavaScript, Java and Go print it. It adds nothing to the offset.
	zoneRemark = lazyPattern(`^ ?(?:\([\pL\pM ]+\)|\[[\w/+-]+\]|[A-Z]{3,5})$`)
)

// cutZone reads the offset or the known abbreviation at the start of text, if there is one, and returns the rest.
func (p *dateParts) cutZone(text string) (rest string, err error) {
	if m := zoneOffset().FindStringSubmatch(text); m != nil {
		seconds := number(m[1]+m[3]+"1") * (number(m[2]+m[4])*3600 + number(m[5])*60)
		if seconds < -12*3600 || seconds > 14*3600 {
			return "", fmt.Errorf("is not a date: no zone is at %s", strings.TrimSpace(m[0]))
		}
		p.zone = fixedZone(seconds)
		return zoneRemark().ReplaceAllString(text[len(m[0]):], ""), nil
	}
	m := zoneName().FindStringSubmatch(text)
	if m == nil {
		return text, nil
	}
	name := strings.ToUpper(m[1] + m[2])
	if hours, ok := zoneHours()[name]; ok {
		p.zone = fixedZone(int(hours * 3600))
	} else if load := zoneLocations()[name]; load == nil {
		return text, nil
	} else if p.zone, err = load(); err != nil {
		return "", fmt.Errorf("needs the system's time zone database: %w", err)
	}
	return text[len(m[0]):], nil
}

func fixedZone(secondsEast int) *time.Location {
	if secondsEast == 0 {
		return time.UTC
	}
	return time.FixedZone("", secondsEast)
}

func unknownZoneError(name string) error {
	return fmt.Errorf("has the zone %.20s, which is unknown or has several meanings; leave it out with a regex", name)
}
