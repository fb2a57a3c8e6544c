-- The steps of a filter's life. Each is safe to repeat, however late.
local record, lock, scratch, life, step = key(), key(), key(), arg(), arg()
local current, announced, keys, deleted = readRecord(record)

if step == 'read' then
  if current ~= '' then call('PEXPIRE', record, life) end
  return {current, announced, keys, deleted}

elseif step == 'lock' then
  local owner, hold, urgent, holder = arg(), arg(), arg() == '1', get(lock)
  if holder ~= '' and holder ~= owner and not (urgent and holder == 'resting') and call('PTTL', lock) >= 0 then return {0} end
  call('SET', lock, owner, 'PX', hold)
  return {1}

elseif step == 'rest' then
  if get(lock) == arg() then call('SET', lock, 'resting', 'PX', arg()) end
  return {1}

elseif step == 'announce' then
  -- A repeat names the build anew, which fails it: writes may have missed it in between.
  local label = arg() .. ' ' .. token('')
  if current == '' then call('DEL', record) end
  call('HSET', record, 'next', label)
  call('PEXPIRE', record, life)
  return {label, announced}

elseif step == 'switch' then
  local label = arg()
  if announced ~= label then return {current == label and 1 or 0, ''} end
  call('HSET', record, 'current', label, 'next', '', 'keys', arg(), 'deleted', 0)
  return {1, current}
end

local layout, id = layouts[arg()], arg()
if step == 'create' then
  local block = key()
  if not string.find(current .. announced, ' ' .. id .. ' ', 1, true) then
    call('DEL', block)
    layout.create(block, id, arg(), arg(), arg())
    call('PEXPIRE', block, arg())
  end
  return {1}

elseif step == 'pour' then
  local block = key()
  if not layout.intact(block, id) then return {0} end
  local left = call('PTTL', block) -- BITOP forgets it
  layout.pour(block, arg(), scratch)
  call('PEXPIRE', block, left > 0 and left or life)
  return {1}

elseif step == 'keep' then
  call('PEXPIRE', record, life)
  local atLeast = count()
  for _ = 1, count() do
    local block = key()
    if not layout.intact(block, id) then return {0} end
    if call('PTTL', block) < atLeast then call('PEXPIRE', block, atLeast) end
  end
  return {1}

elseif step == 'discard' then
  call('DEL', key())
  return {1}

elseif step == 'test' then
  -- Writes feed only the versions on record, so any other may lack a key.
  local label, reply = arg(), {}
  for i = 1, count() do
    local block, address = key(), arg()
    if current ~= label or not layout.intact(block, id) then return {} end
    reply[i] = layout.test(block, address) and 1 or 0
  end
  return reply
end
