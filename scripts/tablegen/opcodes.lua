-- Loads targets/gcn/opcodes/ into a list of opcodes, for any generator that needs them. The format of the
-- data is described in targets/gcn/opcodes/init.lua.
--
--   list, by_name    each opcode: name, index, enum, format, traits (a set), defs, srcs, swapped, and
--                    on[set] = { encoding, number }, absent where the set lacks it
--   sets             each instruction set: name, parent, and descends[name] for itself and its ancestors
local c = require("tablegen.c")
local signature = require("tablegen.signature")

local opcodes = { list = {}, by_name = {}, sets = {} }

for index, row in ipairs(require("targets.gcn.opcodes.sets")) do
  local parent = row.parent and opcodes.sets[row.parent]
  local set = { name = row[1], parent = parent, descends = { [row[1]] = true } }
  for name in pairs(parent and parent.descends or {}) do set.descends[name] = true end
  opcodes.sets[index], opcodes.sets[set.name] = set, set
end

local spelled = {}

--- The name of an opcode in the assembly language of a set.
function opcodes.mnemonic(name, set)
  for index, group in ipairs(require("targets.gcn.opcodes.mnemonics")) do
    if (not group.since or set.descends[group.since]) and not set.descends[group.before] then
      local key = index .. name
      if not spelled[key] then
        for _, rule in ipairs(group) do name = name:gsub(rule[1], rule[2]) end
        spelled[key] = name
      end
      name = spelled[key]
    end
  end
  return name
end

local ENCODING_OF_PREFIX = { flat = "flat", global = "global", scratch = "scratch", buffer = "mubuf",
  tbuffer = "mtbuf", ds = "ds", image = "image" }

local function number_on_each_set(row, encoding, position)
  local on = {}
  for _, set in ipairs(opcodes.sets) do
    local entry, inherited = row[set.name], set.parent and on[set.parent.name]
    if type(entry) == "table" then
      on[set.name] = { encoding = entry[1], number = entry[2] + position }
    elseif entry then
      on[set.name] = { encoding = encoding, number = entry + position }
    elseif entry == nil then
      on[set.name] = inherited
    end
  end
  return on
end

local function add_opcode(name, group, row, position)
  assert(not opcodes.by_name[name], name .. " is defined twice")
  local encoding = group.encoding or ENCODING_OF_PREFIX[name:match("^%a+")]
  local op = signature.describe(name, encoding, group)
  op.index, op.enum = #opcodes.list + 1, "ISA_" .. name:upper()
  op.on = number_on_each_set(row, encoding, position)
  opcodes.list[op.index], opcodes.by_name[name] = op, op
end

local data = require("targets.gcn.opcodes.init")
for _, group in ipairs(data.groups) do
  for _, row in ipairs(group) do
    for key in pairs(row) do assert(key == 1 or opcodes.sets[key], row[1] .. ": unknown set " .. key) end
    for _, run in ipairs(c.expand(row[1], "[]")) do
      for position, name in ipairs(c.expand(run, "{}")) do add_opcode(name, group, row, position - 1) end
    end
  end
end

local MIRRORED = { lt = "gt", gt = "lt", le = "ge", ge = "le", nlt = "ngt", ngt = "nlt", nle = "nge",
  nge = "nle" }

for _, op in ipairs(opcodes.list) do
  local family, relation, suffix = op.name:match("^([sv]_cmps?x?_)(%a+)(_.*)$")
  local unreversed = opcodes.by_name[op.name:gsub("rev_", "_")]
  if op.traits.commutes then
    op.swapped = op
  elseif family and relation ~= "class" then
    op.swapped = opcodes.by_name[family .. (MIRRORED[relation] or relation) .. suffix]
  elseif unreversed and unreversed ~= op then
    op.swapped, unreversed.swapped = unreversed, op
  end
  op.traits.commutes = nil
end

for name, number in c.sorted_pairs(data.dual) do opcodes.by_name[name].dual = number end

return opcodes
