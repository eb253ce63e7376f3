-- The points that a search has proposed, as Bloom filters, so that a long search does not grow. A point is
-- never proposed twice; in return a full filter takes about one new point in a thousand for an old one, and
-- one that holds 100,000 takes fewer than one in a million.
local Seen = {}
Seen.__index = Seen

local WORDS, PROBES, POINTS_IN_A_FILTER = 1 << 17, 6, 500000

local function new_filter()
  local words = {}
  for i = 1, WORDS do words[i] = 0 end
  return words
end

local function new() return setmetatable({ new_filter(), count = 0 }, Seen) end

-- The word and the bit for one probe of a key.
local function place(key, probe)
  local bits = key + probe * 0x9e3779b97f4a7c15
  bits = (bits ~ bits >> 32) * 0xd6e8feb86659fd93
  bits = (bits ~ bits >> 32) * 0xd6e8feb86659fd93
  return (bits >> 32) % WORDS + 1, 1 << (bits >> 58)
end

local function holds(words, key)
  for probe = 1, PROBES do
    local word, bit = place(key, probe)
    if words[word] & bit == 0 then return false end
  end
  return true
end

--- `key` is a 64-bit hash.
function Seen:has(key)
  for _, words in ipairs(self) do
    if holds(words, key) then return true end
  end
  return false
end

function Seen:add(key)
  if self.count == #self * POINTS_IN_A_FILTER then self[#self + 1] = new_filter() end
  self.count = self.count + 1
  for probe = 1, PROBES do
    local word, bit = place(key, probe)
    self[#self][word] = self[#self][word] | bit
  end
end

return { new = new }
