-- The layouts of a block. Nothing but create may make one: a block made anew would read as all absent.
local layouts = {
  bitmap = {
    -- The version's name follows the bits, and tells a block from anything else in its key.
    intact = function(block, id) return pcall_('GETRANGE', block, -#id, -1) == id end,
    create = function(block, id, bytes) call('SETRANGE', block, bytes, id) end,
    set = function(block, offsets)
      local new = false
      for offset in string.gmatch(offsets, '%d+') do new = call('SETBIT', block, offset, '1') == 0 or new end
      return new
    end,
    test = function(block, offsets)
      for offset in string.gmatch(offsets, '%d+') do
        if call('GETBIT', block, offset) == 0 then return false end
      end
      return true
    end,
    pour = function(block, bitmap, scratch)
      call('SET', scratch, bitmap)
      call('BITOP', 'OR', block, block, scratch)
      call('DEL', scratch)
    end,
  },
  native = {
    intact = function(block) return pcall_('BF.INFO', block)[1] ~= nil end,
    create = function(block, _, _, p, capacity) call('BF.RESERVE', block, p, capacity) end,
    set = function(block, item)
      local new = call('BF.ADD', block, item)
      return new == 1 or new == true
    end,
    test = function(block, item)
      local found = call('BF.EXISTS', block, item)
      return found == 1 or found == true
    end,
    pour = function(block, text)
      local items = {}
      for item in string.gmatch(text, '%w+') do items[#items + 1] = item end
      if #items > 0 then call('BF.MADD', block, unpack(items)) end
    end,
  },
}

-- A record is a hash: the current version and the announced one, with counts for the current.
local function readRecord(record)
  local fields = pcall_('HMGET', record, 'current', 'next', 'keys', 'deleted')
  return fields[1] or '', fields[2] or '', fields[3] or '0', fields[4] or '0'
end
