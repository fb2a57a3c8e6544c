package runtime

import (
	"github.com/cachewright/cachewright/runtime/internal/fleet"
	"github.com/cachewright/cachewright/runtime/internal/limit"
	"github.com/cachewright/cachewright/runtime/internal/read"
	"github.com/cachewright/cachewright/runtime/internal/write"
)

var (
	// ErrInvalidArgument is the error of a call that fails a require directive.
	ErrInvalidArgument = read.ErrInvalidArgument

	// ErrOverloaded is the error of a read that needed the origin and was shed.
	ErrOverloaded = limit.ErrOverloaded

	// ErrOpenTransaction is the error of a write inside a transaction whose end the
	// cache cannot see. The write has not reached the origin.
	ErrOpenTransaction = write.ErrOpenTransaction

	// ErrUnavailable says that an invalidation did not reach Redis. Invalidate methods
	// return it and keep trying; with [Options.StrictWrites], writes are refused with it.
	ErrUnavailable = fleet.ErrUnavailable
)
