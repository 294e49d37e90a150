package sqlite

// kept leaves out the windows that are being pruned.
const kept = "win NOT IN (SELECT id FROM windows WHERE pruned)"

// invariants are queries that each return a description of every breach they find.
var invariants = []string{
	`SELECT 'the database file: ' || integrity_check FROM pragma_integrity_check WHERE integrity_check <> 'ok'`,

	`WITH actual (win, name, n) AS (
		SELECT win, CASE state WHEN 0 THEN 'pending' WHEN 1 THEN 'in_flight' WHEN 2 THEN 'done'
			WHEN 3 THEN 'failed' ELSE 'dropped' END, count(*) FROM requests WHERE state <> 5 GROUP BY win, state
		UNION ALL SELECT win, 'failed:' || category, count(*) FROM requests WHERE state = 3 GROUP BY win, category
		UNION ALL SELECT win, 'items', count(*) FROM items GROUP BY win)
	SELECT format('the count of %s is %d, but there are %d', name, counts.n, actual.n)
	FROM counts FULL JOIN actual USING (win, name)
	WHERE coalesce(counts.n, 0) <> coalesce(actual.n, 0) AND ` + kept + `
	AND (name IN ('pending', 'in_flight', 'done', 'dropped', 'items') OR name LIKE 'failed%')`,

	`SELECT format('%s failed with no category or reason', url) FROM requests WHERE state = 3 AND (category = '' OR reason = '')`,

	`SELECT format('%s was dropped with no reason', url) FROM requests WHERE state = 4 AND reason = '' AND sweep = 0`,

	`SELECT format('%s is held by a run that is over', url) FROM requests
	WHERE state = 1 AND run IS NOT (SELECT id FROM runs WHERE ended = 0 AND id = (SELECT max(id) FROM runs))`,

	`SELECT format('%s was found on a page that is not done', r.url) FROM requests r
	WHERE r.parent <> 0 AND NOT EXISTS (SELECT 1 FROM requests p WHERE p.id = r.parent AND p.handled) AND ` + kept,

	`SELECT format('item %d came from a page that is not done', seq) FROM items
	WHERE NOT EXISTS (SELECT 1 FROM requests WHERE id = request AND handled)`,

	`SELECT format('item %d is not a JSON object', seq) FROM items WHERE NOT json_valid(fields) OR fields NOT LIKE '{%'`,

	`SELECT format('the item log holds %d records and ends at %d', n, last_item)
	FROM crawl, (SELECT total(n) AS n FROM counts WHERE name = 'items') WHERE last_item <> n`,

	`SELECT format('the tallies of window %d do not add up to its requests', win) FROM tallies
	WHERE ` + kept + ` GROUP BY win, kind = 2
	HAVING (sum(pending), sum(done), sum(failed), sum(dropped)) <>
	(SELECT total(state < 2), total(state = 2), total(state = 3), total(state = 4) FROM requests r WHERE r.win = tallies.win)`,

	`SELECT format('feed %s is ahead of the item log', name) FROM feeds, crawl WHERE cursor > last_item`,

	`SELECT format('%s waits at a host that does not know it', url) FROM requests r
	WHERE win = (SELECT win FROM crawl) AND state = 0 AND not_before = 0
	AND NOT EXISTS (SELECT 1 FROM hosts h WHERE h.id = r.host AND h.priority >= r.priority)`,
}

// Verify checks the store's invariants and describes what breaks them, up to
// ten cases of each.
func (c *Crawl) Verify() (problems []string, err error) {
	r := c.reader
	for _, invariant := range invariants {
		err := r.read(func() {
			for row := range r.sql(invariant + " LIMIT 10").rows() {
				problems = append(problems, row.text())
			}
		})
		if err != nil {
			return problems, err
		}
	}
	return problems, nil
}
