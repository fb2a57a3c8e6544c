-- Set each item in the current and the announced version. If those are not the ones that the caller
-- has in mind, say which they are and stop.
for nth = 1, count() do
  local record, believedCurrent, believedNext, deleted = key(), arg(), arg(), count()
  local current, announced = readRecord(record)
  if current ~= believedCurrent or announced ~= believedNext then return {'', nth - 1, current, announced} end
  local added = 0
  for _ = 1, count() do
    local layout, id, isCurrent = layouts[arg()], arg(), arg() == '1'
    for _ = 1, count() do
      local block, address = key(), arg()
      if layout.intact(block, id) and layout.set(block, address) and isCurrent then added = added + 1 end
    end
  end
  if added > 0 then pcall_('HINCRBY', record, 'keys', added) end
  if deleted > 0 and current ~= '' then pcall_('HINCRBY', record, 'deleted', deleted) end
end
