package store

import "github.com/agtree/agtree/proctable"

const keepProofs = 32

func (s *Store) proofFile(keeper proctable.ID) string {
	return "proofs/" + s.realm + "-" + keeper.String() + ".json"
}

// RecordProof stores that a keeper of `agtree run` has ended with no child left.
func (s *Store) RecordProof(keeper proctable.ID) {
	if s != nil {
		_ = inTime(func() error { return s.save(s.proofFile(keeper), true, keepProofs) }) // without it, a stop only claims less
	}
}

// HasProof reports whether RecordProof was called for a keeper.
func (s *Store) HasProof(keeper proctable.ID) (proved bool) {
	if s != nil {
		_, _ = s.load(s.proofFile(keeper), &proved)
	}
	return proved
}
