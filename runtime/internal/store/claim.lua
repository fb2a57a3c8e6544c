-- Read the tags, making those that are missing. Then return each entry, or take its lease.
local mine, life, tokens = token(arg()), count(), arg()
local tagsMarked = 0
for _ = 1, count() do
  local name, field, ttl = key(), arg(), arg()
  local own, others, writer, fields = readTag(name)
  local current = tokenOf(fields, field)
  if not current then
    current = mine
    if #fields > 400 then fields = '' end -- releases that are long gone
    call('SET', name, '1' .. own .. '|' .. others .. '|' .. writer .. '|' .. fields .. ',' .. field .. '=' .. current)
  end
  if ttl ~= '0' and call('PTTL', name) < tonumber(ttl) then call('PEXPIRE', name, ttl) end
  tagsMarked = math.max(tagsMarked, (tonumber(writer == field and own or others) or 0) - now)
  tokens = tokens .. current .. ','
end

local reply = {mine, tokens, math.min(tagsMarked, 1e9)}
for _ = 1, count() do
  local name, dead = key(), arg()
  local mark, marked, ends, lease, leaseTokens, body = readEntry(name)
  if body == '' or string.sub(body, 1, 8) == dead then
    if ends <= now or ends > now + 10 * life or leaseTokens ~= tokens then
      lease = mine
      writeLease(name, mark, marked, life, lease, tokens, body)
    end
    body = ''
  end
  local n = #reply
  reply[n + 1], reply[n + 2], reply[n + 3] = lease, math.min(marked, 1e9), body
end
return reply
