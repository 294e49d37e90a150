package job

import "time"

// Update is news of a running job from its server.
type Update struct {
	Seq    int64
	PID    int
	Counts Counts
	// State is Running until the process ends. Then Pending means that it is to start again.
	State   State
	Crashed bool
	Reason  string
}

// Poll is one transaction of a server.
type Poll struct {
	Now       time.Time
	Updates   []Update
	FreeSlots int // slots
	Shares    Shares
	// Keep, unless zero, is how many finished jobs of each spider keep their files.
	Keep int
}

// Shares give the most slots that a project takes while another is waiting. The name "" stands for all the rest.
type Shares map[string]int

// Reached reports whether a project with so many jobs running has its share.
func (s Shares) Reached(project string, running int) bool {
	share, ok := s[project]
	if !ok {
		share = s[""]
	}
	return share > 0 && running >= share
}

// PollResult are what a turn leaves for its server to do.
type PollResult struct {
	Start   []*Job // in order
	Running []*Job // on any server, those in Start too
	Clear   []*Job // whose files are to go
}
