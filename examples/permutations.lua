-- Compiles every permutation of a shader's specialisation constants, and merges those that come out the
-- same, so that an engine ships each program once.
--
-- Usage: wavekiln examples/permutations.lua [SHADER [CHIP [NAME=VALUE,VALUE...]...]]
-- Booleans take both values. Other constants keep their defaults unless values are given.
local wk = require "wavekiln"

local path, chip = arg[1] or arg[0]:gsub("[^/]*$", "shaders/surface.frag", 1), arg[2] or "gfx1100"
local settings = arg[1] and { table.unpack(arg, 3) } or { "LIGHTS=0,1,4" }

local module = assert(wk.read(path))

local function compile(constants)
  return assert(wk.compile(module, { chip = chip, constants = constants }))
end

-- A list of `{ key, label, values }`. A stripped module has no names, so the key may be an id.
local function find_dimensions()
  local dimensions, by_label = {}, {}
  for i, constant in ipairs(assert(compile():reflect()).constants or {}) do
    local key = constant.name and constant.name ~= "" and constant.name or constant.id
    dimensions[i] = { key = key, label = tostring(key), values = constant.type == "bool" and { false, true } }
    by_label[dimensions[i].label] = dimensions[i]
  end
  for _, setting in ipairs(settings) do
    local label, list = setting:match("^(.-)=(.+)$")
    local dimension = by_label[label] or error(("'%s' sets no constant of %s"):format(setting, path), 0)
    dimension.values = {}
    for text in list:gmatch("[^,]+") do table.insert(dimension.values, tonumber(text) or text) end
  end
  return dimensions
end

-- A list of `{ constants, label }`.
local function permute(dimensions)
  local permutations = { { constants = {}, label = "" } }
  for _, dimension in ipairs(dimensions) do
    local longer = {}
    for _, shorter in ipairs(dimension.values and permutations or {}) do
      for _, value in ipairs(dimension.values) do
        local constants = { [dimension.key] = value }
        for key, earlier in pairs(shorter.constants) do constants[key] = earlier end
        local label = ("%s %s=%s"):format(shorter.label, dimension.label, value)
        longer[#longer + 1] = { constants = constants, label = label }
      end
    end
    permutations = dimension.values and longer or permutations
  end
  return permutations
end

local function spell(value)
  if type(value) ~= "table" then return tostring(value) end
  local members = {}
  for key, member in pairs(value) do members[#members + 1] = key .. "=" .. spell(member) end
  table.sort(members)
  return "{" .. table.concat(members, ",") .. "}"
end

-- Programs are interchangeable if their code is the same, and so is all that an engine does to launch it.
local function identity(program)
  local reflection = assert(program:reflect())
  reflection.constants = nil
  return spell(reflection) .. assert(program:code()), reflection.name
end

local permutations, variants, by_identity = permute(find_dimensions()), {}, {}
for _, permutation in ipairs(permutations) do
  local program = compile(permutation.constants)
  local key, name = identity(program)
  if not by_identity[key] then
    by_identity[key] = { stats = assert(program:stats(name)) }
    variants[#variants + 1] = by_identity[key]
  end
  table.insert(by_identity[key], permutation.label)
end

for i, variant in ipairs(variants) do
  print(("program %d: %d instructions, %d VGPRs"):format(i, variant.stats.instructions, variant.stats.vgprs))
  for _, label in ipairs(variant) do print("   " .. label) end
end
print(("%d permutations need %d programs on %s."):format(#permutations, #variants, chip))
