-- Replace the operator's modes if they are still those that the caller has seen. A value starts with its digest.
-- The reply is the stored value, or "=" if the caller has that.
local modesKey, seenDigest, replacement = key(), arg(), arg()
local modes = get(modesKey)
if string.sub(modes, 1, 16) == seenDigest then
  if replacement ~= '' and not pcall_('SET', modesKey, replacement).err then modes = replacement else modes = '=' end
end
