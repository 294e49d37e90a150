// Package dogged is a web crawler that can be killed at any moment. Run it again
// and it carries on: no request is lost, and every record is in the output once.
//
// There are four types to learn.
//
// A [Spider] says where to start, and has a named [Handler] for each kind of page.
// Handlers are named because a name survives a crash and a closure does not.
//
// A [Page] is what a handler is given. It finds things in the page, and collects
// what the handler makes of it: links to follow, items, and changes of state.
// Nothing is written while the handler runs. When it returns nil, all of that is
// committed in one transaction, with the mark that the page is done.
//
// A [Request] is a link with more to say than a URL and a label: a method, a
// body, a priority, or data for the handler that will receive it.
//
// [Options] are the settings of a run. Each is named after its flag.
//
// [Run] works a spider's crawl. Package cli gives a program with spiders the
// whole command line instead.
//
// A handler or pipeline step may run more than once for a page, and only one of
// those runs is committed. Any other effect that it has must be safe to repeat.
package dogged
