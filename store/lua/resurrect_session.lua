#!lua
-- Brings a dropped session back, provisional and on its old clock. Of several that race, the later find it live.
-- KEYS     the ledger
-- ARGV     clock, limits, id
-- Returns  {'placed', evicted} | {'live'} | {'gone'} | {'full'} | {'stale'}
--#include clock
--#include ledger
if limitsAreStale() then return { 'stale' } end
sweep(32)
if liveSession(ARGV[3]) then return { 'live' } end
local createdAt = tombOf(ARGV[3])
if not createdAt then return { 'gone' } end
if place(ARGV[3], newSession(createdAt)) then return { 'placed', evicted } end
return { 'full' }
