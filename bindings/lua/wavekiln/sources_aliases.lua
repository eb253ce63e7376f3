-- glslc writes paths into #line directives as they are, and so fails on one with a quote or a backslash. Such
-- a path is opened here and passed as /dev/fd/N, and its true name is put back into what glslc returns.
local core = require "wavekiln.core"

local Aliases = {}
Aliases.__index = Aliases

local HEADER_BYTES, OP_STRING = 20, 7

local function new() return setmetatable({ files = {}, by_path = {}, paths = {} }, Aliases) end

function Aliases:__close()
  for _, file in ipairs(self.files) do file:close() end
end

--- The path itself, if that will do or does not exist.
function Aliases:of(path)
  local file = not self.by_path[path] and path:find('["\\%c]') and io.open(path, "rb")
  if file then
    local alias = "/dev/fd/" .. core.descriptor_of(file)
    self.files[#self.files + 1], self.by_path[path], self.paths[alias] = file, alias, path
  end
  return self.by_path[path] or path
end

function Aliases:restore(text) return (text:gsub("/dev/fd/%d+", self.paths)) end

function Aliases:restore_in_spirv(bytes)
  if not self.files[1] then return bytes end
  local parts, at = { bytes:sub(1, HEADER_BYTES) }, HEADER_BYTES + 1
  while at + 3 <= #bytes do
    local opcode, words = string.unpack("<I2I2", bytes, at)
    local instruction = bytes:sub(at, at + 4 * math.max(words, 1) - 1)
    if opcode == OP_STRING then
      local text = self:restore(instruction:sub(9):match("^[^%z]*"))
      text = text .. ("\0"):rep(4 - #text % 4)
      instruction = string.pack("<I2I2", OP_STRING, 2 + #text // 4) .. instruction:sub(5, 8) .. text
    end
    parts[#parts + 1], at = instruction, at + 4 * math.max(words, 1)
  end
  return table.concat(parts)
end

return { new = new }
