package job

// Server is a process that runs jobs.
type Server struct {
	ID    int64
	Node  string
	Slots int
}

// StateCounts is a number of jobs for each State.
type StateCounts [Dropped + 1]int64

// Finished returns the number of jobs that have ended, not counting the dropped ones.
func (t StateCounts) Finished() int64 { return t[Succeeded] + t[Failed] + t[Short] + t[Cancelled] }

// Overview is a snapshot of the queue.
type Overview struct {
	Total    StateCounts
	Projects map[string]StateCounts
	Servers  []Server
	// Pending is in the order in which the jobs would start. Finished has the newest first.
	Pending, Running, Finished []*Job
}

// SplitStarting separates the running jobs that have a process from those whose process is about to start.
func (v *Overview) SplitStarting() (running, starting []*Job) {
	for _, j := range v.Running {
		if j.PID == 0 {
			starting = append(starting, j)
		} else {
			running = append(running, j)
		}
	}
	return running, starting
}
