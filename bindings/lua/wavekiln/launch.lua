-- Kernel arguments and launches.
local check = require "wavekiln.check"
local core = require "wavekiln.core"

local launch = {}

local UINT32_MAX = 0xffffffff

---Global memory. `#buffer` is its size in bytes.
---@class wavekiln.Buffer
local Buffer = core.Buffer

---The contents as they are now.
---@return string
function Buffer:bytes()
  return core.buffer_bytes(self)
end

---Makes global memory that kernels read and write.
---@param contents string|integer the bytes, or a size to fill with zeros
---@return wavekiln.Buffer
function launch.buffer(contents)
  if type(contents) ~= "string" then check.integer(contents, 0, math.maxinteger, "a buffer's size") end
  return core.buffer(contents)
end

---@class wavekiln.Shared
local Shared = { __name = "wavekiln.Shared" }

---Asks for work-group memory, for a parameter that points into it.
---@param size integer in bytes
---@return wavekiln.Shared
function launch.shared(size)
  size = check.integer(size, 0, UINT32_MAX, "the size of shared memory")
  return setmetatable({ kind = "shared", size = size }, Shared)
end

---@class wavekiln.Image
---@field width integer
---@field height integer
local Image = { __name = "wavekiln.Image" }
Image.__index = Image

---The pixels as they are now, row after row.
---@return string
function Image:bytes()
  return self.pixels:bytes()
end

local function optional(value, wanted, what)
  if value == nil then return nil end
  return check.type(value, wanted, what)
end

---@class wavekiln.ImageDescription
---@field width integer
---@field height integer
---@field channels? "r"|"rg"|"rgba"|"bgra" by default "rgba"
---@field type? string such as "unorm8", "sint16" or "float32" (the default)
---@field bytes? string the pixels, row after row; by default zeros

---Makes a 2D image.
---@param description wavekiln.ImageDescription
---@return wavekiln.Image
function launch.image(description)
  check.fields(description, { "width", "height", "channels", "type", "bytes" }, "an image")
  local image = {
    kind = "image",
    width = check.integer(description.width, 1, UINT32_MAX, "an image's width"),
    height = check.integer(description.height, 1, UINT32_MAX, "an image's height"),
    channels = optional(description.channels, "string", "channels"),
    type = optional(description.type, "string", "type"),
  }
  local size = assert(check.result(core.image_size(image)))
  image.pixels = core.buffer(optional(description.bytes, "string", "bytes") or size)
  if #image.pixels ~= size then check.misuse("the image needs %d bytes, and has %d", size, #image.pixels) end
  return setmetatable(image, Image)
end

---@class wavekiln.Sampler
local Sampler = { __name = "wavekiln.Sampler" }

---@class wavekiln.SamplerDescription
---@field normalized? boolean whether coordinates run from 0 to 1
---@field filter? "nearest"|"linear"
---@field addressing? "clamp_to_edge"|"clamp"|"repeat"|"mirrored_repeat"

---Makes a sampler.
---@param description? wavekiln.SamplerDescription
---@return wavekiln.Sampler
function launch.sampler(description)
  description = description or {}
  check.fields(description, { "normalized", "filter", "addressing" }, "a sampler")
  return setmetatable({
    kind = "sampler",
    normalized = optional(description.normalized, "boolean", "normalized"),
    filter = optional(description.filter, "string", "filter"),
    addressing = optional(description.addressing, "string", "addressing"),
  }, Sampler)
end

---A number is converted to the parameter's type. A string is the exact bytes of a by-value argument.
---@alias wavekiln.Argument wavekiln.Buffer|wavekiln.Shared|wavekiln.Image|wavekiln.Sampler|number|string

local argument_types = {
  ["wavekiln.Buffer"] = true, ["wavekiln.Shared"] = true, ["wavekiln.Image"] = true,
  ["wavekiln.Sampler"] = true, number = true, string = true,
}

local function argument(value, what)
  if not argument_types[check.type_of(value)] then
    check.misuse("%s must be a buffer, shared memory, an image, a sampler, a number or a string, not %s",
      what, check.type_of(value))
  end
  return value
end

local function arguments(list)
  local checked, count = {}, 0
  for _ in pairs(check.type(list, "table", "args")) do count = count + 1 end
  for i = 1, count do checked[i] = argument(list[i], "argument " .. i) end
  return checked
end

-- An absent list is empty; any other has one integer for each dimension of the grid.
local function extents(list, dimensions, min, max, what)
  local checked = {}
  if list == nil then return checked end
  if #check.type(list, "table", what) ~= dimensions then
    check.misuse("%s has %d dimensions, and grid has %d", what, #list, dimensions)
  end
  for i = 1, dimensions do checked[i] = check.integer(list[i], min, max, ("%s[%d]"):format(what, i)) end
  return checked
end

---@class wavekiln.Launch
---@field grid integer[] work-items in each of one to three dimensions
---@field group? integer[] work-items of a work-group
---@field offset? integer[] the global offset
---@field args? wavekiln.Argument[]
---@field inputs? table<string, wavekiln.Argument> values for what the kernel's environment adds
---@field max_steps? integer instructions that one work-group may run
---@field stack_bytes? integer per work-item, for a kernel whose stack size is not static
---@field wave? 32|64 what lane operations see in the interpreter

local launch_fields = { "grid", "group", "offset", "args", "inputs", "max_steps", "stack_bytes", "wave" }

--- Checks a launch, and gives it the form that the core reads.
function launch.prepare(given)
  check.fields(given, launch_fields, "a launch")
  local dimensions = #check.type(given.grid, "table", "grid")
  if dimensions < 1 or dimensions > 3 then
    check.misuse("a grid has 1 to 3 dimensions, not %d", dimensions)
  end
  local inputs = optional(given.inputs, "table", "inputs") or {}
  local names, values = check.sorted_keys(inputs, "inputs"), {}
  for i, name in ipairs(names) do values[i] = argument(inputs[name], "the input " .. name) end
  return {
    dimensions = dimensions,
    grid = extents(given.grid, dimensions, 1, UINT32_MAX, "grid"),
    group = extents(given.group, dimensions, 1, UINT32_MAX, "group"),
    offset = extents(given.offset, dimensions, 0, math.maxinteger, "offset"),
    args = arguments(given.args or {}),
    input_names = names,
    input_values = values,
    max_steps = given.max_steps and check.integer(given.max_steps, 1, math.maxinteger, "max_steps"),
    stack_bytes = given.stack_bytes and check.integer(given.stack_bytes, 1, UINT32_MAX, "stack_bytes"),
    wave = given.wave and check.integer(given.wave, 32, 64, "wave"),
  }
end

--- The bytes of an argument that a kernel can change, or nil for any other.
function launch.contents(value)
  local kind = check.type_of(value)
  return (kind == "wavekiln.Buffer" or kind == "wavekiln.Image") and value:bytes() or nil
end

local function shallow_copy(fields)
  local copy = {}
  for key, value in pairs(fields) do copy[key] = value end
  return setmetatable(copy, getmetatable(fields))
end

--- The launch with buffers and images of its own. Arguments that were one buffer still are.
function launch.copy(given)
  launch.prepare(given)
  local copy, copies = shallow_copy(given), {}
  local function own(value)
    local bytes = launch.contents(value)
    if bytes and not copies[value] then
      copies[value] = type(value) == "table" and shallow_copy(value) or core.buffer(bytes)
      if type(value) == "table" then copies[value].pixels = core.buffer(bytes) end
    end
    return bytes and copies[value] or value
  end
  for _, field in ipairs { "args", "inputs" } do
    copy[field] = {}
    for key, value in pairs(given[field] or {}) do copy[field][key] = own(value) end
  end
  return copy
end

return launch
