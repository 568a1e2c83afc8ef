#!lua
-- The deciding step of a claim: of two that race, one finds the token it read.
-- Returns {expiresAt, hashes of the ended handles}, or nil. Safe to repeat.
local pairingKey, logKey, confirmsKey, confirmExpiriesKey = unpack(KEYS)
local oldToken, newToken, tokenTtlMs = ARGV[2], ARGV[3], tonumber(ARGV[4])
local socketDueMs = tonumber(ARGV[5]) -- how long the new token's socket may take to come
--#include clock
--#include pairing

local pairing = readPairing(pairingKey)
if not pairing then return false end
if pairing.token == newToken then
  redis.call('HSET', pairingKey, 'token', newToken) -- a write, so that the WAIT behind a repeat covers the first run
  return { tonumber(pairing.expiresAt), {} }
end
if pairing.token ~= oldToken or pairing.status ~= 'pending-resume' then return false end
if tonumber(pairing.expiresAt) <= now then return false end

-- pending-resume -> active, though with no socket yet. If none comes by resumeUntil, it reads as pending-resume again.
local handles, expiresAt = endHandles(pairingKey, pairing), now + tokenTtlMs
if pairing.lapsed then redis.call('DEL', logKey, confirmsKey, confirmExpiriesKey) end
redis.call('HSET', pairingKey, 'token', newToken, 'status', 'active', 'expiresAt', expiresAt, 'lastSeenAt', now,
  'resumeUntil', now + socketDueMs, 'label', pairing.label or '(resumed)')
redis.call('HDEL', pairingKey, 'moving')
redis.call('PEXPIREAT', pairingKey, expiresAt)
return { expiresAt, handles }
