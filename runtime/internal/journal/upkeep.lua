-- Send what no message has come for, and keep 10 to 20 seconds of the log.
if deferred ~= '' or quiet ~= '' and scanned then add('', '', '') end
local cut = call('HMGET', head, 'cutAt', 'cutTo')
if math.abs(now - (tonumber(cut[1] or '') or 0)) > 10000 then
  if tonumber(cut[2] or '') then pcall_('XTRIM', log, 'MINID', '0-' .. cut[2]) end
  call('HSET', head, 'cutAt', digits(now), 'cutTo', digits(last), 'window', longest)
end
