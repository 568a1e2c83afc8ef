-- The first argument of every script is empty, which means Redis's own clock. Tests put microseconds there.
local micros = tonumber(ARGV[1])
if not micros then
  local time = redis.call('TIME')
  micros = time[1] * 1000000 + time[2]
end
local now = math.floor(micros / 1000)
