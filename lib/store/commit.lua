-- One transaction. Scripts do not roll back, so every check comes before the first write.
-- ARGV is the format and then four lists, each led by its length:
--   checks (key, id, version), records (key, id, bytes), commands (length, word...), events (bytes)
-- Returns minus the number of the check that failed, or else the last event's sequence number
-- and the version that the records were given.
local at = 0
local function take()
    at = at + 1
    return ARGV[at]
end

local format = take()
for check = 1, tonumber(take()) do
    local record = redis.call('HGET', take(), take())
    if (record and string.match(record, '^%d+ (%d+) ') or '0') ~= take() then
        return {-check, 0}
    end
end

local version = redis.call('INCR', 'nightshift:version')
local header = string.format('%s %d ', format, version)
for _ = 1, tonumber(take()) do
    redis.call('HSET', take(), take(), header .. take())
end

for _ = 1, tonumber(take()) do
    local length = tonumber(take())
    redis.call(unpack(ARGV, at + 1, at + length))
    at = at + length
end

local sequence = 0
for _ = 1, tonumber(take()) do
    sequence = redis.call('INCR', 'nightshift:sequence')
    redis.call('XADD', 'nightshift:events', string.format('%d-0', sequence), 'event', take())
end
return {sequence, version}
