-- A tag is "1<own mark>|<others' mark>|<last writer's fields>|" and then ",<field>=<token>" for each field.
local function readTag(value)
  local own, others, writer, fields = match(value, '^1(%d*)|(%d*)|(%w*)|([%w.,=]*)$')
  return own or '', others or '', writer or '', fields or ''
end
local function tokenOf(fields, field) return match(fields, ',' .. field .. '=([%w.]+)') end
