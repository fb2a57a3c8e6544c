package stats

// Source is what exporters and the status page read. A *runtime.Cache is one.
type Source interface {
	Stats() Snapshot
}
