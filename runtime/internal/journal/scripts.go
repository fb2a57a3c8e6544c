package journal

import (
	_ "embed"

	"github.com/cachewright/cachewright/runtime/internal/link"
)

var (
	//go:embed head.lua
	headLua string
	//go:embed reply.lua
	replyLua string
	//go:embed holders.lua
	holdersLua string
	//go:embed append.lua
	appendLua string
	//go:embed lease.lua
	leaseLua string
	//go:embed ack.lua
	ackLua string
	//go:embed nodes.lua
	nodesLua string
	//go:embed members.lua
	membersLua string
	//go:embed upkeep.lua
	upkeepLua string

	// AppendLua ends a script by appending a message; AppendTo supplies its arguments.
	AppendLua = headLua + holdersLua + appendLua + replyLua

	followScript = link.NewScript(DeleteFirst, headLua, replyLua)
	leaseScript  = link.NewScript(DeleteFirst, headLua, holdersLua, leaseLua, replyLua)
	enrolScript  = link.NewScript(DeleteFirst, headLua, membersLua, replyLua)
	checkScript  = NewCheckScript("")
	ackScript    = link.NewScript(DeleteFirst, holdersLua, ackLua)
)

// DeleteFirst starts a script. It lets the rest run on a server that is out of memory,
// and fails on one that is read-only.
const DeleteFirst = "call('DEL', key())"

// NewCheckScript returns the script of a check, with the Lua of an [Attachment] in it.
func NewCheckScript(attached string) *link.Script {
	return link.NewScript(DeleteFirst, headLua, nodesLua, membersLua, upkeepLua, "do", attached, "end", replyLua)
}
