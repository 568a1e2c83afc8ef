#!lua flags=allow-oom
-- Changes a log's size, unless the log has been noted since it was listed. Safe to repeat.
local tid, notedAt, bytes = ARGV[4], tonumber(ARGV[5]), tonumber(ARGV[6])
--#include clock
--#include logs

if tonumber(redis.call('ZSCORE', notedKey, tid)) ~= notedAt then return end
setSize(tid, bytes)
writeTotal()
