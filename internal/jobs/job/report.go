package job

// Counts are how far a job has come.
type Counts struct {
	Pages   int64 `json:"pages"`
	Items   int64 `json:"items"`
	Failed  int64 `json:"failed"` // requests; for an egg, errors logged
	Pending int64 `json:"pending"`
}

// Report is what a job's process tells its server, in a file that it replaces now and then.
type Report struct {
	Counts
	// Final says that the process has reached its own end, and Reason why that is not a success.
	Final  bool   `json:"final"`
	Reason string `json:"reason"`
}

// The environment by which a process knows that it is a job.
const (
	ReportEnv = "DOGGED_JOB_REPORT"
	RetryEnv  = "DOGGED_JOB_RETRY"
	ItemsEnv  = "DOGGED_JOB_ITEMS"
)
