-- An entry is "1<mark>|<lease's end>|<lease>|<lease's tag tokens>|<body>". Any part may be empty.
-- The keys of a batch mostly hold the same value, so the parts of the last one are kept.
local parsed, mark, marked, leaseEnds, lease, leaseTokens, bodyAt
local function parse(value)
  if value == parsed then return end
  parsed, mark, leaseEnds, lease, leaseTokens, bodyAt = value, match(value, '^1(%d*)|(%d*)|([%w.]*)|([%w.,]*)|()')
  if not bodyAt then mark, leaseEnds, lease, leaseTokens, bodyAt = '', '', '', '', #value + 1 end
  marked = mark == '' and 0 or math.min(mark - now, 1e9)
  if marked <= 0 then mark, marked = '', 0 end
end

-- leased returns the parsed entry's header under a lease, and how long the key must last for that and its mark.
local function leased(holder, tokens, life, ends)
  local header = '1' .. mark .. '|' .. digits(ends or now + life) .. '|' .. holder .. '|' .. tokens .. '|'
  return header, marked > 0 and digits(math.max(marked, tonumber(life))) or life
end

-- The body stays, so others can use it during a refresh.
local function writeLease(name, header, ttl)
  if bodyAt > #parsed then return call('SET', name, header, 'PX', ttl) end
  call('SET', name, header .. string.sub(parsed, bodyAt), 'PX', digits(math.max(tonumber(ttl), call('PTTL', name))))
end
