-- Works out an opcode's format, operands and traits from its name and its group in targets/gcn/opcodes/.
local c = require("tablegen.c")

local signature = {}

local FORMAT_OF_ENCODING = { sop1 = "salu", sop2 = "salu", sopc = "salu", vop1 = "valu", vop2 = "valu",
  vop3 = "valu",  sample = "image" }

local PLACES = { s = "sgpr", v = "vgpr", a = "agpr", c = "constant", i = "inline", k = "literal" }

local DWORDS = { b16 = 1, f16 = 1, bf16 = 1, b32 = 1, f32 = 1, b64 = 2, i64 = 2, f64 = 2, packed_b16 = 1,
  packed_f16 = 1, packed_bf16 = 1, packed_f32 = 2, mask = 0 }

local FLOAT = { f16 = true, bf16 = true, f32 = true, f64 = true, packed_f16 = true, packed_bf16 = true,
  packed_f32 = true }

-- The address, base and offset of each memory format, unless a group has its own `addressing`.
local ADDRESSING = { smem = "- s:x2 s:x1", ds = "v:x1 - -", flat = "v:x2 - -", global = "v:x0 s:x2 -",
  scratch = "v:x1 s:x1 -", mubuf = "v:x0 s:x4 sc:b32", mtbuf = "v:x0 s:x4 sc:b32", image = "- s:x0 -" }

local SCALAR = { salu = true, sopk = true, sopp = true, smem = true }

local IMAGE_TRAITS = { o = "offset", b = "bias", c = "compare", d = "derivatives", cd = "derivatives",
  g16 = "g16", l = "lod", mip = "lod", cl = "clamp", lz = "lod_zero", gather4 = "gather", gather4h = "gather",
  msaa = "gather", resinfo = "no_coordinates", ray = "bvh" }

--- The types that a name mentions, in order, as { kind, bits }.
local function types_in(name)
  local types = {}
  for part in name:gmatch("[^_]+") do
    local kind, bits = part:match("^(b?[biuf])(%d+)$")
    if kind then types[#types + 1] = { kind = kind, bits = tonumber(bits) } end
  end
  return types
end

local function alu_type(named)
  if named.kind:find("f") and named.bits > 8 then return named.kind .. named.bits end
  if named.bits == 64 then return named.kind == "i" and "i64" or "b64" end
  return named.bits == 16 and "b16" or "b32"
end

--- The type of a matrix operand. Those of RDNA scale with the wave, and those of CDNA are for wave64.
local function matrix_type(name, which)
  local result, m, n, k, rest = name:match("_(%w+)_(%d+)x(%d+)x(%d+)(_.*)$")
  local elements = ({ A = m * k, H = m * k // 2, B = k * n, C = m * n })[which] * (rest:match("(%d+)b_") or 1)
  local bits = elements * (which == "C" and result or rest):match("%d+$")
  if name:find("wmma") then return "w" .. bits // (32 * 32) end
  return result == "f64" and bits == 64 * 64 and "f64" or "x" .. bits // (32 * 64)
end

local function operand(token, op, default_places)
  if token == "-" then return false end
  local letters, type = token:match("^(%a+):(.*)$")
  type = type or token
  if type:find("^[ABCH]$") then type = matrix_type(op.name, type) end
  local times, which = type:match("^(2?)([DS])$")
  if which then
    local types = types_in(op.name)
    local named = assert(types[which == "D" and 1 or #types], op.name .. " names no type")
    local dwords = (named.bits + 31) // 32 * (tonumber(times) or 1)
    type = ADDRESSING[op.format] and "x" .. dwords or alu_type(named)
  end
  local places = {}
  for letter in (letters or type == "mask" and "s" or default_places):gmatch(".") do
    places[PLACES[letter]] = true
  end
  if places.inline then places.constant = true end
  local kind, dwords = type:match("^([xw])(%d+)$")
  assert(kind or DWORDS[type], op.name .. ": unknown type " .. type)
  if kind == "w" then return { type = "tuple", dwords = 0, wave32_dwords = dwords, places = places } end
  return { type = kind and "tuple" or type, dwords = tonumber(dwords) or DWORDS[type], places = places }
end

local function add_operands(op, group)
  local defs, srcs = (group.operands or "="):match("^(.*)=(.*)$")
  local addressing = ADDRESSING[op.format] and (group.addressing or ADDRESSING[op.format])
  local def_places = SCALAR[op.format] and "s" or addressing and "va" or "v"
  local src_places = addressing and def_places or SCALAR[op.format] and "sc" or "svc"
  op.defs = c.map(c.words(defs), function(token) return operand(token, op, def_places) end)
  op.srcs = c.map(c.words((addressing or "") .. " " .. srcs), function(token)
    return operand(token, op, src_places)
  end)
  while op.srcs[#op.srcs] == false do op.srcs[#op.srcs] = nil end
end

--- Float operands bring their modifiers with them, and `float_sources` gives them to the others.
local function add_float_modifiers(op)
  local traits = op.traits
  if traits.matrix and not traits.float_sources or traits.short_only and traits.no_lane_forms then return end
  for index, src in ipairs(op.srcs) do
    local tied = traits.tied and index == #op.srcs
    if not tied and (FLOAT[src.type] or traits.float_sources and src.type ~= "mask") then
      op.float_sources = op.float_sources | 1 << index - 1
    end
  end
  local float_result = op.defs[1] and FLOAT[op.defs[1].type]
  if float_result or op.srcs[1] and FLOAT[op.srcs[1].type] then traits.takes_clamp = true end
  if float_result and op.format ~= "vop3p" and op.format ~= "vinterp" then traits.takes_omod = true end
end

local function add_memory_facts(op, group)
  if op.traits.atomic then op.traits.loads, op.traits.stores = true, true end
  local types = types_in(op.name)
  op.access_bytes = group.bytes or types[1] and op.format ~= "image" and types[#types].bits // 8 or 0
  if op.format == "mtbuf" then op.immediate = "number" end
  op.channels = #(op.name:match("format_(%a+)$") or "")
  op.d16 = op.name:find("d16.*_format") and 1 or 0
  if op.format ~= "image" then return end
  for part in op.name:gmatch("[^_]+") do
    if IMAGE_TRAITS[part] then op.image[IMAGE_TRAITS[part]] = true end
  end
  if op.name == "image_msaa_load_x" then op.image.gather = nil end
end

function signature.describe(name, encoding, group)
  local op = { name = name, format = group.format or FORMAT_OF_ENCODING[encoding] or encoding, traits = {},
    image = {}, immediate = group.immediate or "none", variant = group.variant,
    long_since = group.long_since, float_sources = 0,
    access_bytes = 0, channels = 0, d16 = 0 }
  local traits = c.words(group.traits)
  for _, trait in ipairs(traits) do op.traits[trait] = true end
  add_operands(op, group)
  if not SCALAR[op.format] then op.traits.reads_exec = true end
  if ADDRESSING[op.format] then
    add_memory_facts(op, group)
  elseif not SCALAR[op.format] then
    add_float_modifiers(op)
  end
  for _, trait in ipairs(traits) do
    if trait:sub(1, 1) == "-" then op.traits[trait], op.traits[trait:sub(2)] = nil, nil end
  end
  op.traits.float_sources = nil
  return op
end

return signature
