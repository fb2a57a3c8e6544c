-- Fill, renew or give up each entry whose lease is still the caller's.
-- The steps come in runs that have one lease and one action. A fill brings the value of an entry without a mark.
local function finish(name, action, life, new)
  if action == 'renew' then return writeLease(name, leased(lease, leaseTokens, life)) end
  if action == 'linger' then return call('PTTL', name) < tonumber(life) and call('PEXPIRE', name, life) end
  if action == 'release' and bodyAt <= #parsed then
    new, life = '1||||' .. string.sub(parsed, bodyAt), digits(math.max(call('PTTL', name), 1))
  end
  if new ~= '' and marked > 0 then
    new, life = '1' .. mark .. string.sub(new, 2), digits(math.max(tonumber(life), marked))
  end
  -- A server that is out of memory refuses the body, but must not keep the lease.
  if new == '' or pcall_('SET', name, new, 'PX', life).err then
    call('DEL', name)
    if marked > 0 then call('SET', name, '1' .. mark .. '||||', 'PX', digits(marked)) end
  end
end

local values, done = call('MGET', unpack(KEYS)), 0
while done < #KEYS do
  local mine, action, run = arg(), arg(), count()
  for i = done + 1, done + run do
    local life, new = arg(), arg()
    parse(values[i] or '')
    if lease == mine then finish(KEYS[i], action, life, new) end
  end
  done = done + run
end
return {}
