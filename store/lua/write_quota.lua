#!lua flags=allow-oom
-- Sets or clears a realm's override. It works when Redis is full, since a lower quota may be the cure.
-- Returns {'changed'} | {'unchanged'} | {'owned', owner}
local quotaKey = KEYS[1]
local spec = ARGV[2] -- the keys that the first release knows; empty clears the override
local laterKeys = ARGV[3] -- the others
local writer, force, revision = ARGV[4], ARGV[5] == '1', ARGV[6]

local owner, current = unpack(redis.call('HMGET', quotaKey, 'owner', 'revision'))
if owner and owner ~= '' and owner ~= writer and not force then return { 'owned', owner } end
if (current or '') == revision then return { 'unchanged' } end
if spec == '' then
  redis.call('DEL', quotaKey)
else
  redis.call('HSET', quotaKey, 'spec', spec, 'owner', writer, 'revision', revision,
    'laterKeys', laterKeys, 'laterKeysRevision', revision)
end
return { 'changed' }
