#!lua
-- The one script of a call: checks the secret, spends the rate, touches, and names the socket's owner.
-- KEYS[1]  the pairing. A handle is its field "h:<hash>", holding "<last seen> <schema hash>".
-- ARGV     clock, secret hash, handle idle_ms (0: the secret is a token), sliding_ms, rate count, rate window_ms,
--          charge id (empty: already paid)
-- Returns  {'open', replica, socket, status, schema} | {'denied'} | {'limited', retry_ms}
--          | {'unpaired'} | {'away', grace_left_ms} | {'moving', grace_left_ms}
-- Safe to repeat: a charge id is paid once.
--#include clock
--#include bucket
local handleField, handleIdle, sliding = 'h:' .. ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])
local token, expiresAt, lastSeenAt, status, replica, socket, spent, spentAt, recent, handle = unpack(redis.call(
  'HMGET', KEYS[1], 'token', 'expiresAt', 'lastSeenAt', 'status', 'replica', 'socket', 'spent', 'spentAt', 'recent', handleField))
if not token or tonumber(expiresAt) <= now or sliding > 0 and lastSeenAt + sliding < now then return { 'denied' } end

local schema = ''
if handleIdle > 0 then
  if not handle then return { 'denied' } end
  local seen
  seen, schema = string.match(handle, '^(%d+) (.*)$')
  if seen + handleIdle <= now then return { 'denied' } end
elseif token ~= ARGV[2] then
  return { 'denied' }
end

if not socket then
  local resumeUntil, moving = unpack(redis.call('HMGET', KEYS[1], 'resumeUntil', 'moving'))
  local left = resumeUntil and math.max(resumeUntil - now, 0)
  if status ~= 'pending-resume' and left ~= 0 then return { 'unpaired' } end
  return { moving and left > 0 and 'moving' or 'away', left }
end

local stamp = string.format('%d', now)
if ARGV[7] ~= '' then
  spent, recent = spend(spent, spentAt, recent, tonumber(ARGV[5]), tonumber(ARGV[6]), ARGV[7])
  if not spent then return { 'limited', recent } end
  redis.call('HSET', KEYS[1], 'lastSeenAt', stamp, 'spent', string.format('%d', spent), 'spentAt', stamp, 'recent', recent)
end
if handleIdle > 0 then redis.call('HSET', KEYS[1], handleField, stamp .. ' ' .. schema) end
return { 'open', replica, socket, status, schema }
