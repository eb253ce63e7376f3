-- The tuner's search strategies. Each makes a function that proposes the next candidate, from the seed and
-- from the ranking so far, and that need not avoid repeating itself.
local search = {}

local FIRST_GENERATION = 8

-- SplitMix64, so that a seed means the same everywhere and math.random is left to the script.
local function generator(seed)
  return function(count)
    seed = seed + 0x9e3779b97f4a7c15
    local bits = (seed ~ seed >> 30) * 0xbf58476d1ce4e5b9
    bits = (bits ~ bits >> 27) * 0x94d049bb133111eb
    return ((bits ~ bits >> 31) >> 1) % count + 1
  end
end

local function copy(candidate) return table.move(candidate, 1, #candidate, 1, {}) end

local function mutated(space, draw, candidate, changes)
  candidate = copy(candidate)
  for _ = 1, #space > 0 and changes or 0 do
    local i = draw(#space)
    candidate[i] = draw(#space[i].labels)
  end
  return candidate
end

--- Gives nil at the end.
function search.exhaustive(space)
  local candidate = space:baseline()
  return function()
    for i = 1, candidate and #space or 0 do
      candidate[i] = candidate[i] % #space[i].labels + 1
      if candidate[i] > 1 then return copy(candidate) end
    end
    candidate = nil
  end
end

function search.random(space, seed)
  local draw = generator(seed)
  return function()
    local candidate = {}
    for i, dimension in ipairs(space) do candidate[i] = draw(#dimension.labels) end
    return candidate
  end
end

--- Tries every single change to the best, in random order; when none is left, several at once.
search["local"] = function(space, seed, ranking)
  local draw, moves, left, centre = generator(seed), {}, 0, nil
  for i, dimension in ipairs(space) do
    for number = 1, #dimension.labels do moves[#moves + 1] = { i, number } end
  end
  return function()
    local leaders = ranking:leaders()
    if centre ~= leaders[1] then centre, left = leaders[1], #moves end
    if left == 0 then return mutated(space, draw, leaders[draw(#leaders)].candidate, 1 + draw(3)) end
    local chosen, candidate = draw(left), copy(centre.candidate)
    moves[chosen], moves[left] = moves[left], moves[chosen]
    candidate[moves[left][1]], left = moves[left][2], left - 1
    return candidate
  end
end

--- Crosses two leaders, each the better of two draws, and mutates the child.
function search.genetic(space, seed, ranking)
  local draw = generator(seed)
  return function()
    local leaders = ranking:leaders()
    if #leaders < FIRST_GENERATION then
      return mutated(space, draw, leaders[1].candidate, draw(#space // 2 + 2))
    end
    local child = copy(leaders[math.min(draw(#leaders), draw(#leaders))].candidate)
    local other = leaders[math.min(draw(#leaders), draw(#leaders))].candidate
    for i = 1, #space do child[i] = draw(2) == 1 and other[i] or child[i] end
    return mutated(space, draw, child, draw(3))
  end
end

return search
