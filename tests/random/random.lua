-- A seeded stream of random choices (SplitMix64), independent of math.random.
local Random = {}
Random.__index = Random

function Random.new(seed)
  return setmetatable({ state = seed }, Random)
end

function Random:bits()
  self.state = self.state + 0x9e3779b97f4a7c15
  local z = self.state
  z = (z ~ (z >> 30)) * 0xbf58476d1ce4e5b9
  z = (z ~ (z >> 27)) * 0x94d049bb133111eb
  return z ~ (z >> 31)
end

function Random:between(min, max)
  return min + (self:bits() >> 1) % (max - min + 1)
end

function Random:chance(percent)
  return self:between(1, 100) <= percent
end

--- Nil for an empty list.
function Random:pick(list)
  if #list == 0 then return nil end
  return list[self:between(1, #list)]
end

--- One of the items, each as likely as its `weight` says.
function Random:weighted(items)
  local total = 0
  for _, item in ipairs(items) do total = total + item.weight end
  local point = self:between(1, total)
  for _, item in ipairs(items) do
    point = point - item.weight
    if point <= 0 then return item end
  end
end

return Random
