//go:build !linux

package tag

import "github.com/agtree/agtree/proctable"

func swap(int, *limit) (limit, error) { return limit{}, proctable.ErrUnsupported }
