-- Helpers for writing C. The data itself is loaded with require("targets.NAME").
local c = {}

--- Like pairs, in the order of the keys, so that the output is the same on every run.
function c.sorted_pairs(map)
  local keys = {}
  for key in pairs(map) do keys[#keys + 1] = key end
  table.sort(keys)
  local index = 0
  return function()
    index = index + 1
    if keys[index] ~= nil then return keys[index], map[keys[index]] end
  end
end

--- The words of a string, as a list.
function c.words(text)
  local words = {}
  for word in (text or ""):gmatch("%S+") do words[#words + 1] = word end
  return words
end

--- The results of `transform` on each element of a list.
function c.map(list, transform)
  local results = {}
  for index, element in ipairs(list) do results[index] = transform(element) end
  return results
end

--- The names that a pattern stands for, where `brackets` (such as "{}") enclose choices separated by commas.
function c.expand(pattern, brackets)
  local before, choices, after = pattern:match("^(.-)(%b" .. brackets .. ")(.*)$")
  if not before then return { pattern } end
  local names = {}
  for choice in (choices:sub(2, -2) .. ","):gmatch("(.-),") do
    local rest = c.expand(before .. choice .. after, brackets)
    table.move(rest, 1, #rest, #names + 1, names)
  end
  return names
end

function c.string(text)
  return '"' .. text:gsub('[\\"]', "\\%0"):gsub("\n", "\\n") .. '"'
end

function c.braces(list)
  return "{" .. (#list > 0 and table.concat(list, ", ") or "0") .. "}"
end

--- PREFIX_A | PREFIX_B for the set { a = true, b = true }.
function c.flags(prefix, set)
  local names = {}
  for name in c.sorted_pairs(set) do names[#names + 1] = prefix .. name:upper() end
  return #names > 0 and table.concat(names, " | ") or "0"
end

local File = {}
File.__index = File

--- Adds a line; with more arguments, `text` is a format.
function File:line(text, ...)
  self[#self + 1] = select("#", ...) > 0 and text:format(...) or text or ""
end

--- Adds `declaration = { ... };` with an element on each line.
function File:array(declaration, elements)
  self:line("%s = {\n  %s\n};", declaration, #elements > 0 and table.concat(elements, ",\n  ") or "0")
end

function File:text()
  return table.concat(self, "\n") .. (self.guard and "\n#endif\n" or "\n")
end

--- A source file that includes the given headers.
function c.source(...)
  local file = setmetatable({}, File)
  for _, header in ipairs({ ... }) do file:line('#include "%s"', header) end
  return file
end

--- A header with an include guard made from its path.
function c.header(path)
  local file = setmetatable({ guard = "WK_" .. path:upper():gsub("%W", "_") }, File)
  file:line("#ifndef %s\n#define %s", file.guard, file.guard)
  return file
end

return c
