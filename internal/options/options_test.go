package options

import (
	"cmp"
	"log/slog"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// setFields names the exported fields of a struct that are not zero.
func setFields(v any) (names []string) {
	for field, value := range reflect.ValueOf(v).Fields() {
		if field.Name != "Off" && !value.IsZero() && (value.Kind() != reflect.Map || value.Len() > 0) {
			names = append(names, field.Name)
		}
	}
	return names
}

func TestEveryFieldHasASettingThatSurvivesAMerge(t *testing.T) {
	// These are no single value, or have flags of their own. Merge names each of them.
	all := Options{
		Store: "s", Name: "n", Window: "w", Args: map[string]string{"a": "1"}, Output: []string{"-"},
		Hosts: map[string]Host{"a.test": {Auth: "u:p"}}, Headers: map[string]string{"A": "1"}, Log: slog.Default(),
	}
	for _, s := range Settings {
		var one Options
		if err := cmp.Or(s.Set(&one, cmp.Or(s.byDefault, "1")), s.Set(&all, "1")); err != nil {
			t.Errorf("%s: %v", s.Name, err)
		}
		if fields := setFields(one); len(fields) != 1 || !strings.EqualFold(fields[0], strings.ReplaceAll(s.Name, "-", "")) {
			t.Errorf("%s sets %v; want the one field of that name", s.Name, fields)
		}
		if got := len(setFields(one.ForHost())) > 0; got != s.PerHost {
			t.Errorf("%s: byHost is %v, and ForHost carries it: %v", s.Name, s.PerHost, got)
		}
		if host := one.ForHost(); !reflect.DeepEqual(Host{}.Merge(host), host) {
			t.Errorf("Host.Merge loses %s", s.Name)
		}
	}
	set, inherited := setFields(all), setFields(Options{}.Merge(all))
	for field := range reflect.TypeFor[Options]().Fields() {
		switch {
		case field.Name == "Off":
		case !slices.Contains(set, field.Name):
			t.Errorf("the field %s has no row in Settings", field.Name)
		case !slices.Contains(inherited, field.Name):
			t.Errorf("Merge loses the field %s", field.Name)
		}
	}
}

func TestEverySettingIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range Settings {
		if !regexp.MustCompile("`--" + s.Name + "[ `]").Match(manual) {
			t.Errorf("docs/commands.md does not describe --%s", s.Name)
		}
	}
}

func TestDefaults(t *testing.T) {
	got := Options{}.WithDefaults()
	want := Options{
		Lease: 15 * time.Second, Files: "files", Concurrency: 64, Tabs: 4,
		Retries: 3, Patience: 10 * time.Minute, Timeout: 30 * time.Second,
		MaxRedirects: 20, MaxCrashes: 3, MaxBody: 64 << 20, MaxFile: 1 << 30, MaxURL: 8 << 10, MaxData: 64 << 10,
	}
	// A default that a release has had stays, so each of these must go on being what it is merged with.
	if !reflect.DeepEqual(want.Merge(got), got) || got.Check() != nil {
		t.Errorf("got %+v", got)
	}
}

func TestASwitchThatIsTurnedOffGoesOverTheSpiders(t *testing.T) {
	for _, s := range Settings {
		if s.Kind != "" {
			continue
		}
		var spider, flags Options
		if s.Set(&spider, "true") != nil || s.Set(&flags, "false") != nil {
			t.Fatalf("%s is no switch", s.Name)
		}
		isOn := func(o Options) bool {
			return !reflect.DeepEqual(setFields(o), setFields(Options{Hosts: o.Hosts}.WithDefaults()))
		}
		if !isOn(Options{}.Merge(spider).WithDefaults()) {
			t.Errorf("the spider's %s is lost", s.Key())
		}
		if isOn(flags.Merge(spider).WithDefaults()) {
			t.Errorf("--%s=false leaves it on", s.Name)
		}
		forHost := Options{Hosts: map[string]Host{"a.test": {PerHost: 1}}}
		if isOn(forHost.Merge(flags).Merge(spider).WithDefaults()) {
			t.Errorf("--%s=false is forgotten beside a flag for one host", s.Name)
		}
	}
}
