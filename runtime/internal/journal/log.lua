-- One exchange with the namespace's log: append a message or record trust, and return what the caller has not seen.
local head, log, epochTag = key(), key(), key()
local me, seenEpoch, seen, window, action, message = arg(), arg(), count(), count(), arg(), arg()

local h = pcall_('HMGET', head, 'epoch', 'last', 'holder', 'first', 'second', 'window')
local epoch, last, holder = h[1], tonumber(h[2] or ''), h[3]
-- first is when the longest trust ends, and holder has it; second is the same among all other instances.
local first, second, longest = tonumber(h[4] or ''), tonumber(h[5] or ''), tonumber(h[6] or '')
local lost = not (epoch and last and first and second and longest)
if lost then
  holder, first, second = '', micros + window, micros + window
end
longest = math.max(longest or 0, window)

-- A check's message names the primaries, or is empty for this node alone.
local nodes, replaced, upkeep = '', false, nil
if action == 'check' then
  local info = message == '' and pcall_('INFO', 'server')
  nodes = type(info) == 'string' and match(info, 'run_id:(%w+)') or message
  upkeep = pcall_('HMGET', head, 'nodes', 'trimAt', 'trimTo')
  replaced = nodes ~= '' and nodes ~= upkeep[1]
end

local function newEpoch()
  epoch, last = token(me), 0
  call('DEL', head, log, epochTag)
  call('HSET', head, 'epoch', epoch, 'last', 0, 'holder', holder, 'first', digits(first), 'second', digits(second),
    'window', longest, 'nodes', nodes)
end
-- A caller that is ahead of the log has seen data that Redis has since lost.
if lost or replaced or (seenEpoch == epoch and seen > last) then newEpoch() end

if action == 'append' then
  local number = digits(last + 1)
  if type(pcall_('XADD', log, 'MAXLEN', '100000', '0-' .. number, 'm', message)) ~= 'string' then
    newEpoch()
    number = '1'
    call('XADD', log, '0-1', 'm', message)
  end
  last = last + 1
  call('HSET', head, 'last', number)
elseif action == 'trust' then
  local ends = micros + count()
  if holder == me then first = math.max(first, ends)
  elseif ends > first then
    second = first -- on its own line: miniredis's Lua assigns a list one by one
    holder, first = me, ends
  else second = math.max(second, ends) end
  call('HSET', head, 'holder', holder, 'first', digits(first), 'second', digits(second), 'window', longest)
elseif action == 'check' and math.abs(now - (tonumber(upkeep[2] or '') or 0)) > 10000 then
  -- Keep 10 to 20 seconds of messages.
  if epoch == h[1] and tonumber(upkeep[3] or '') then pcall_('XTRIM', log, 'MINID', '0-' .. upkeep[3]) end
  call('HSET', head, 'trimAt', digits(now), 'trimTo', digits(last), 'window', longest)
end

local others = (holder == me and second or first) - micros
local reply = {epoch, last, micros, math.max(0, math.min(others, longest)), longest, seen}
if seenEpoch ~= epoch then
  reply[6] = -1
elseif action == 'append' and seen == last - 1 then
  reply[7] = message
elseif seen < last then
  local wanted = math.min(last - seen, 512)
  local entries = pcall_('XRANGE', log, '0-' .. digits(seen + 1), '0-' .. digits(seen + wanted))
  if #entries == wanted then
    for i = 1, wanted do reply[6 + i] = entries[i][2][2] end
  else
    reply[6] = -1
  end
end
return reply
