package job

// Server is a process that runs jobs.
type Server struct {
	ID    int64
	Node  string
	Slots int
}

// StateCounts counts a project's jobs by state.
type StateCounts [Dropped + 1]int64

// Finished is how many have run and ended.
func (t StateCounts) Finished() int64 { return t[Succeeded] + t[Failed] + t[Short] + t[Cancelled] }

// Overview is the queue as of one moment.
type Overview struct {
	Total    StateCounts
	Projects map[string]StateCounts
	Servers  []Server
	// Pending is in the order in which they would start, and Finished has the newest first.
	Pending, Running, Finished []*Job
}
