#!lua flags=no-writes
-- Returns one list of an account as {{name, text, expiry}, ...}, by expiry.
local listKey = KEYS[1]
--#include clock
--#include entries

local entries = readList(listKey)
return entries
