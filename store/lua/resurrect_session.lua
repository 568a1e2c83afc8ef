#!lua
-- Brings a dropped session back, anonymous and on its old clock. Of several that race, the later find it live.
-- Returns {'placed', evicted} | {'live'} | {'gone'} | {'full'} | {'stale'}
local id = ARGV[3]
--#include clock
--#include ledger

if limitsAreStale() then return { 'stale' } end
sweep(ADMISSION_SLICE)
if liveSession(id) then return { 'live' } end
local createdAt = createdAtOfDropped(id)
if not createdAt then return { 'gone' } end
if place(id, newSession(createdAt)) then return { 'placed', evicted } end
return { 'full' }
