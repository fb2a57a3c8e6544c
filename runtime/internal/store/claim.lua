-- Return the tags, making those that are missing. Then return each entry, having taken its lease if it is of no use.
local mine, life, tokens, tags = token(arg()), arg(), arg(), count()
local values = call('MGET', unpack(KEYS, 1, math.min(#KEYS, tags + 1)))
local reply = {now, ''}
for i = 1, tags do
  local value, field, ttl = values[i] or '', arg(), arg()
  local name, current = key(), tokenOf(value, field)
  if not current then
    local own, others, writer, fields = readTag(value)
    if #fields > 4000 then fields = '' end -- releases that are long gone
    current, value = mine, '1' .. own .. '|' .. others .. '|' .. writer .. '|' .. fields .. ',' .. field .. '=' .. mine
    call('SET', name, value)
  end
  if ttl ~= '0' and call('PTTL', name) < tonumber(ttl) then call('PEXPIRE', name, ttl) end
  tokens, reply[2 + i] = tokens .. current .. ',', value
end
reply[2] = tokens

local header, headerMark, ttl
for i = tags + 1, #KEYS do
  local value, useless = i == tags + 1 and (values[i] or '') or get(KEYS[i]), arg()
  room = room - #value
  parse(value)
  if bodyAt > #value or string.sub(value, bodyAt, bodyAt + 7) == useless then
    local left = leaseEnds == '' and 0 or leaseEnds - now
    local standing = lease ~= '' and leaseTokens == tokens and left < 10 * life
    if standing and left > 0 then
      value = string.sub(value, 1, bodyAt - 1)
    else
      -- No write has touched a lease that has only lapsed, so its slow holder and this caller may both fill under it.
      if standing then
        headerMark, header, ttl = nil, leased(lease, tokens, life)
      elseif headerMark ~= mark then
        headerMark, header, ttl = mark, leased(mine, tokens, life)
      end
      writeLease(KEYS[i], header, ttl)
      value = '+' .. header
    end
  end
  reply[2 + i] = value
  if room < 0 then break end
end
return reply
