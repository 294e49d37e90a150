package job

// Counts are a job's progress.
type Counts struct {
	Pages   int64 `json:"pages"`
	Items   int64 `json:"items"`
	Failed  int64 `json:"failed"` // requests; for an egg, errors logged
	Pending int64 `json:"pending"`
}

// Report is what a job's process tells its server. The process writes it to a file, which it replaces as the counts change.
type Report struct {
	Counts
	// PagesBefore is how many of the pages were already done when the process began.
	PagesBefore int64 `json:"pages_before,omitempty"`
	// Resumes says that an egg keeps its crawl in the store.
	Resumes bool `json:"resumes,omitempty"`
	// Final says that the process is exiting on purpose and has not crashed. Reason then says why the job did not succeed.
	Final  bool   `json:"final"`
	Reason string `json:"reason"`
}

// The environment variables that a server gives to a job's process.
const (
	ReportEnv = "DOGGED_JOB_REPORT" // the path for the Report
	RetryEnv  = "DOGGED_JOB_RETRY"  // set if the crawl's failed requests are to be tried again
	ItemsEnv  = "DOGGED_JOB_ITEMS"  // the path for the items, or empty
	PacerEnv  = "DOGGED_JOB_PACER"  // where to ask for a turn at a host; empty if the jobs keep their own pace
)
