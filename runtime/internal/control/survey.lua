-- Return the time, the operator's modes, and the ID and text of each report that has not lapsed.
local reply = {micros, get(key())}
for _, entry in ipairs(call('XRANGE', key(), digits(now - count()), '+')) do
  reply[#reply + 1] = entry[1]
  reply[#reply + 1] = entry[2][2]
end
return reply
