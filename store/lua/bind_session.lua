#!lua
-- Binds a session to a pairing. One that has been dropped is admitted again, as authenticated; a deleted one is not.
-- Returns {'placed', evicted} | {'gone'} | {'full'} | {'stale'}. Safe to repeat.
local deletedKey = KEYS[10]
local id, tid, token, handle, schema = ARGV[3], ARGV[4], ARGV[5], ARGV[6], ARGV[7]
--#include clock
--#include ledger

if limitsAreStale() then return { 'stale' } end
if redis.call('EXISTS', deletedKey) == 1 then return { 'gone' } end
sweep(ADMISSION_SLICE)
local session = liveSession(id) or newSession(createdAtOfDropped(id) or now)
noteEnding(id)
session.tid, session.token, session.handle, session.schema, session.dead = tid, token, handle, schema, '0'
if place(id, session) then return { 'placed', evicted } end
return { 'full' }
