-- Start a new epoch if the primaries are not those on record. Say what is on record, and whether they gave a name.
-- The argument names them, or is empty for this node alone, which is asked if the caller says so.
local named, ask = arg(), arg() == '1'
local info = named == '' and ask and pcall_('INFO', 'server')
if type(info) == 'string' then named = match(info, 'run_id:(%w+)') or '' end
if named ~= '' and named ~= nodes then
  nodes = named
  recoverFromLoss()
end
say(nodes)
say(named == '' and 0 or 1)
