#!lua flags=allow-oom
-- KEYS[1]  the secret's hash
redis.call('DEL', KEYS[1])
