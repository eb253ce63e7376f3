-- Matching trees of instructions against patterns.
local check = require "wavekiln.check"

local match = {}

---`{ "op", source... }` matches an instruction, and "op" may have a variant, as in "icmp ult". A source is
---another such table, an integer that the value must equal, "_" for anything, "name" to capture any value,
---"#name" to capture a constant, or a function that tests the value. A name used twice is the same value.
---@alias wavekiln.Pattern table|integer|string|fun(value: wavekiln.Value): boolean

-- Each matcher calls `rest` to match what remains, and undoes its captures if that fails. So every order of
-- commuting sources is tried.
local match_value

local function match_sources(sources, pattern, index, captures, rest)
  if index > #sources then return rest() end
  return match_value(sources[index], pattern[index + 1], captures, function()
    return match_sources(sources, pattern, index + 1, captures, rest)
  end)
end

local function match_instruction(inst, pattern, captures, rest)
  local op, variant = check.type(pattern[1], "string", "a pattern's opcode"):match("^(%S*)%s*(.*)")
  if inst.op ~= op or variant ~= "" and inst.variant ~= variant or inst.has_modifiers then return false end
  local sources = inst.sources
  if #sources ~= #pattern - 1 then return false end
  if match_sources(sources, pattern, 1, captures, rest) then return true end
  sources[1], sources[2] = sources[2], sources[1]
  return inst.commutes and match_sources(sources, pattern, 1, captures, rest)
end

local function capture(value, name, captures, rest)
  if captures[name] then return captures[name] == value and rest() end
  captures[name] = value
  if rest() then return true end
  captures[name] = nil
  return false
end

local function equals(value, integer)
  return value.constant == (value.bits < 64 and integer & ~(-1 << value.bits) or integer)
end

function match_value(value, pattern, captures, rest)
  if pattern == "_" then return rest() end
  if not value then return false end
  if math.type(pattern) == "integer" then return equals(value, pattern) and rest() end
  if type(pattern) == "function" then return pattern(value) and rest() end
  if type(pattern) == "string" then
    local name = pattern:match("^#(.*)")
    return (not name or value.constant ~= nil) and capture(value, name or pattern, captures, rest)
  end
  local inst = check.type(pattern, "table", "a pattern") and value.definition
  return inst and inst.result == value and match_instruction(inst, pattern, captures, rest)
end

local function succeed() return true end

function match.value(value, pattern)
  local captures = {}
  return match_value(value, pattern, captures, succeed) and captures or nil
end

function match.instruction(inst, pattern)
  local captures = {}
  return match_instruction(inst, check.type(pattern, "table", "a pattern"), captures, succeed) and captures
    or nil
end

return match
