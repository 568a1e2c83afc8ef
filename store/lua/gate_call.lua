#!lua
-- The one script of a call: checks the secret, spends the rate, touches, and names the socket's owner.
-- Returns {'open', replica, socket, status, schema, notes, mark} | {'denied'} | {'limited', retry_ms}
--         | {'unpaired'} | {'away', grace_left_ms} | {'moving', grace_left_ms, notes}
-- `mark` is for a call on a session: empty if its mark stands, or else the start of a new one.
-- Safe to repeat: a charge id is paid once.
local pairingKey = KEYS[1]
local secret = ARGV[2]
local handleIdleMs = tonumber(ARGV[3]) -- 0 if the secret is a token
local slidingMs, rateCount, rateWindowMs = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local charge = ARGV[7] -- empty if the call is paid for
local readerField = 'r:' .. ARGV[8] -- see lib/pairing.lua
local session, binding, markLifeMs = ARGV[9], ARGV[10], ARGV[11] -- only for a call on a session
--#include clock
--#include bucket

local isHandle = handleIdleMs > 0
local handleField, markField = isHandle and 'h:' .. secret or '', session and 'm:' .. session or ''
local token, expiresAt, lastSeenAt, status, replica, socket, spent, spentAt, recent, handle, reader, mark, epoch =
  unpack(redis.call('HMGET', pairingKey,
    'token', 'expiresAt', 'lastSeenAt', 'status', 'replica', 'socket', 'spent', 'spentAt', 'recent',
    handleField, readerField, markField, 'markEpoch'))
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
local notes = reader and string.match(reader, '^%d+ (.*)$') or ''

if not socket then
  local resumeUntil, moving, holdUntil = unpack(redis.call('HMGET', pairingKey, 'resumeUntil', 'moving', 'holdUntil'))
  -- Minted, and no socket has come.
  if not resumeUntil then return { 'unpaired' } end
  if tonumber(resumeUntil) <= now then return { 'away', 0 } end
  -- Claimed, and the new token's socket is still due.
  if status ~= 'pending-resume' then return { 'unpaired' } end
  if not moving and tonumber(holdUntil or 0) <= now then return { 'away', resumeUntil - now } end
  if reader then redis.call('HSET', pairingKey, readerField, stamp .. ' ' .. notes) end
  return { 'moving', resumeUntil - now, notes }
end

-- Gathered for one HSET, as each command costs more than its fields do.
local writes = {}
local function write(field, value)
  writes[#writes + 1], writes[#writes + 2] = field, value
end

if charge ~= '' then
  local waitMs
  waitMs, spent, recent = spend(spent, spentAt, recent, rateCount, rateWindowMs, charge)
  if waitMs > 0 then return { 'limited', waitMs } end
  writes = { 'lastSeenAt', stamp, 'spent', string.format('%d', spent), 'spentAt', stamp, 'recent', recent }
end
if isHandle then write(handleField, stamp .. ' ' .. schema) end
if reader then write(readerField, stamp .. ' ' .. notes) end

local newMark
if session then
  epoch = epoch or '0'
  local rest, askedAt, markedEpoch, markedBinding = string.match(mark or '', '^%d+( (%d+) (%d+) (%x+))$')
  if markedEpoch == epoch and markedBinding == binding and askedAt + markLifeMs > now then
    write(markField, string.format('%d', micros) .. rest)
    newMark = ''
  else
    newMark = stamp .. ' ' .. epoch
  end
end

if #writes > 0 then redis.call('HSET', pairingKey, unpack(writes)) end
return { 'open', replica, socket, status, schema, notes, newMark }
