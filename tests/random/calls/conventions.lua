-- Random conventions and split policies, all of which the checker must accept.
local Random = require "tests.random.random"
local wk = require "wavekiln"

local conventions = {}

local SGPRS, VGPRS = 96, 64

-- Takes an aligned run out of `free`, which maps register numbers to true.
local function take(random, free, bank, count)
  local starts = {}
  for first = 0, (bank == "s" and SGPRS or VGPRS) - count, count do
    local fits = true
    for reg = first, first + count - 1 do fits = fits and free[reg] end
    starts[#starts + 1] = fits and first or nil
  end
  local first = assert(random:pick(starts))
  for reg = first, first + count - 1 do free[reg] = nil end
  return ("%s[%d:%d]"):format(bank, first, first + count - 1)
end

-- At most `count` free registers, scattered or in a row. They are not taken.
local function subset(random, free, count)
  local chosen, density, reg = {}, random:pick { 100, 100, 60, 25 }, random:between(0, SGPRS)
  for _ = 0, SGPRS do
    if #chosen < count and free[reg] and random:chance(density) then chosen[#chosen + 1] = reg end
    reg = (reg + 1) % (SGPRS + 1)
  end
  return chosen
end

local function claim(free, bank, chosen)
  local words = {}
  for i, reg in ipairs(chosen) do words[i], free[reg] = bank .. reg, nil end
  return table.concat(words, " ")
end

local function all(count, among)
  local free = {}
  for reg = 0, count - 1 do free[reg] = not among or among[reg] end
  return free
end

local function random_part(random, value, bits, has_lanes)
  local carriers = { false, false, false, "vgpr", "stack" }
  if bits == 1 then carriers = { "mask", "mask", false } end
  if value.inreg then table.move({ "sgpr", has_lanes and "lane" }, 1, 2, #carriers + 1, carriers) end
  local share = bits <= 32 and random:chance(40)
  local extend = not share and random:pick { false, false, "zero", "sign" }
  return { bits = bits, carrier = random:pick(carriers), share = share, extend = extend,
    tuple = random:chance(20) }
end

-- Cuts anywhere, and lists the parts in any order.
local function cutting_policy(seed, has_lanes)
  return function(value)
    local random, parts, offset = Random.new(seed + value.bits + (value.index or 0) * 1000), {}, 0
    while offset < value.bits do
      local bits =
        math.min(value.bits - offset, random:pick { 1, 8, 16, 32, 32, 64, 96, random:between(1, 70) })
      local part = random_part(random, value, bits, has_lanes)
      part.offset, offset = offset, offset + bits
      table.insert(parts, random:between(1, #parts + 1), part)
    end
    return parts
  end
end

local function random_policy(random, has_lanes, depth)
  local split, roll = wk.split, random:between(1, (depth or 0) < 2 and 12 or 8)
  local function inner() return random_policy(random, has_lanes, (depth or 0) + 1) end
  if roll <= 5 then
    return ({ split.llvm, split.scalarize, split.packed, split.whole, split.memory })[roll]
  end
  if roll == 6 then return split.when({ min_bits = random:pick { 1, 64, 128 } }, split.by_reference) end
  if roll <= 8 then return cutting_policy(random:bits(), has_lanes) end
  if roll == 9 then return split.chain(split.masks, inner()) end
  if roll == 10 then return split.by_type { vector = inner(), i1 = split.masks, default = inner() } end
  if roll == 11 then return split.by_index { inner(), inner(), result = inner(), default = inner() } end
  return split.by_attribute { inreg = inner(), default = inner() }
end

--- What the conventions of one program agree on.
function conventions.frame(random)
  if random:chance(25) then return { is_builtin = true, lane_register = "v" .. random:between(136, 150) } end
  local s, v = all(SGPRS), all(VGPRS)
  local frame = {
    scratch_descriptor = take(random, s, "s", 4),
    stack_pointer = take(random, s, "s", 1),
    frame_pointer = take(random, s, "s", 1),
    lane_register = take(random, v, "v", 1),
    stack_align = random:pick { 4, 16, 16, 64 },
    s = s,
    v = v,
  }
  frame.reserved = random:chance(30) and take(random, s, "s", 1) .. " " .. take(random, v, "v", 1)
  return frame
end

local function add_pools(random, fields, free, bank, prefix)
  local sizes = { 0, 1, 1, 2, 3, 4, 5, 8, 12, 20 }
  local arguments, results =
    subset(random, free, random:pick(sizes)), subset(random, free, random:pick(sizes))
  fields[prefix .. "_args"] = claim(free, bank, arguments)
  fields[prefix .. "_results"] = claim(free, bank, results)
  return claim(free, bank, subset(random, free, random:pick { 0, 1, 3, 8, 20, 100 }))
end

--- `is_open`: the function can be called from out of sight, so its inputs need registers of their own.
--- `pinnable`: the number of a parameter that is a plain pointer, or nil.
function conventions.random(random, frame, is_open, pinnable)
  local has_lanes = random:chance(40)
  local fields = {
    name = "random",
    split = random_policy(random, has_lanes),
    lane_register = has_lanes and frame.lane_register,
    sgpr_overflow = has_lanes and "lanes" or random:pick { "vgpr", "stack" },
    waits = random:pick { "callee", "caller" },
  }
  if frame.is_builtin then
    return wk.conventions[random:pick { "c", "fast", not is_open and "amdgpu_gfx" or nil }]:derive(fields)
  end
  local s, v = all(SGPRS, frame.s), all(VGPRS, frame.v)
  for _, name in ipairs { "scratch_descriptor", "stack_pointer", "frame_pointer", "stack_align",
    "reserved" } do
    fields[name] = frame[name]
  end
  fields.return_address = take(random, s, "s", 2)
  fields.inputs = (is_open or random:chance(50)) and {
    implicitarg_ptr = take(random, s, "s", 2),
    queue_ptr = take(random, s, "s", 2),
    group_id_x = take(random, s, "s", 1),
    local_ids = take(random, v, "v", 1),
  }
  if pinnable and random:chance(20) then
    fields.pinned = { [pinnable] = take(random, v, "v", 2) }
    fields.split = wk.split.by_index { [pinnable] = wk.split.llvm, default = fields.split }
  end
  fields.preserved =
    add_pools(random, fields, s, "s", "sgpr") .. " " .. add_pools(random, fields, v, "v", "vgpr")
  return wk.conventions.empty:derive(fields)
end

return conventions
