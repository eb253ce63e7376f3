-- Telling a script that it has misused the API.
local core = require "wavekiln.core"

local check = {}

-- The stack level, seen from the caller of this function, of the nearest code that is not Wavekiln's.
local function script_level()
  local level = 2
  while true do
    local info = debug and debug.getinfo(level, "S")
    if not info or not info.source:find("^=wavekiln%.") then return level - 1 end
    level = level + 1
  end
end

--- Raises an error at the line of the script that called Wavekiln.
function check.misuse(format, ...)
  error(format:format(...), script_level())
end

--- Passes on the results of a core function, raising those that are misuse.
function check.result(value, message, is_misuse)
  if is_misuse then check.misuse("%s", message) end
  if value == nil then return nil, message end
  return value
end

--- Lua's name for the value's type, or the name of its class.
function check.type_of(value)
  local meta = type(value) ~= "string" and getmetatable(value)
  return type(meta) == "table" and meta.__name or type(value)
end

function check.type(value, wanted, what)
  local found = check.type_of(value)
  if found ~= wanted and type(value) ~= wanted then
    check.misuse("%s must be a %s, not %s", what, wanted, value == nil and "nil" or "a " .. found)
  end
  return value
end

function check.integer(value, min, max, what)
  local integer = type(value) == "number" and math.tointeger(value)
  if not integer or integer < min or integer > max then
    check.misuse("%s must be an integer from %d to %d, not %s", what, min, max, tostring(value))
  end
  return integer
end

--- The keys of a table, which must all be strings, in order.
function check.sorted_keys(fields, what)
  local keys = {}
  for key in pairs(fields) do
    if type(key) ~= "string" then check.misuse("%s must have names as keys, not %s", what, tostring(key)) end
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

--- Refuses anything but a table whose keys are all in the list `known`.
function check.fields(fields, known, what)
  for _, key in ipairs(check.sorted_keys(check.type(fields, "table", what), what)) do
    local nearest = core.nearest(key, table.unpack(known))
    if nearest ~= key then
      check.misuse("unknown field '%s' in %s; did you mean '%s'?", key, what, nearest)
    end
  end
end

--- The value that the table `choices` has for a name.
function check.choice(name, choices, what)
  if choices[check.type(name, "string", "the " .. what)] then return choices[name] end
  local nearest = core.nearest(name, table.unpack(check.sorted_keys(choices, what)))
  check.misuse("unknown %s '%s'; did you mean '%s'?", what, name, nearest)
end

return check
