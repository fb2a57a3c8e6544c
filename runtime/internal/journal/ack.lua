-- Record how much of an epoch's log a holder has applied. That only raises a number, and never makes a record.
local me, epoch, seen = arg(), arg(), arg()
local told = published(epoch)
if not told then return {''} end
call('ZADD', list, 'XX', 'GT', seen, 'a' .. me)
return {publish(epoch, told, me, 0)}
