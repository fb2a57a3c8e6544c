-- Replace entries and tags by marks. A server that is out of memory refuses the first SET, but runs
-- whatever follows a DEL. It then gets no new marks, which would grow it without limit.
local scratch = key()
local refusal = pcall_('SET', scratch, '', 'XX')
full = type(refusal) == 'table' and refusal.err
if full then call('DEL', scratch) end
-- A token shows that some instance has loaded what depends on its tag.
local droppedToken = false
do
  local settle = arg()
  local mark = digits(now + settle)
  local function replace(name, value)
    if full then call('DEL', name) else call('SET', name, value, 'PX', settle) end
  end
  local markedEntry = '1' .. mark .. '||||'
  for _ = 1, count() do replace(key(), markedEntry) end
  for _ = 1, count() do
    local name, spared = key(), arg()
    local own, others, writer, fields = readTag(get(name))
    local kept = ''
    for field in string.gmatch(spared, '[^X]+') do
      local current = tokenOf(fields, field)
      if current then kept = kept .. ',' .. field .. '=' .. current end
    end
    droppedToken = droppedToken or #fields ~= #kept
    if spared == '' then
      replace(name, '1|' .. mark .. '||')
    else
      if writer ~= spared then own = others end
      call('SET', name, '1' .. own .. '|' .. mark .. '|' .. spared .. '|' .. kept)
    end
  end
end
