-- The members are one hash. Each name has the time by which that member must be heard from, or "left" and the time
-- until which that is kept. The field "names" lists them. Set the caller's time, and then look for silent members.
local members, name, lapse, lag = key(), arg(), count(), count()
local state = call('HMGET', head, 'enrolled', 'scanAt')
local found = pcall_('HMGET', members, 'names', name)
local names = found[1]

-- A sweep is "<done> <first> <last>". Sweeps that overlap make one, and done is where the one before it ended.
local function startSweep(silentSince)
  local at = silentSince + math.floor(lag / 6) -- by then every instance has heard
  local done, from, to = match(sweep, '^(%d+) (%d+) (%d+)$')
  done, from, to = tonumber(done or 0), tonumber(from or 0), tonumber(to or 0)
  if at > to + lag / 2 + lag / 6 then
    done = to
    from = at
  end
  sweep = digits(done) .. ' ' .. digits(math.min(from, at)) .. ' ' .. digits(math.max(to, at))
  call('HSET', head, 'sweep', sweep)
end

local function hasLeft(due) return match(due or '', '^left') end

local function scan()
  local kept, fields, changed, urgent = ' ', {}, false, false
  for other in string.gmatch(names, '%S+') do
    local due = call('HMGET', members, other)[1]
    local by = tonumber(match(due or '', '%d+$') or '') or now
    if by > now then
      kept, fields[other] = kept .. other .. ' ', due
    else
      changed = true
      if not hasLeft(due) then
        if match(other, '^!') then urgent = true else startSweep(by) end
      end
    end
  end
  if changed then
    call('DEL', members) -- the least ACL has no HDEL
    call('HSET', members, 'names', kept)
    for other, due in pairs(fields) do call('HSET', members, other, due) end
  end
  if urgent then newEpoch() end
end

-- The command "cachewright redis" is no member, and has no lag.
local scanned = lag > 0 and math.abs(now - (tonumber(state[2] or '') or 0)) >= math.min(lag / 30, 500)
if lag > 0 then
  if not names then
    if state[1] then startSweep(now) end -- a silent member may have been on the list that is lost
    names = ' '
    call('DEL', members)
  end
  if not string.find(names, ' ' .. name .. ' ', 1, true) then
    names = names .. ' ' .. name .. ' '
    call('HSET', members, 'names', names)
  end
  -- A check that was under way may arrive after its member has left. None is under way for more than 5 seconds.
  if not hasLeft(found[2]) then
    call('HSET', members, name, lapse > 0 and digits(now + lapse) or 'left' .. digits(now + 5000))
  end
  if scanned then scan() end
  if scanned or not state[1] then call('HSET', head, 'enrolled', '1', 'scanAt', digits(now)) end
end
