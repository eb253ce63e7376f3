-- Reads the description of a piglit OpenCL test: a [config] section and any number of [test] sections.
local system = require "scripts.lib.system"
local values = require "scripts.lib.piglit_values"

local format = {}

local function words_of(text)
  local words = {}
  for word in (text or ""):gmatch("%S+") do words[#words + 1] = word end
  return words
end

-- Each section maps a key to its value; arg_in and arg_out, which repeat, map to lists.
local function read_sections(text)
  local sections = {}
  for line in text:gsub("#[^\n]*", ""):gsub("\\[ \t]*\n", " "):gmatch("[^\n]+") do
    local section, key, value = sections[#sections], line:match("^%s*([%w_]+)%s*:%s*(.-)%s*$")
    if line:find("^%s*%[") then
      sections[#sections + 1] = setmetatable({ arg_in = {}, arg_out = {} }, { __index = sections[1] })
    elseif section and (key == "arg_in" or key == "arg_out") then
      table.insert(section[key], value)
    elseif section and key then
      section[key] = value
    end
  end
  return sections
end

local function channel_type(name)
  local kind, bits = name:match("^(%u+)_INT(%d+)$")
  if not kind then return name == "HALF_FLOAT" and "float16" or "float32" end
  return (({ SIGNED = "sint", UNSIGNED = "uint" })[kind] or kind:lower()) .. bits
end

local function read_image(text)
  return {
    width = tonumber(text:match("image_width%s+(%d+)")),
    height = tonumber(text:match("image_height%s+(%d+)")),
    channels = text:match("image_channel_order%s+(%S+)"):lower(),
    type = channel_type(text:match("image_channel_data_type%s+(%S+)")),
  }
end

local function read_sampler(text)
  local addressing = text:match("addressing_mode%s+(%S+)"):lower()
  return {
    normalized = text:match("normalized_coords%s+(%S+)") ~= "0",
    filter = text:match("filter_mode%s+(%S+)"):lower(),
    addressing = addressing ~= "none" and addressing or nil,
  }
end

-- The words repeat until every element is filled. Three components take the room of four.
local function pack_elements(argument, count, words)
  local packed, parts, padding = {}, {}, ("\0"):rep(argument.scalar.size)
  for i, word in ipairs(words) do packed[i] = values.pack(argument.scalar, word) end
  for i = 0, count * argument.components - 1 do
    parts[#parts + 1] = packed[i % #packed + 1]
    if argument.components == 3 and i % 3 == 2 then parts[#parts + 1] = padding end
  end
  return table.concat(parts)
end

-- "INDEX [buffer|image] TYPE[LENGTH] VALUES [tolerance AMOUNT [ulp]] [image_...]" or "INDEX sampler ...".
-- A buffer whose values are NULL is work-group memory.
local function read_argument(text)
  local index, kind, rest = text:match("^(%d+)%s+(%S+)%s+(.*)")
  local argument = { index = tonumber(index) + 1, kind = kind }
  if kind == "sampler" then
    argument.sampler = read_sampler(rest)
    return argument
  end
  if kind ~= "buffer" and kind ~= "image" then argument.kind, rest = "value", kind .. " " .. rest end
  local name, components, length, data = rest:match("^(%l+)(%d*)%[?(%d*)%]?%s+(.*)")
  argument.scalar, argument.components = values.scalars[name], tonumber(components) or 1
  argument.tolerance = { amount = tonumber(data:match("tolerance%s+(%S+)") or 0), in_ulp = data:find("ulp$") }
  argument.image = kind == "image" and read_image(data)
  if data == "NULL" then argument.kind, data = "shared", "0" end
  local count = argument.image and argument.image.width * argument.image.height or tonumber(length) or 1
  local words = words_of(data:gsub("^repeat", ""):gsub("tolerance.*", ""):gsub("image_.*", ""))
  argument.bytes = pack_elements(argument, count, words)
  return argument
end

local function read_case(section)
  local case = { name = rawget(section, "name") or section.kernel_name, kernel = section.kernel_name }
  for field, key in pairs { grid = "global_size", group = "local_size", offset = "global_offset" } do
    case[field] = section[key] and {}
    for i = 1, section[key] and tonumber(section.dimensions or 1) or 0 do
      case[field][i] = tonumber(words_of(section[key])[i])
    end
  end
  case.grid = case.grid or { 1 }
  for field, key in pairs { inputs = "arg_in", outputs = "arg_out" } do
    case[field] = {}
    for i, text in ipairs(section[key]) do case[field][i] = read_argument(text) end
  end
  return case
end

--- The cases that run a kernel and check its output, the OpenCL source, and clang's flags for it.
function format.read(path)
  local text = system.read(path)
  local sections = read_sections(path:find("%.cl$") and (text:match("/%*!(.-)!%*/") or "") or text)
  local config, cases = sections[1] or {}, {}
  for i = 2, #sections do
    local section = sections[i]
    if section.kernel_name and section.arg_out[1] and section.expect_test_fail ~= "true" then
      cases[#cases + 1] = read_case(section)
    end
  end
  local source = config.program_source_file and path:match(".*/") .. config.program_source_file or path
  local standard = config.clc_version_min == "20" and "-cl-std=CL2.0" or "-cl-std=CL1.2"
  return cases, source, { standard, words_of(config.build_options) }
end

return format
