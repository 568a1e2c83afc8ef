#!lua
-- Binds a session to a pairing. One that has been dropped is admitted again, as authenticated; a deleted one is not.
-- KEYS     the ledger, then the id's DELETE marker
-- ARGV     clock, limits, id, tid, token hash, handle hash, schema hash
-- Returns  {'placed', evicted} | {'gone'} | {'full'} | {'stale'}. Safe to repeat.
--#include clock
--#include ledger
if limitsAreStale() then return { 'stale' } end
if redis.call('EXISTS', KEYS[9]) == 1 then return { 'gone' } end
sweep(32)
local s = liveSession(ARGV[3]) or newSession(tombOf(ARGV[3]) or now)
s.tid, s.token, s.handle, s.schema, s.dead = ARGV[4], ARGV[5], ARGV[6], ARGV[7], '0'
if place(ARGV[3], s) then return { 'placed', evicted } end
return { 'full' }
