-- Fill, renew or give up each entry whose lease is still the caller's.
local reply = {}
for i = 1, #KEYS do
  local name, mine, action, life, new = key(), arg(), arg(), count(), arg()
  local mark, marked, _, lease, tokens, body = readEntry(name)
  reply[i] = lease == mine and 1 or 0
  if lease == mine then
    if action == 'renew' then
      writeLease(name, mark, marked, life, lease, tokens, body)
    elseif action == 'release' and body ~= '' then
      call('SET', name, '1' .. mark .. '||||' .. body, 'KEEPTTL')
    elseif new ~= '' or marked > 0 then
      call('SET', name, '1' .. mark .. '||||' .. new, 'PX', digits(math.max(life, marked)))
    else
      call('DEL', name)
    end
  end
end
return reply
