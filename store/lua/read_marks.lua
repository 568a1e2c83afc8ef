#!lua flags=no-writes
-- Returns {the start of a new mark, {{last call (µs), session}, ...}}, for a pairing's marks, standing or not.
local pairingKey = KEYS[1]
--#include clock
--#include pairing

local pairing, calls = readPairing(pairingKey) or {}, {}
for i, session in ipairs(hashesOf(pairing, MARK)) do
  calls[i] = { string.match(pairing[MARK .. session], '^%d+'), session }
end
return { string.format('%d %s', now, pairing.markEpoch or '0'), calls }
