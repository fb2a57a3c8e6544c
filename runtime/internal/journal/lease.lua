-- Grant or release the caller's lease. A grant says how many holders there are, or 0 if it is refused.
local released, span = key(), count()
local told = published(epoch)

if action == 'release' then
  -- A renewal may still be on its way, and must not put the name back.
  pcall_('SET', released, '1', 'PX', '10000')
  if told then
    call('ZREM', list, 'a' .. me, 'e' .. me)
    publish(epoch, told, me, last)
  end
  say(0)

elseif call('PTTL', released) ~= -2 then
  say(0)

else
  if not told then
    -- The holders on the lost list will be waited for in full.
    holder, second, told = '', first, 0
    call('DEL', list, acks)
    call('ZADD', list, '-1', '#' .. epoch)
    -- A writer may be waiting for them already, so a stand-in that acknowledges nothing keeps their place.
    if last > 0 and first > earliest then call('ZADD', list, digits(first), 'elost', '0', 'alost') end
  end
  local ends = micros + span
  call('ZADD', list, 'GT', digits(ends), 'e' .. me, seenEpoch == epoch and digits(seen) or '0', 'a' .. me)
  publish(epoch, told, me, 0)
  if holder == '*' then
    first = math.max(first, ends)
  elseif ends > first then
    second = first -- on its own line: miniredis's Lua assigns a list one by one
    holder, first = '*', ends
  else
    second = math.max(second, ends)
  end
  call('HSET', head, 'holder', holder, 'first', digits(first), 'second', digits(second), 'window', longest)
  say((call('ZCARD', list) - 1) / 2)
end
