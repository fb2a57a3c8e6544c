-- Replace entries and tags by marks. Deleting first lets the rest run on a server that is out of memory.
do
  local settle = arg()
  local mark = digits(now + settle)
  call('DEL', key())
  local markedEntry = '1' .. mark .. '||||'
  for _ = 1, count() do call('SET', key(), markedEntry, 'PX', settle) end
  for _ = 1, count() do
    local name, spared = key(), arg()
    if spared == '' then
      call('SET', name, '1|' .. mark .. '||', 'PX', settle)
    else
      local own, others, writer, fields = readTag(get(name))
      if writer ~= spared then own = others end
      local kept = tokenOf(fields, spared)
      call('SET', name, '1' .. own .. '|' .. mark .. '|' .. spared .. '|' .. (kept and ',' .. spared .. '=' .. kept or ''))
    end
  end
end
