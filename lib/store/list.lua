-- A range of the index KEYS[1] with its records from KEYS[2], as one snapshot: id, record, ...
local found = {}
for _, id in ipairs(redis.call('ZRANGE', KEYS[1], ARGV[1], ARGV[2])) do
    found[#found + 1] = id
    found[#found + 1] = redis.call('HGET', KEYS[2], id)
end
return found
