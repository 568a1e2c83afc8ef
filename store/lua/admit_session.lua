#!lua
-- Takes a slot for a new session. Count and insert are one step, so a burst cannot overshoot.
-- KEYS     the ledger
-- ARGV     clock, limits, id, the bearer's tid and token hash (both empty without one)
-- Returns  {'placed', evicted} | {'full'} | {'stale'}. Safe to repeat: a known id keeps its slot.
--#include clock
--#include ledger
if limitsAreStale() then return { 'stale' } end
sweep(32)
local s = newSession(now)
s.bearerTid, s.bearerToken = ARGV[4], ARGV[5]
if liveSession(ARGV[3]) or place(ARGV[3], s) then return { 'placed', evicted } end
return { 'full' }
