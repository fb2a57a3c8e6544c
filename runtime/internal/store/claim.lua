-- Return the tags, making those that are missing. Then return each entry, having taken its lease if it is of no use.
local mine, life, tokens = token(arg()), arg(), arg()
local reply = {mine, now, ''}
for i = 1, count() do
  local value, field, ttl = values[i] or '', arg(), arg()
  local name, current = key(), tokenOf(value, field)
  if not current then
    local own, others, writer, fields = readTag(value)
    if #fields > 400 then fields = '' end -- releases that are long gone
    current, value = mine, '1' .. own .. '|' .. others .. '|' .. writer .. '|' .. fields .. ',' .. field .. '=' .. mine
    call('SET', name, value)
  end
  if ttl ~= '0' and call('PTTL', name) < tonumber(ttl) then call('PEXPIRE', name, ttl) end
  tokens, reply[3 + i] = tokens .. current .. ',', value
end
reply[3] = tokens

local header, headerMark, ttl
for i = nextKey + 1, #KEYS do
  local value, useless = values[i] or '', arg()
  parse(value)
  if bodyAt > #value or string.sub(value, bodyAt, bodyAt + 7) == useless then
    local left = leaseEnds == '' and 0 or leaseEnds - now
    if left > 0 and left < 10 * life and leaseTokens == tokens then
      value = string.sub(value, 1, bodyAt - 1)
    else
      if headerMark ~= mark then headerMark, header, ttl = mark, leased(mine, tokens, life) end
      writeLease(KEYS[i], header, ttl)
      value = header
    end
  end
  reply[3 + i] = value
end
return reply
