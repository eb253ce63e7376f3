-- What a SPIR-V module takes and gives. The oracle and the seeded inputs use this and not Wavekiln's
-- reflection, which is among the things that they check.
local interface = {}

local stages = { [0] = "vertex", [4] = "fragment", [5] = "compute" }
local storages = {
  [0] = "opaque", [1] = "input", [2] = "uniform", [3] = "output", [9] = "push", [12] = "storage",
  [5349] = "physical",
}
local decoration_names = {
  [1] = "spec_id", [3] = "buffer_block", [4] = "row_major", [6] = "stride", [7] = "matrix_stride",
  [11] = "builtin", [14] = "flat", [30] = "location", [31] = "component", [32] = "index", [33] = "binding",
  [34] = "set", [35] = "offset",
}
local dims = { [0] = "1d", "2d", "3d", "cube", "rect", "buffer", "subpass" }
local builtins = {
  [0] = "position", [1] = "point_size", [3] = "clip_distance", [4] = "cull_distance", [22] = "frag_depth",
}
local image_formats = {
  "rgba32_float", "rgba16_float", "r32_float", "rgba8_unorm", "rgba8_snorm", "rg32_float", "rg16_float",
  "rg11b10_float", "r16_float", "rgba16_unorm", "rgb10a2_unorm", "rg16_unorm", "rg8_unorm", "r16_unorm",
  "r8_unorm", "rgba16_snorm", "rg16_snorm", "rg8_snorm", "r16_snorm", "r8_snorm", "rgba32_sint",
  "rgba16_sint",
  "rgba8_sint", "r32_sint", "rg32_sint", "rg16_sint", "rg8_sint", "r16_sint", "r8_sint", "rgba32_uint",
  "rgba16_uint", "rgba8_uint", "r32_uint", "rgb10a2_uint", "rg32_uint", "rg16_uint", "rg8_uint", "r16_uint",
  "r8_uint",
}
local EARLY_TESTS, LOCAL_SIZE = 9, 17

local function string_at(words, first)
  return (string.unpack("z", string.pack("<" .. ("I4"):rep(#words - first + 1), table.unpack(words, first))))
end

local function entry(table_of_tables, key)
  table_of_tables[key] = table_of_tables[key] or {}
  return table_of_tables[key]
end

local function define(m, id, fields)
  local found = entry(m.ids, id)
  for key, value in pairs(fields) do found[key] = value end
  return found
end

local function decorate(target, number, value)
  if decoration_names[number] then target[decoration_names[number]] = value or true end
end

local function derive(m, w) define(m, w[2], { sources = { m.ids[w[3]] } }) end

local function mark(value, flag)
  value[flag] = true
  for _, source in ipairs(value.sources or {}) do mark(source, flag) end
end

local function compare(m, w) mark(entry(m.ids, w[3]), "compared") end

-- By opcode. `w` holds the operands.
local readers = {
  [5] = function(m, w) define(m, w[1], { name = string_at(w, 2) }) end,
  [15] = function(m, w) m.stage, m.entry = m.stage or stages[w[1]], m.entry or string_at(w, 3) end,
  [16] = function(m, w)
    m.early_tests = m.early_tests or w[2] == EARLY_TESTS
    m.group_width = w[2] == LOCAL_SIZE and w[3] or m.group_width
  end,
  [17] = function(m, w) m.capabilities[w[1]] = true end,
  [20] = function(m, w) define(m, w[1], { kind = "bool", bits = 32 }) end,
  [21] = function(m, w) define(m, w[1], { kind = w[3] == 1 and "sint" or "uint", bits = w[2] }) end,
  [22] = function(m, w) define(m, w[1], { kind = "float", bits = w[2] }) end,
  [23] = function(m, w) define(m, w[1], { kind = "vector", element = m.ids[w[2]], count = w[3] }) end,
  [24] = function(m, w) define(m, w[1], { kind = "matrix", element = m.ids[w[2]], count = w[3] }) end,
  [25] = function(m, w)
    define(m, w[1], { kind = "image", texel = m.ids[w[2]].kind, dim = dims[w[3]], arrayed = w[5] == 1,
      multisampled = w[6] == 1, storage = w[7] == 2, format = image_formats[w[8]] })
  end,
  [26] = function(m, w) define(m, w[1], { kind = "sampler" }) end,
  [27] = function(m, w) define(m, w[1], { kind = "combined", image = m.ids[w[2]] }) end,
  [28] = function(m, w)
    define(m, w[1], { kind = "array", element = m.ids[w[2]], count = entry(m.ids, w[3]).value or 1 })
  end,
  [29] = function(m, w) define(m, w[1], { kind = "array", element = m.ids[w[2]] }) end,
  [30] = function(m, w)
    local members = entry(define(m, w[1], { kind = "struct", count = #w - 1 }), "members")
    for i = 2, #w do entry(members, i - 1).type = entry(m.ids, w[i]) end
  end,
  [32] = function(m, w) define(m, w[1], { kind = "pointer", target = entry(m.ids, w[3]) }) end,
  [43] = function(m, w) define(m, w[2], { value = w[3] }) end,
  [50] = function(m, w) define(m, w[2], { value = w[3] }) end,
  [52] = function(m, w)
    local a, b = entry(m.ids, w[4]).value, w[5] and entry(m.ids, w[5]).value
    define(m, w[2], { value = a and b and ({ [128] = a + b, [130] = a - b, [132] = a * b })[w[3]] })
  end,
  [59] = function(m, w)
    m.variables[#m.variables + 1] = define(m, w[2], { type = m.ids[w[1]].target, storage = storages[w[3]] })
  end,
  [61] = derive, [65] = derive, [83] = derive,
  [71] = function(m, w) decorate(entry(m.ids, w[1]), w[2], w[3]) end,
  [72] = function(m, w) decorate(entry(entry(entry(m.ids, w[1]), "members"), w[2] + 1), w[3], w[4]) end,
  [86] = function(m, w) define(m, w[2], { sources = { m.ids[w[3]], m.ids[w[4]] } }) end,
  [87] = function(m, w) mark(entry(m.ids, w[3]), "implicit_level") end,
  [316] = function(m) m.asks_residency = true end,
  [89] = compare, [90] = compare, [93] = compare, [94] = compare, [97] = compare,
}

local function kind_of(variable, type)
  if type.kind == "struct" then
    return (variable.storage == "storage" or type.buffer_block) and "storage_buffer" or "uniform_buffer"
  end
  local image = type.image or type
  if image.dim == "buffer" then return image.storage and "storage_texel_buffer" or "uniform_texel_buffer" end
  if type.kind == "combined" then return "combined_image_sampler" end
  if type.kind ~= "image" then return type.kind end
  return image.dim == "subpass" and "input_attachment" or image.storage and "storage_image" or "sampled_image"
end

local function add_binding(result, variable)
  local type, count = variable.type, 1
  while type.kind == "array" do type, count = type.element, count and type.count and count * type.count end
  local binding = {
    name = variable.name, set = variable.set or 0, binding = variable.binding, kind = kind_of(variable, type),
    count = count, type = type.image or type, compared = variable.compared,
    implicit_level = variable.implicit_level,
  }
  for _, other in ipairs(result.bindings) do
    if other.set == binding.set and other.binding == binding.binding then
      -- HLSL puts an image and its sampler on one binding.
      if other.kind == "sampler" then other.type = binding.type end
      if (other.kind == "sampler") ~= (binding.kind == "sampler") then
        other.kind = "combined_image_sampler"
      end
      other.compared = other.compared or binding.compared
      other.implicit_level = other.implicit_level or binding.implicit_level
      return
    end
  end
  result.bindings[#result.bindings + 1] = binding
end

-- Lists each location of a type, with its dwords as components, and returns the next location.
local function add_locations(list, type, location, given)
  if given.builtin then
    list.builtins[builtins[given.builtin] or given.builtin] = type.count or 1
  elseif type.kind == "struct" then
    for _, member in ipairs(type.members) do
      location = add_locations(list, member.type, member.location or location,
        setmetatable({}, { __index = function(_, key) return member[key] or given[key] end }))
    end
  elseif type.kind == "array" or type.kind == "matrix" then
    for _ = 1, type.count do location = add_locations(list, type.element, location, given) end
  else
    local scalar = type.element or type
    for left = (type.count or 1) * (scalar.bits == 64 and 2 or 1), 1, -4 do
      list[#list + 1] = { location = location, component = given.component or 0,
        components = math.min(left, 4),
        kind = scalar.kind, bits = scalar.bits, index = given.index }
      location = location + 1
    end
  end
  return location
end

--- Gives `stage`, `entry`, `capabilities`, `group_width`, `asks_residency`, `early_tests`, `bindings`, `push`
--- (a type),
--- `inputs` and
--- `outputs`.
function interface.read(code)
  local m, position = { ids = {}, variables = {}, capabilities = {} }, 21
  while position <= #code do
    local opcode, length = string.unpack("<I2I2", code, position)
    if readers[opcode] then
      local words = { string.unpack("<" .. ("I4"):rep(length - 1), code, position + 4) }
      words[#words] = nil
      readers[opcode](m, words)
    end
    position = position + 4 * length
  end
  local result = { code = code, stage = m.stage, entry = m.entry, capabilities = m.capabilities,
    group_width = m.group_width, asks_residency = m.asks_residency,
    early_tests = m.early_tests, bindings = {}, inputs = { builtins = {} }, outputs = { builtins = {} } }
  for _, variable in ipairs(m.variables) do
    if variable.storage == "input" or variable.storage == "output" then
      add_locations(result[variable.storage .. "s"], variable.type, variable.location, variable)
    elseif variable.storage == "push" then
      result.push = variable.type
    elseif variable.binding then
      add_binding(result, variable)
    end
  end
  return result
end

return interface
