// Package dogged is a web crawler that can be killed at any moment. Run it again
// and it carries on: no request is lost, and every record is in the output once.
//
// There are four types to learn.
//
// A [Spider] says where to start, and has a named [Handler] for each kind of page.
// Handlers are named because a name survives a crash and a closure does not.
//
// A [Page] is what a handler is given. It finds things in the page, and collects
// what the handler produces: links to follow, items, and changes of state.
// Nothing is written while the handler runs. When it returns nil, its results are
// committed in one transaction, with the mark that the page is done.
//
// A [Request] is a link that needs more than a URL and a label: a method, a
// body, a priority, or data for the handler that will receive it.
//
// [Options] are the settings of a run. Each is named after its flag.
//
// [Run] starts or resumes a spider's crawl. Alternatively, package cli gives a program
// that contains spiders the whole dogged command line.
//
// [Items] reads what a crawl has committed, and a [Sink] is given it as it comes.
//
// A handler or pipeline step may run more than once for a page, and only one of
// those runs is committed. Any other effect that it has must be safe to repeat.
package dogged
