-- Finds the text of the source files that a module's line information names.
local core = require "wavekiln.core"
local sources = require "wavekiln.sources"

local SPIRV_MAGIC, HEADER_BYTES = 0x07230203, 20
local OP_SOURCE_CONTINUED, OP_SOURCE, OP_STRING, OP_FUNCTION = 2, 3, 7, 54

-- The module chooses the names, and its report may be published, so only source code is read from the disk.
local is_source = { h = true, c = true, cc = true, cpp = true, hpp = true, hip = true, cu = true, inc = true,
  inl = true, clh = true, hlsli = true, fx = true, fxh = true, slang = true, glsli = true, glslh = true }

local function contents(path)
  local file <close> = core.kind_of_path(path) == "file" and io.open(path, "rb") or nil
  return file and file:read("a")
end

-- By file name, the texts that a SPIR-V module carries. The reader has accepted the module.
local function embedded_in(bytes)
  local names, texts, latest, at = {}, {}, nil, HEADER_BYTES + 1
  if #bytes < HEADER_BYTES or string.unpack("<I4", bytes) ~= SPIRV_MAGIC then return texts end
  while at + 3 <= #bytes do
    local opcode, words = string.unpack("<I2I2", bytes, at)
    if words == 0 or opcode == OP_FUNCTION then break end
    local function word(index) return bytes:sub(at + 4 * index, at + 4 * index + 3) end
    local function text_from(index) return bytes:sub(at + 4 * index, at + 4 * words - 1):match("^[^%z]*") end
    if opcode == OP_STRING then names[word(1)] = text_from(2) end
    if opcode == OP_SOURCE then latest = words > 4 and names[word(3)] end
    if opcode == OP_SOURCE and latest then texts[latest] = text_from(4) end
    if opcode == OP_SOURCE_CONTINUED and latest then texts[latest] = texts[latest] .. text_from(1) end
    at = at + 4 * words
  end
  return texts
end

-- For SPIR-V 1.0, glslang puts its settings in front of the text.
local function lines_of(text)
  local lines = {}
  text = text:gsub("^// OpModuleProcessed .-\n#line 1\n", "")
  for line in (text:gsub("([^\n])$", "%1\n")):gmatch("(.-)\r?\n") do lines[#lines + 1] = line end
  return lines
end

--- For the path of an input, a function from a file's name to its lines, or to nil.
return function(input)
  local embedded, known = embedded_in(contents(input) or ""), {}
  local function from_disk(name)
    local is_code = name == input or sources.kind_of(name) or is_source[name:match("%.([^./]*)$")]
    if not is_code then return nil end
    return contents(name) or not name:find("^/") and contents((input:match(".*/") or "") .. name)
  end
  return function(name)
    if known[name] == nil then
      local text = embedded[name] or from_disk(name)
      known[name] = text and lines_of(text) or false
    end
    return known[name] or nil
  end
end
