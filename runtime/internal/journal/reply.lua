-- Say where the log stands. Then say after which number the messages that follow start, or -1 if some are gone.
-- Each comes with its notes.
say(epoch)
say(last)
say(micros)
say(longest)
say(sweep)
if seenEpoch ~= epoch or last - seen > 16384 then
  say(-1)
elseif added and seen == last - 1 then
  say(seen)
  say(added)
  say(addedNotes)
elseif seen < last then
  local wanted = math.min(last - seen, 512)
  local entries = pcall_('XRANGE', log, '0-' .. digits(seen + 1), '0-' .. digits(seen + wanted))
  say(#entries == wanted and seen or -1)
  for _, entry in ipairs(entries) do
    say(entry[2][2])
    say(entry[2][8] or '')
  end
end
return reply
