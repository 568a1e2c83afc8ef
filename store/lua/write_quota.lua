#!lua flags=allow-oom
-- Sets or clears a realm's override. It works when Redis is full, since a lower quota may be the cure.
-- KEYS[1]  the realm's quota
-- ARGV     clock, override (empty: clear), writer, force, revision
-- Returns  {'changed'} | {'unchanged'} | {'owned', owner}
local owner, revision = unpack(redis.call('HMGET', KEYS[1], 'owner', 'revision'))
if owner and owner ~= '' and owner ~= ARGV[3] and ARGV[4] ~= '1' then return { 'owned', owner } end
if (revision or '') == ARGV[5] then return { 'unchanged' } end
if ARGV[2] == '' then
  redis.call('DEL', KEYS[1])
else
  redis.call('HSET', KEYS[1], 'spec', ARGV[2], 'owner', ARGV[3], 'revision', ARGV[5])
end
return { 'changed' }
