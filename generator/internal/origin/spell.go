package origin

type spelt struct{ written bool }

func (s *spelt) isBuilt() bool { return s != nil && !s.written }

func (e *execution) tracer() tracer { return tracer{run: e.frame.run} }
