#!lua flags=allow-oom
-- Notes the sizes of logs, each a tid and its bytes, and makes them the newest.
-- Returns the bytes of all logs. Safe to repeat.
--#include clock
--#include logs

for i = 4, #ARGV, 2 do
  redis.call('ZADD', notedKey, micros, ARGV[i])
  setSize(ARGV[i], tonumber(ARGV[i + 1]))
end
writeTotal()
return total
