local call, pcall_, match, format = redis.call, redis.pcall, string.match, string.format
local nextKey, nextArg = 0, 0
local function key() nextKey = nextKey + 1 return KEYS[nextKey] end
local function arg() nextArg = nextArg + 1 return ARGV[nextArg] end
local function count() nextArg = nextArg + 1 return tonumber(ARGV[nextArg]) end

local time = call('TIME')
local micros = time[1] * 1000000 + time[2]
local now = (micros - micros % 1000) / 1000

-- Lua's own conversion keeps only 14 digits.
local function digits(n) return format('%d', n) end

-- A client may send a command twice. The server's time keeps a repeat from bringing an old token back.
local function token(nonce) return nonce .. '.' .. time[1] .. time[2] end

-- A key of another type counts as missing.
local function get(name) return call('MGET', name)[1] or '' end

-- A script reads no further value once it has read so many bytes, so that it cannot block the server.
local room = 1048576

-- A part that finds the server out of memory says so to the parts after it.
local full = false
