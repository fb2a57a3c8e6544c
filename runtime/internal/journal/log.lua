-- One exchange with the namespace's log: append a message or record trust, and return what the caller has not seen.
local head, log, epochTag = key(), key(), key()
local me, seenEpoch, seen, window, action, message, span = arg(), arg(), count(), count(), arg(), arg(), count()

local h = pcall_('HMGET', head, 'epoch', 'last', 'holder', 'first', 'second', 'window', 'nodes', 'deferred')
local epoch, last, holder, nodes = h[1], tonumber(h[2] or ''), h[3], h[7] or ''
-- first is when the longest trust ends, and holder has it; second is the same among all other instances.
-- All acknowledged trust goes under the name "*", so second then bounds what nobody will acknowledge.
local first, second, longest = tonumber(h[4] or ''), tonumber(h[5] or ''), tonumber(h[6] or '')
local lost = not (epoch and last and first and second and longest)
longest = math.max(longest or 0, window)

-- A check's message names the primaries, or is empty for this node alone.
local named = ''
if action == 'check' then
  local info = message == '' and span == 1 and pcall_('INFO', 'server')
  named = type(info) == 'string' and match(info, 'run_id:(%w+)') or message
  if named ~= '' and named ~= nodes then lost, nodes = true, named end
end

local deferred = h[8] or ''
local function newEpoch()
  epoch, last, deferred = token(match(me, '^%w*')), 0, ''
  call('DEL', head, log, epochTag)
  call('HSET', head, 'epoch', epoch, 'last', 0, 'holder', holder, 'first', digits(first), 'second', digits(second),
    'window', longest, 'nodes', nodes)
end
-- A caller that is ahead of the log has seen data that Redis has since lost. Grants may have been lost with it.
if lost or (seenEpoch == epoch and seen > last) then
  first = math.min(math.max(first or 0, micros + longest), micros + 1000000)
  holder, second = '', first
  newEpoch()
end

local told, awaited, added, holders = nil, false, false, 0
local followed = holder == '*' and first > earliest
if action == 'warn' and followed and #deferred + #message <= 4096 then
  -- The warning before a commit matters only if its writer dies, so it wakes no holder: it leaves with the next message, or the next check.
  call('HSET', head, 'deferred', deferred .. message)

elseif action == 'append' or action == 'warn' or deferred ~= '' and (action == 'check' or action == 'follow') then
  if action == 'check' or action == 'follow' then message = deferred
  elseif deferred ~= message then message = deferred .. message end
  -- span is how long holders may take to acknowledge, or 0 if the writer will not ask them to.
  told = action == 'append' and span > 0 and followed and published(epoch)
  if told then
    local least = behind()
    awaited = least[3] ~= nil or least[1] ~= nil and least[1] ~= 'a' .. me
  end
  -- An instance on short trust learns from the due time whether it would be punctual. A lone holder's own write has none.
  local due = span > 0 and action == 'append' and (awaited or not told) and digits(micros + span) or ''
  local function add(run)
    return run('XADD', log, 'MAXLEN', full and '128' or '100000', '0-' .. digits(last + 1),
      'm', message, 'e', epoch, 'due', due)
  end
  if type(add(pcall_)) ~= 'string' then
    told, awaited = nil, false
    newEpoch()
    add(call)
  end
  last, added = last + 1, true
  call('HSET', head, 'last', digits(last), 'deferred', '')

elseif action == 'trust' or action == 'hold' then
  local name, ends = me, micros + span
  if action == 'hold' then
    name, told = '*', published(epoch)
    if not told then
      -- The holders on the lost list will be waited for in full.
      holder, second, told = '', first, 0
      call('DEL', list, acks)
      call('ZADD', list, '-1', '#' .. epoch)
      -- A writer may be waiting for them already, so a stand-in that acknowledges nothing keeps their place.
      if last > 0 and first > earliest then call('ZADD', list, digits(first), 'elost', '0', 'alost') end
    end
    call('ZADD', list, 'GT', digits(ends), 'e' .. me, seenEpoch == epoch and digits(seen) or '0', 'a' .. me)
    publish(epoch, told, me, 0)
    holders = (call('ZCARD', list) - 1) / 2
  end
  if holder == name then first = math.max(first, ends)
  elseif ends > first then
    second = first -- on its own line: miniredis's Lua assigns a list one by one
    holder, first = name, ends
  else second = math.max(second, ends) end
  call('HSET', head, 'holder', holder, 'first', digits(first), 'second', digits(second), 'window', longest)

elseif action == 'release' then
  told = published(epoch)
  if told then
    call('ZREM', list, 'a' .. message, 'e' .. message)
    publish(epoch, told, message, last)
  end
end

if action == 'check' then
  -- Keep 10 to 20 seconds of messages.
  local trim = call('HMGET', head, 'trimAt', 'trimTo')
  if math.abs(now - (tonumber(trim[1] or '') or 0)) > 10000 then
    if tonumber(trim[2] or '') then pcall_('XTRIM', log, 'MINID', '0-' .. trim[2]) end
    call('HSET', head, 'trimAt', digits(now), 'trimTo', digits(last), 'window', longest)
  end
end

local function left(ends) return math.max(0, math.min(ends - earliest, longest)) end
local reply = {epoch, last, micros, longest, left((told or holder == me) and second or first), awaited and left(first) or 0,
  told or 0, holders, action == 'check' and nodes or '', named == '' and 0 or 1, seen}
local from = #reply
if seenEpoch ~= epoch or last - seen > 16384 then
  reply[from] = -1
elseif added and seen == last - 1 then
  reply[from + 1] = message
elseif seen < last then
  local wanted = math.min(last - seen, 512)
  local entries = pcall_('XRANGE', log, '0-' .. digits(seen + 1), '0-' .. digits(seen + wanted))
  if #entries == wanted then
    for i = 1, wanted do reply[from + i] = entries[i][2][2] end
  else
    reply[from] = -1
  end
end
return reply
