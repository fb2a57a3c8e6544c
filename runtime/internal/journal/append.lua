-- Append a message. Say how long the writer must sleep, how long it may have to wait for the holders, and how far
-- they had come. span is how long they may take to acknowledge, or 0 if the writer cannot ask them to.
local message, span, harmless = arg(), count(), arg() == interests and interests ~= '0'
local followed = holder == '*' and first > earliest
local told = followed and span > 0 and (harmless or action == 'append') and published(epoch)
local sleep, wait = 0, 0

-- A holder's name says what it caches. If that is what the writer caches, a harmless message is harmless to it too.
local function holdersAreAlike()
  for _, member in ipairs(call('ZRANGEBYSCORE', list, '0', '(100000000000000')) do
    if not string.find(member, '.' .. interests .. '@', 1, true) then return false end
  end
  return true
end

local function left(ends) return math.max(0, math.min(ends - earliest, longest)) end

if harmless and told and second <= earliest and holdersAreAlike() then
  -- Nobody is waited for. An instance that caches other things gets the message with its next exchange. One of an
  -- earlier format does not know to ask, so the message leaves now if one has checked in the last hour. A token
  -- shows one too, which matters in the second after Redis has lost the time of that check.
  if now - earlierFormatAt < 3600000 or droppedToken or deferred ~= '' or #quiet + #message > 4096 then
    add(message, '')
  elseif not string.find(quiet, message, 1, true) then
    call('HSET', head, 'quiet', quiet .. message, 'quietFor', interests)
  end

elseif action == 'warn' and followed and #deferred + #message <= 4096 then
  -- The warning before a commit matters only if its writer dies, so it wakes no holder.
  call('HSET', head, 'deferred', deferred .. message)

elseif action == 'warn' then
  add(message, '')

else
  local least, before = told and behind() or {}, epoch
  local others = least[3] ~= nil or least[1] ~= nil and least[1] ~= 'a' .. me
  add(message, others and digits(micros + span) or '')
  if told and epoch == before then
    sleep, wait = left(second), others and left(first) or 0
  else
    sleep = left(first)
  end
end
say(sleep)
say(wait)
say(told or 0)
