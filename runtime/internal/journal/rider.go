package journal

import (
	"errors"
	"time"

	"github.com/cachewright/cachewright/runtime/internal/link"
)

// Rider is an exchange that travels in the check's script, so that an idle instance sends one command and not two.
type Rider struct {
	Carrier *link.Script
	// Board adds the rider's keys and arguments, and returns what takes its reply.
	Board func(*link.Call) (alight func(reply []string))
}

// NewCarrier returns a script that runs Lua and then a rider's, which returns a list. The reply ends with that list and its length.
func NewCarrier(rider string) *link.Script {
	return link.NewScript(DeleteFirst, "local reply = (function()", Lua, "end)()", "local ridden = (function()", rider, "end)()", `
for _, part in ipairs(ridden) do reply[#reply + 1] = part end
reply[#reply + 1] = #ridden
return reply`)
}

// carry is sync, with the journal's rider if it has one.
func (j *Journal) carry(timeout time.Duration, r request) (reply, error) {
	if j.Rider == nil {
		return j.sync(link.Shared, timeout, r)
	}
	j.syncs.Add(1)
	call := j.Rider.Carrier.Call().KeyAt(&j.keys.Scratch)
	sent := j.address(call, r)
	alight := j.Rider.Board(call)
	if err := j.link.Run(link.Shared, timeout, call); err != nil {
		return reply{}, err
	}
	if last := len(call.Reply) - 1; last >= 0 {
		if own := last - int(link.Int(call.Reply[last])); own >= 0 && own <= last {
			alight(call.Reply[own:last])
			return j.absorb(call.Reply[:own], sent)
		}
	}
	return reply{}, errors.New("the check's reply is cut short")
}
