-- Fill, renew or give up each entry whose lease is still the caller's.
local reply = {}
for i = 1, #KEYS do
  local name, mine, action, life, new = key(), arg(), arg(), count(), arg()
  local mark, marked, _, lease, tokens, body = readEntry(name)
  reply[i] = lease == mine and 1 or 0
  if lease == mine and action == 'renew' then
    writeLease(name, mark, marked, life, lease, tokens, body)
  elseif lease == mine then
    if action == 'release' and body ~= '' then new, life = body, call('PTTL', name) end
    local header = '1' .. mark .. '||||'
    -- A server that is out of memory refuses the body, but must not keep the lease.
    if new == '' or pcall_('SET', name, header .. new, 'PX', digits(math.max(life, marked, 1))).err then
      call('DEL', name)
      if marked > 0 then call('SET', name, header, 'PX', digits(marked)) end
    end
  end
end
return reply
