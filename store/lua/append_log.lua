#!lua
-- Adds a sealed batch of log entries, and drops the batches that the limits no longer need.
-- KEYS     the pairing, its log (list: one byte that counts the entries, then the sealed batch)
-- ARGV     clock, batch, entries to keep, bytes to keep
-- Safe to repeat: every sealing differs, so an equal batch is the same batch.
--#include clock
local token, resumeUntil, entries, bytes =
  unpack(redis.call('HMGET', KEYS[1], 'token', 'resumeUntil', 'logEntries', 'logBytes'))
local batch = ARGV[2]
if not token or resumeUntil and tonumber(resumeUntil) < now or redis.call('LPOS', KEYS[2], batch) then return end
local batches = redis.call('RPUSH', KEYS[2], batch)
if batches == 1 then entries, bytes = 0, 0 end
entries, bytes = entries + string.byte(batch), bytes + #batch
for _ = 2, batches do
  local oldest = redis.call('LINDEX', KEYS[2], 0)
  if entries - string.byte(oldest) < tonumber(ARGV[3]) and bytes <= tonumber(ARGV[4]) then break end
  redis.call('LPOP', KEYS[2])
  entries, bytes = entries - string.byte(oldest), bytes - #oldest
end
redis.call('HSET', KEYS[1], 'logEntries', entries, 'logBytes', bytes)
local keepUntil = redis.call('PEXPIRETIME', KEYS[1])
redis.call('PEXPIREAT', KEYS[2], math.min(tonumber(resumeUntil or keepUntil), keepUntil))
