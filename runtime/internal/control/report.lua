-- Add the instance's report to the roster if it is due or Redis has lost the last, and keep its catalog alive.
-- Nothing here may fail the check that carries it.
local roster, catalog = key(), key()
local id, report, text, life = arg(), arg(), arg(), count()
if text ~= '' then pcall_('SET', catalog, text, 'PX', life) end
if id == '' or #pcall_('XRANGE', roster, id, id) == 0 then
  id = pcall_('XADD', roster, '*', 'r', report)
  if type(id) ~= 'string' then
    id = ''
    pcall_('DEL', roster)
  end
  pcall_('XTRIM', roster, 'MINID', digits(now - life))
  pcall_('PEXPIRE', roster, life)
  pcall_('PEXPIRE', catalog, life)
end
say(modes)
say(id)
say(pcall_('PTTL', catalog) == -2 and 'missing' or '')
