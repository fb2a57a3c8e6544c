-- Send what no message has come for, and keep 10 to 20 seconds of the log.
if deferred ~= '' or quiet ~= '' and scanned then add('', '') end
local trim = call('HMGET', head, 'trimAt', 'trimTo')
if math.abs(now - (tonumber(trim[1] or '') or 0)) > 10000 then
  if tonumber(trim[2] or '') then pcall_('XTRIM', log, 'MINID', '0-' .. trim[2]) end
  call('HSET', head, 'trimAt', digits(now), 'trimTo', digits(last), 'window', longest)
end
