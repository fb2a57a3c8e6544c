-- The holders are one sorted set, so it is either whole or gone. "#<epoch>" proves it whole, and scores -1 less the
-- number last published. "a<name>" scores what a holder has acknowledged, and "e<name>" the end of its lease.
local list, acks = key(), key()

-- On a clock with millisecond steps, a recorded end may be up to one step early.
local earliest = micros % 1000 == 0 and micros - 1000 or micros

-- published is nil if the list is lost, or belongs to another epoch.
local function published(epoch)
  local score = pcall_('ZSCORE', list, '#' .. epoch)
  return type(score) == 'string' and -1 - score or nil
end

-- behind removes the holders whose leases have ended.
-- It returns the two that have acknowledged least, and one that it removed.
local function behind()
  local gone
  for _, member in ipairs(call('ZRANGEBYSCORE', list, '100000000000000', digits(earliest))) do
    gone = string.sub(member, 2)
    call('ZREM', list, member, 'a' .. gone)
  end
  return call('ZRANGEBYSCORE', list, '0', '(100000000000000', 'WITHSCORES', 'LIMIT', '0', '2'), gone
end

-- publish wakes the writers if every holder now has a later number than they were told.
-- It returns whom they were waiting for.
local function publish(epoch, told, me, withNoHolder)
  local least, gone = behind()
  local number = least[2] and tonumber(least[2]) or withNoHolder
  if number > told then
    local id = '0-' .. digits(number)
    if type(pcall_('XADD', acks, 'MAXLEN', '1', id, 'e', epoch, 'by', gone or me)) ~= 'string' then
      call('DEL', acks)
      call('XADD', acks, id, 'e', epoch, 'by', gone or me)
    end
    call('ZADD', list, digits(-1 - number), '#' .. epoch)
  end
  return gone or least[1] and string.sub(least[1], 2) or ''
end
