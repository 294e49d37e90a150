package feed

// ForRun fills in the names of a run's feeds. One with {window} in its name is
// joined by those of other windows that earlier runs left incomplete.
func ForRun(specs []Spec, config *Config, crawlName, window string) ([]Spec, error) {
	known, err := loadAll(config.Store)
	var all []Spec
	for _, spec := range specs {
		all = append(all, spec.For(crawlName, window))
		for _, p := range known {
			earlier := spec.For(crawlName, p.Shape.Window)
			if spec.ByWindow() && p.Shape.Window != window && (p.Lag > 0 || p.Intent != "") &&
				config.StoredName(earlier) == p.Name && earlier.shape.equal(p.Shape) {
				all = append(all, earlier)
			}
		}
	}
	return all, err
}
