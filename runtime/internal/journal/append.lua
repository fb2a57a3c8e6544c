-- Append a message. Say how long the writer must sleep, how long it may have to wait for the holders, and how far
-- they had come. span is how long they may take to acknowledge, or 0 if the writer cannot ask them to.
local message, notes, span, harmless = arg(), arg(), count(), arg() == interests and interests ~= '0'
local followed = holder == '*' and first > earliest
local told = followed and span > 0 and (harmless or action == 'append') and published(epoch)
local sleep, wait, size = 0, 0, #message + #notes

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
  if now - earlierFormatAt < 3600000 or droppedToken or deferred ~= '' or #quiet + #quietNotes + size > 8192 then
    add(message, notes, '')
  elseif not (string.find(quiet, message, 1, true) and string.find(quietNotes, notes, 1, true)) then
    call('HSET', head, 'quiet', quiet .. message, 'quietNotes', quietNotes .. notes, 'quietFor', interests)
  end

elseif action == 'warn' and followed and #deferred + #deferredNotes + size <= 8192 then
  -- The warning before a commit matters only if its writer dies, so it wakes no holder.
  call('HSET', head, 'deferred', deferred .. message, 'deferredNotes', deferredNotes .. notes)

elseif action == 'warn' then
  add(message, notes, '')

else
  local least, before = told and behind() or {}, epoch
  local others = least[3] ~= nil or least[1] ~= nil and least[1] ~= 'a' .. me
  add(message, notes, others and digits(micros + span) or '')
  if told and epoch == before then
    sleep, wait = left(second), others and left(first) or 0
  else
    sleep = left(first)
  end
end
say(sleep)
say(wait)
say(told or 0)
