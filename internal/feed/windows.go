package feed

// ForRun fills in the names of a run's feeds. One with {window} in its name is
// joined by those of other windows that earlier runs left incomplete.
func ForRun(specs []Spec, config *Config, crawlName, window string) ([]Spec, error) {
	feeds, err := loadProgress(config.Store)
	var all []Spec
	for _, spec := range specs {
		all = append(all, spec.ForWindow(crawlName, window))
		for _, p := range feeds {
			earlier := spec.ForWindow(crawlName, p.Output.Window)
			if spec.ByWindow() && p.Output.Window != window && (p.Lag > 0 || p.Intent != "") &&
				config.StoredName(earlier) == p.Name && earlier.output.equal(p.Output) {
				all = append(all, earlier)
			}
		}
	}
	return all, err
}
