#!lua flags=allow-oom
-- Ends every mark of a pairing, and any that is about to be written. Safe to repeat.
local pairingKey = KEYS[1]

if redis.call('EXISTS', pairingKey) == 1 then redis.call('HINCRBY', pairingKey, 'markEpoch', 1) end
