package rows

// Placement is where a view has the detail pane.
type Placement uint8

// The placements.
const (
	// AnySide is beside the rows on a wide screen, and otherwise below them.
	AnySide Placement = iota
	// Below leaves the whole width to the rows.
	Below
	// LowerHalf is for a view in which the detail matters as much as the rows.
	LowerHalf
)

// Refusal is an error that says why a key has done nothing, in a whole sentence.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// The refusals that several views have.
const (
	ErrNotHere   Refusal = "That key does nothing in this view."
	ErrSelectRow Refusal = "Select a row first."
)

// WithGaps puts a blank line before each row of a kind, unless that is the first row.
func WithGaps(all []*Row, before Kind) (spaced []*Row) {
	for i, r := range all {
		if r.Kind == before && i > 0 {
			spaced = append(spaced, &Row{Kind: Gap})
		}
		spaced = append(spaced, r)
	}
	return spaced
}
