package run

import "testing"

func TestASwitchThatIsTurnedOffGoesOverTheSpiders(t *testing.T) {
	for _, s := range Settings {
		if s.Kind != "" {
			continue
		}
		var spider, flags Options
		if s.Set(&spider, "true") != nil || s.Set(&flags, "false") != nil {
			t.Fatalf("%s is no switch", s.Name)
		}
		isOn := func(o Options) bool { return o.Insecure || o.Cache || o.IgnoreRobots || o.AllowPrivate || o.Overwrite }
		if !isOn(Options{}.Merge(spider).Merge(defaults())) {
			t.Errorf("the spider's %s is lost", s.Key())
		}
		if isOn(flags.Merge(spider).Merge(defaults())) {
			t.Errorf("--%s=false leaves it on", s.Name)
		}
		forHost := Options{Hosts: map[string]HostOptions{"a.test": {PerHost: 1}}}
		if isOn(forHost.Merge(flags).Merge(spider).Merge(defaults())) {
			t.Errorf("--%s=false is forgotten beside a flag for one host", s.Name)
		}
	}
}
