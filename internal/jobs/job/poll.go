package job

import "time"

// Update is what a server reports about one of its running jobs.
type Update struct {
	Seq    int64
	PID    int
	Counts Counts
	// PagesBefore and Resumes are as in the [Report].
	PagesBefore int64
	Resumes     bool
	// State is Running until the process ends. After that it is a terminal state, or Pending if the job is to start again.
	State   State
	Crashed bool
	// Ran is false if the process could not be started.
	Ran    bool
	Reason string
}

// Poll is what a server sends to the queue each time that it reports on its jobs and asks for more.
type Poll struct {
	Now       time.Time
	Updates   []Update
	FreeSlots int
	Shares    Shares
	// Keep, unless zero, is how many finished jobs of each spider keep their files.
	Keep int
}

// Shares give, by project, the most slots that the project may use while another project is waiting.
// The entry for "" applies to every project that has no entry of its own.
type Shares map[string]int

// Reached reports whether a project with that many running jobs has used up its share.
func (s Shares) Reached(project string, running int) bool {
	share, ok := s[project]
	if !ok {
		share = s[""]
	}
	return share > 0 && running >= share
}

// PollResult is what a server has to do after a [Poll].
type PollResult struct {
	Start   []*Job // the jobs to start, in order
	Running []*Job // the running jobs of all servers, including Start
	Clear   []*Job // the old jobs whose files are to be deleted
}
