-- The built-in conventions, policies and environments, as the trees that a script's own become.
local c = require("tablegen.c")

-- Declares a table's arrays, innermost first, and returns the initialiser of a field that holds `value`.
local function field(file, name, value)
  local key = c.string(name)
  if type(value) == "string" then return ("WK_TEXT(%s, %s)"):format(key, c.string(value)) end
  if type(value) == "boolean" then return ("WK_BOOLEAN(%s, %d)"):format(key, value and 1 or 0) end
  if type(value) == "number" then return ("WK_INTEGER(%s, %d)"):format(key, value) end
  local members = {}
  for member, content in c.sorted_pairs(value) do members[#members + 1] = field(file, member, content) end
  members[#members + 1] = "WK_END"
  local array = "fields_" .. #file
  file:array(("static const wk_field %s[]"):format(array), members)
  return ("WK_TABLE(%s, %s)"):format(key, array)
end

local function builtins()
  local groups = { defaults = require("targets.abi.defaults") }
  for _, group in ipairs({ "conventions", "splits", "environments" }) do
    groups[group] = require("targets.abi." .. group)
    for name, definition in pairs(groups[group]) do definition.name = name end
  end
  local file = c.source("abi/fields.h")
  file:line("const wk_field abi_builtins = %s;", field(file, "builtins", groups))
  return file:text()
end

return { ["abi/builtins.c"] = builtins }
