package wrap

import "context"

// Continue runs step, the iteration of a write's result, as a further call of that write: do
// is the write's [Write.Do] with its keys. If the write is refused, step does not run.
func Continue(do func(func(context.Context) error) error, step func()) (refusal error) {
	ran := false
	err := do(func(context.Context) error {
		ran = true
		step()
		return nil
	})
	if ran {
		return nil
	}
	return err
}

// MustContinue is [Continue] for an iterator that cannot report an error. Ending it early would
// hide the refusal and lose its rows, so it runs regardless, and its keys are dropped afterwards.
func MustContinue(do func(func(context.Context) error) error, step func()) {
	if Continue(do, step) != nil {
		defer func() { _ = Continue(do, func() {}) }()
		step()
	}
}
