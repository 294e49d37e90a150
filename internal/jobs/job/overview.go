package job

// Server is a process that runs jobs.
type Server struct {
	ID    int64
	Node  string
	Slots int
}

// Tally counts a project's jobs by state.
type Tally [Dropped + 1]int64

// Finished is how many have run and ended.
func (t Tally) Finished() int64 { return t[Succeeded] + t[Failed] + t[Short] + t[Cancelled] }

// Overview is the queue as of one moment.
type Overview struct {
	Total    Tally
	Projects map[string]Tally
	Servers  []Server
	// Pending is in the order in which they would start, and Finished has the newest first.
	Pending, Running, Finished []*Job
}
