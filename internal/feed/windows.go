package feed

// ForRun returns the feeds of a run, with their names filled in. For a name with {window}, it also returns the feeds of
// other windows that earlier runs left incomplete, so that this run completes them.
func ForRun(specs []Spec, config *Config, crawlName, window string) ([]Spec, error) {
	feeds, err := loadProgress(config.Store)
	var all []Spec
	for _, spec := range specs {
		all = append(all, spec.forWindow(crawlName, window))
		for _, p := range feeds {
			earlier := spec.forWindow(crawlName, p.Output.Window)
			if spec.byWindow() && p.Output.Window != window && (p.Lag > 0 || p.Intent != "") &&
				config.StoredName(earlier) == p.Name && earlier.output.equal(p.Output) {
				all = append(all, earlier)
			}
		}
	}
	return all, err
}
