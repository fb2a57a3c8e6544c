-- An entry is "1<mark>|<lease's end>|<lease>|<lease's tag tokens>|<body>". Any part may be empty.
local function readEntry(name)
  local value = get(name)
  local mark, ends, lease, tokens, at = match(value, '^1(%d*)|(%d*)|([%w.]*)|([%w.,]*)|()')
  if not at then return '', 0, 0, '', '', '' end
  local marked = math.max((tonumber(mark) or 0) - now, 0)
  return marked > 0 and mark or '', marked, tonumber(ends) or 0, lease, tokens, string.sub(value, at)
end

-- The key outlives its mark and its body, whatever becomes of the lease.
local function writeLease(name, mark, marked, life, lease, tokens, body)
  local ttl = math.max(life, marked, body ~= '' and call('PTTL', name) or 0)
  call('SET', name, '1' .. mark .. '|' .. digits(now + life) .. '|' .. lease .. '|' .. tokens .. '|' .. body, 'PX', digits(ttl))
end
