#!lua
-- The one script of a call: checks the secret, spends the rate, touches, and names the socket's owner.
-- Returns {'open', replica, socket, status, schema, notes} | {'denied'} | {'limited', retry_ms}
--         | {'unpaired'} | {'away', grace_left_ms} | {'moving', grace_left_ms, notes}
-- Safe to repeat: a charge id is paid once.
local pairingKey = KEYS[1]
local secret = ARGV[2]
local handleIdleMs = tonumber(ARGV[3]) -- 0 if the secret is a token
local slidingMs, rateCount, rateWindowMs = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local charge = ARGV[7] -- empty if the call is paid for
local readerField = 'r:' .. (ARGV[8] or '') -- see lib/pairing.lua
--#include clock
--#include bucket

-- A handle is the pairing's field "h:<hash>", which holds "<last seen> <schema hash>".
local isHandle, handleField = handleIdleMs > 0, 'h:' .. secret
local token, expiresAt, lastSeenAt, status, replica, socket, spent, spentAt, recent, handle, reader = unpack(
  redis.call('HMGET', pairingKey,
    'token', 'expiresAt', 'lastSeenAt', 'status', 'replica', 'socket', 'spent', 'spentAt', 'recent',
    handleField, readerField))
if not token or tonumber(expiresAt) <= now then return { 'denied' } end
if slidingMs > 0 and lastSeenAt + slidingMs < now then return { 'denied' } end

local schema = ''
if isHandle then
  if not handle then return { 'denied' } end
  local seen
  seen, schema = string.match(handle, '^(%d+) (.*)$')
  if seen + handleIdleMs <= now then return { 'denied' } end
elseif token ~= secret then
  return { 'denied' }
end

local stamp = string.format('%d', now)

local function touchReader()
  if not reader then return '' end
  local notes = string.match(reader, '^%d+ (.*)$')
  redis.call('HSET', pairingKey, readerField, stamp .. ' ' .. notes)
  return notes
end

if not socket then
  local resumeUntil, moving, holdUntil = unpack(redis.call('HMGET', pairingKey, 'resumeUntil', 'moving', 'holdUntil'))
  -- Minted, and no socket has come.
  if not resumeUntil then return { 'unpaired' } end
  if tonumber(resumeUntil) <= now then return { 'away', 0 } end
  -- Claimed, and the new token's socket is still due.
  if status ~= 'pending-resume' then return { 'unpaired' } end
  if moving or tonumber(holdUntil or 0) > now then return { 'moving', resumeUntil - now, touchReader() } end
  return { 'away', resumeUntil - now }
end

if charge ~= '' then
  local waitMs
  waitMs, spent, recent = spend(spent, spentAt, recent, rateCount, rateWindowMs, charge)
  if waitMs > 0 then return { 'limited', waitMs } end
  redis.call('HSET', pairingKey,
    'lastSeenAt', stamp, 'spent', string.format('%d', spent), 'spentAt', stamp, 'recent', recent)
end
if isHandle then redis.call('HSET', pairingKey, handleField, stamp .. ' ' .. schema) end
return { 'open', replica, socket, status, schema, touchReader() }
