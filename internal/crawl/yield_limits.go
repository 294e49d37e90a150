package crawl

// YieldLimits bound what one page may yield. A limit of zero is no limit.
type YieldLimits struct {
	Links int
	// Bytes is for the links, items and changes of state together.
	Bytes int
}

// entryOverhead is added to the size of each link, item and change of state, so that there cannot be any number of tiny ones.
const entryOverhead = 64

// Size is how many bytes an item counts for in a yield.
func (i Item) Size() int {
	return entryOverhead + len(i.Type) + len(i.Key) + len(i.Fields) + len(i.Rendered)
}

// Size is how many bytes a change counts for in a yield.
func (c StateChange) Size() int { return entryOverhead + len(c.Name) + len(c.Value) }

// Size is how many bytes a link counts for in a yield.
func (r *Request) Size() int {
	size := entryOverhead + len(r.URL) + len(r.Method) + len(r.Label) + len(r.Body) + len(r.Data)
	for name, values := range r.Header {
		for _, value := range values {
			size += len(name) + len(value)
		}
	}
	for name, variable := range r.Secrets {
		size += len(name) + len(variable)
	}
	return size
}

// Size returns how many bytes a yield counts for, and how many its largest link, item or change of state does.
func (y Yield) Size() (total, largest int) {
	add := func(size int) { total, largest = total+size, max(largest, size) }
	for _, link := range y.Links {
		add(link.Size())
	}
	for _, item := range y.Items {
		add(item.Size())
	}
	for _, change := range y.StateChanges {
		add(change.Size())
	}
	return total, largest
}

// Check returns a [LimitError] if a yield of so many links and bytes is past the limits.
func (l YieldLimits) Check(links, bytes int) error {
	switch {
	case l.Links > 0 && links > l.Links:
		return Limitf("it has more than %d links; raise --max-links to follow them", l.Links)
	case l.Bytes > 0 && bytes > l.Bytes:
		return Limitf("its items, links and state take more than %d bytes; raise --max-yield to store them", l.Bytes)
	}
	return nil
}
