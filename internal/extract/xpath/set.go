package xpath

import "slices"

// These are EXSLT's functions on sets of nodes.

// inOrder returns all the nodes in document order, even if x has an order of its own.
func (x *expr) inOrder(f focus) []node {
	if x.ownOrder {
		return f.sort(x.upTo(f, many))
	}
	return x.upTo(f, many)
}

// byMembership keeps the nodes of the first set that are in the second, or those that are not.
func byMembership(want bool) builder {
	return func(args []*expr) (*expr, error) {
		members := once(args[1], func(f focus) map[node]bool {
			all := map[node]bool{}
			args[1].each(f, false, func(n node) bool { all[n] = true; return true })
			return all
		})
		return listExpr(0, func(f focus) []node {
			isMember := members(f)
			return slices.DeleteFunc(args[0].inOrder(f), func(n node) bool { return isMember[n] != want })
		}), nil
	}
}

func hasSameNode(args []*expr) (*expr, error) {
	shared, err := byMembership(true)(args)
	if err != nil {
		return nil, err
	}
	return booleanExpr(shared.asBoolean()), nil
}

// distinct keeps the first node with each text.
func distinct(args []*expr) (*expr, error) {
	return listExpr(0, func(f focus) (kept []node) {
		seen, size := map[string]bool{}, 0
		for _, n := range args[0].inOrder(f) {
			if value := f.stringValue(n); !seen[value] && f.fits(size+len(value)) {
				seen[value], kept = true, append(kept, n)
				size += len(value)
			}
		}
		return kept
	}), nil
}

// beside cuts the first set at the first node of the second, and keeps one side.
func beside(side func(nodes []node, cut int) []node) builder {
	return func(args []*expr) (*expr, error) {
		return listExpr(0, func(f focus) []node {
			nodes := args[0].inOrder(f)
			mark, ok := args[1].first(f)
			if !ok {
				return nodes
			}
			if i := slices.Index(nodes, mark); i >= 0 {
				return side(nodes, i)
			}
			return nil
		}), nil
	}
}
