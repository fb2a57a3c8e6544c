-- Every exchange with the log starts here, and ends with reply.lua. The parts between answer through say.
local head, log, epochTag = key(), key(), key()
local action, me, interests, seenEpoch, seen, window = arg(), arg(), arg(), arg(), count(), count()

local reply = {}
local function say(part) reply[#reply + 1] = part end

local h = pcall_('HMGET', head, 'epoch', 'last', 'holder', 'first', 'second', 'window', 'nodes',
  'deferred', 'quiet', 'quietFor', 'sweep', 'trimAt', 'deferredNotes', 'quietNotes')
local epoch, last, nodes, sweep = h[1], tonumber(h[2] or ''), h[7] or '', h[11] or ''
-- first is when the longest trust ends, and holder has it; second is the same among all other instances. Leases
-- all go under the name "*". So second then bounds the trust that nobody will acknowledge, as earlier formats took.
local holder, first, second = h[3], tonumber(h[4] or ''), tonumber(h[5] or '')
local longest = math.max(tonumber(h[6] or '') or 0, window)
-- These messages leave with the next one. append.lua says why they may wait.
local deferred, quiet, quietFor = h[8] or '', h[9] or '', h[10]
local deferredNotes, quietNotes = deferred ~= '' and h[13] or '', quiet ~= '' and h[14] or ''
-- Only the checks of earlier formats set this time, so it shows when one of their instances was last alive.
local earlierFormatAt = tonumber(h[12] or '') or 0

local function newEpoch()
  epoch, last, deferred, quiet, sweep = token(match(me, '^%w*')), 0, '', '', ''
  deferredNotes, quietNotes = '', ''
  call('DEL', head, log, epochTag)
  call('HSET', head, 'epoch', epoch, 'last', 0, 'holder', holder, 'first', digits(first), 'second', digits(second),
    'window', longest, 'nodes', nodes, 'trimAt', digits(earlierFormatAt))
end

-- Grants may have been lost with the data, so a whole window counts as outstanding.
local function recoverFromLoss()
  first = math.min(math.max(first or 0, micros + longest), micros + 1000000)
  holder, second = '', first
  newEpoch()
end

-- add appends what has waited, and then the message. Holders acknowledge it if it has a due time.
local added, addedNotes
local function add(message, notes, due)
  if deferred == message and deferredNotes == notes then deferred, deferredNotes = '', '' end
  added, addedNotes = quiet .. deferred .. message, quietNotes .. deferredNotes .. notes
  local function try(run)
    return run('XADD', log, 'MAXLEN', full and '128' or '100000', '0-' .. digits(last + 1),
      'm', added, 'e', epoch, 'due', due, 'f', addedNotes)
  end
  if type(try(pcall_)) ~= 'string' then
    newEpoch()
    try(call)
  end
  last, deferred, quiet, deferredNotes, quietNotes = last + 1, '', '', '', ''
  -- Notes that were left behind could pass for those of what an earlier format defers next.
  call('HSET', head, 'last', digits(last), 'deferred', '', 'quiet', '', 'deferredNotes', '', 'quietNotes', '')
end

local whole = epoch and last and first and second and tonumber(h[6] or '')
-- A caller that is ahead of the log has seen data that Redis has since lost.
if not whole or seenEpoch == epoch and seen > last or sweep ~= '' and not match(sweep, '^%d+ %d+ %d+$') then
  recoverFromLoss()
end
if quiet ~= '' and quietFor ~= interests then add('', '', '') end
