#!lua flags=allow-oom
-- Changes entries of the catalog, if nobody else has since its writer read it. It works when Redis is full, since
-- closing a realm may be the cure.
-- Returns 1 if it did. A repeat finds its own revision, and writes again, so that the WAIT behind it covers the first run.
local catalogKey = KEYS[1] -- see read_catalog.lua
local known, revision = ARGV[2], ARGV[3]
-- Then each name and its text, which is empty to remove the entry.

local current = redis.call('HGET', catalogKey, 'revision') or ''
if current ~= known and current ~= revision then return 0 end
for i = 4, #ARGV, 2 do
  local field, text = 'e:' .. ARGV[i], ARGV[i + 1]
  if text == '' then redis.call('HDEL', catalogKey, field) else redis.call('HSET', catalogKey, field, text) end
end
redis.call('HSET', catalogKey, 'revision', revision)
return 1
