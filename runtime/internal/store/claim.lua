-- Return the tags, making those that are missing. Then return each entry, having taken its lease if it is of no use.
local mine, life, deadline, background, tokens, tags = token(arg()), arg(), count(), arg(), arg(), count()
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

local ends = deadline > 0 and math.min(deadline, now + life) or nil
-- To a caller, a lease of the background looks like one that a write has ended. So it takes its own.
local myTokens = background == '1' and tokens .. 'b' or tokens
local header, headerMark, ttl, won

local function claim(name, value, useless)
  room = room - #value
  parse(value)
  if bodyAt <= #value and string.sub(value, bodyAt, bodyAt + 7) ~= useless then return value end
  local left = leaseEnds == '' and 0 or leaseEnds - now
  local standing = lease ~= '' and (leaseTokens == tokens or leaseTokens == myTokens) and left < 10 * life
  if standing and left > 0 then return string.sub(value, 1, bodyAt - 1) end
  -- No write has touched a lease that has only lapsed, so its slow holder and this caller may both fill under it.
  if standing or headerMark ~= mark then
    header, ttl = leased(standing and lease or mine, myTokens, life, ends)
    headerMark, won = not standing and mark, '+' .. header
  end
  writeLease(name, header, ttl)
  return won
end

for i = tags + 1, #KEYS do
  local name, useless = KEYS[i], arg()
  -- After a missing key the next is likely to be missing too. One command then finds that out and takes it.
  -- The reply says that it went as the last did.
  if parsed == '' and call('SET', name, header, 'NX', 'PX', ttl) then
    reply[2 + i] = '='
  else
    reply[2 + i] = claim(name, i == tags + 1 and (values[i] or '') or get(name), useless)
  end
  if room < 0 then break end
end
return reply
