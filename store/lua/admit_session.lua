#!lua
-- Takes a slot for a new session. Count and insert are one step, so a burst cannot overshoot.
-- Returns {'placed', evicted} | {'full'} | {'stale'}. Safe to repeat: a known id keeps its slot.
local id = ARGV[3]
local bearerTid, bearerToken = ARGV[4], ARGV[5] -- both empty without a bearer
--#include clock
--#include ledger

if limitsAreStale() then return { 'stale' } end
sweep(ADMISSION_SLICE)
local session = newSession(now)
session.bearerTid, session.bearerToken = bearerTid, bearerToken
if liveSession(id) or place(id, session) then return { 'placed', evicted } end
return { 'full' }
