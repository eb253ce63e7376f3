-- Random LLVM types for signatures. A type has its `text` and its `leaves`; a leaf has its scalar type and
-- the `path` of indices to the vector or scalar that it is in, with its `lane` if that is a vector.
local types = {}

local function scalar(text, bits, cast)
  local self = { text = text, bits = bits, cast = cast, is_integer = not cast }
  self.leaves = { { type = self, path = {} } }
  return self
end

local function integer(bits) return scalar("i" .. bits, bits) end

types.i32 = integer(32)
types.pointer = scalar("ptr addrspace(1)", 64, "pointer")

local common = {
  integer(1), integer(8), integer(16), types.i32, types.i32, integer(64), scalar("half", 16, "float"),
  scalar("float", 32, "float"), scalar("double", 64, "float"), types.pointer,
}
local rare = {
  integer(3), integer(12), integer(17), integer(24), integer(33), integer(48), integer(65), integer(128),
  scalar("bfloat", 16, "float"), scalar("ptr addrspace(3)", 32, "pointer"),
}

function types.vector(element, count)
  local self = { text = ("<%d x %s>"):format(count, element.text), leaves = {} }
  for lane = 1, count do self.leaves[lane] = { type = element, path = {}, vector = self, lane = lane - 1 } end
  return self
end

local function aggregate(text, members)
  local self = { text = text, leaves = {} }
  for index, member in ipairs(members) do
    for _, leaf in ipairs(member.leaves) do
      self.leaves[#self.leaves + 1] =
        { type = leaf.type, path = { index - 1, table.unpack(leaf.path) }, vector = leaf.vector,
          lane = leaf.lane }
    end
  end
  return self
end

function types.array(element, count)
  local members = {}
  for i = 1, count do members[i] = element end
  return aggregate(("[%d x %s]"):format(count, element.text), members)
end

--- With `plain_vectors`, no vector has elements of an odd width above 32 bits, which llc passes wrongly.
function types.random(random, plain_vectors, depth)
  local roll, element = random:between(1, 100), random:pick(random:chance(80) and common or rare)
  if roll <= 50 or plain_vectors and element.bits > 32 and element.bits % 32 > 0 then return element end
  if roll <= 82 or (depth or 0) >= 2 then
    return types.vector(element, random:pick { 1, 2, 2, 3, 3, 4, 4, 5, 8 })
  end
  if roll <= 88 then
    return types.array(types.random(random, plain_vectors, (depth or 0) + 1), random:between(0, 3))
  end
  local members, texts = {}, {}
  for i = 1, random:between(1, 3) do
    members[i] = types.random(random, plain_vectors, (depth or 0) + 1)
    texts[i] = members[i].text
  end
  return aggregate((random:chance(15) and "<{ %s }>" or "{ %s }"):format(table.concat(texts, ", ")), members)
end

--- What C passes to a variadic function.
function types.promoted(random)
  return random:pick { types.i32, integer(64), common[9], types.pointer, types.vector(types.i32, 2) }
end

return types
