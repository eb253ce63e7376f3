-- Compile options as the text of an options file.
local check = require "wavekiln.check"

local FIRST_LINE = "-- wavekiln-options 1\n"

local only_observes = { after_pass = true, cancel = true, print_after = true }

local function key_order(a, b)
  if type(a) ~= type(b) then return type(a) == "number" end
  return a < b
end

-- Conventions and environments are plain data, and the core takes them without their classes.
local function spell(value, indent, name)
  if type(value) == "string" or type(value) == "number" or type(value) == "boolean" then
    return (("%q"):format(value):gsub("\\\n", "\\n"))
  end
  if type(value) ~= "table" then
    error(("the option '%s' holds a %s, which an options file cannot"):format(name, type(value)), 0)
  end
  local keys, lines = {}, {}
  for key in pairs(value) do keys[#keys + 1] = key end
  table.sort(keys, key_order)
  for i, key in ipairs(keys) do
    lines[i] = ("%s  [%q] = %s,\n"):format(indent, key, spell(value[key], indent .. "  ", name or key))
  end
  return "{\n" .. table.concat(lines) .. indent .. "}"
end

--- `notes` are lines for the comment at its top.
return function(options, notes)
  local is_value = check.type_of(options.pipeline) == "wavekiln.Pipeline"
  local plain = is_value and options.pipeline:options() or {}
  for name, value in pairs(options) do
    if not only_observes[name] and not (is_value and name == "pipeline") then plain[name] = value end
  end
  local lines = {}
  for i, note in ipairs(notes) do lines[i] = "-- " .. note:gsub("%c", " ") .. "\n" end
  return FIRST_LINE .. table.concat(lines) .. "return " .. spell(plain, "") .. "\n"
end
