-- Loads targets/r600/opcodes.lua, for any generator that needs it.
--
--   list, by_name    each opcode: name (upper case), enum, group, and on[set] = { number, slots }, which is
--                    false or absent where the set lacks it. A chip's set is its field `r600`.
--   sets             the names of the sets, in order
local c = require("tablegen.c")

local SETS = { "r600", "r700", "evergreen", "cayman" }

local function numbers_on_each_set(row, slots, position)
  local on, current = {}, nil
  for _, set in ipairs(SETS) do
    local entry = row[set]
    if type(entry) == "table" then entry, slots = entry[1], entry[2] end
    if entry ~= nil then current = entry and { number = entry + position, slots = slots } end
    on[set] = current
  end
  return on
end

local list, by_name = {}, {}
for _, group in ipairs(require("targets.r600.opcodes")) do
  for _, row in ipairs(group) do
    for position, name in ipairs(c.expand((group.prefix or "") .. row[1], "{}")) do
      local op = { name = name:upper(), enum = "R600_" .. name:upper(), group = group,
        on = numbers_on_each_set(row, group.slots, position - 1) }
      list[#list + 1], by_name[name] = op, op
    end
  end
end

return { list = list, by_name = by_name, sets = SETS }
