#!lua
-- Remembers the schema hash that a session was last shown, unless it has been bound anew.
-- KEYS[1]  sessions (see lib/ledger.lua)
-- ARGV     clock, id, the binding's handle hash, schema hash
local head, handle = string.match(redis.call('HGET', KEYS[1], ARGV[2]) or '', '^(%d+ %S* %S* %S* %S* (%S*) %d )')
if handle == ARGV[3] then redis.call('HSET', KEYS[1], ARGV[2], head .. ARGV[4]) end
