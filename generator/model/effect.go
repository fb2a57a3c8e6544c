package model

// An Effect says why a write drops what it does of one read.
type Effect struct {
	Basis  Basis
	Reason string
}

// Basis says what an [Effect] rests on.
type Basis string

// The bases.
const (
	Derived Basis = "derived" // from the SQL
	Checked Basis = "checked" // a directive says so, and the SQL agrees
	Claimed Basis = "claimed" // a directive says so, and nothing can confirm it
	Default Basis = "default" // nothing is known, so all is dropped
)

// Spares reports whether the write's SQL shows that it cannot change read.
func (w *Write) Spares(read *Read) bool { return w.Derived && w.Effects[read] == nil }
