package crawl

// A note counts something that a spider passed over without failing. It is a counter in the spider's state, so these names
// never change.
const (
	NoteNextHasNoLink   = "next has no link"
	NoteAllRejected     = "every link was rejected"
	NoteNothingToFollow = "nothing to follow"
	NoteSkipped         = "skipped items"
	NoteNoindex         = "pages with noindex"
	NoteNofollow        = "links with nofollow"
	NoteConflictingData = "links with other data"
	NoteShell           = "start pages that need scripts"
)

// Notes says, for each note, what was counted and what to do about it.
var Notes = map[string]string{
	NoteNextHasNoLink: "Pages on which next matched something with no link, such as a button. If that sends a form, " +
		"write next: {submit: SELECTOR}. If a script handles it, render the page and click it",
	NoteAllRejected:     "Start pages on which match and exclude rejected every link of a rule",
	NoteNothingToFollow: "Rendered start pages on which no follow rule matched. If the links come late, name them in wait_for",
	NoteSkipped:         "Items that were skipped by skip_if",
	NoteNoindex:         "Pages whose items were left out for noindex",
	NoteNofollow:        "Links that were not followed for nofollow",
	NoteConflictingData: "Links that had other data than the request that their URL already has, and so were not followed. " +
		"To fetch the URL for each, give their rule a key",
	NoteShell: "Start pages that have scripts and no links. If scripts make the page, pass --render",
}
