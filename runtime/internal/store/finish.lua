-- Fill, renew or give up each entry whose lease is still the caller's.
-- A fill brings the value of an entry without a mark.
local values = call('MGET', unpack(KEYS))
for i, name in ipairs(KEYS) do
  local mine, action, life, new = ARGV[4 * i - 3], ARGV[4 * i - 2], ARGV[4 * i - 1], ARGV[4 * i]
  parse(values[i] or '')
  if lease == mine and action == 'renew' then
    writeLease(name, leased(lease, leaseTokens, life))
  elseif lease == mine and action == 'linger' then
    if call('PTTL', name) < tonumber(life) then call('PEXPIRE', name, life) end
  elseif lease == mine then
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
end
return {}
