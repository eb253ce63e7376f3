-- Makes up a job for a shader. The values are tame, so that most shaders stay where their results are
-- defined: floats are positive, matrices are near the identity, and integers do as indices and counts.
local wk = require "wavekiln"
local Random = require "tests.random.random"
local descriptors = require "wavekiln.shade_descriptors"
local Bindings = require "wavekiln.shade_bindings"

local seeded = {}

local RUNTIME_ELEMENTS, UNSIZED_DESCRIPTORS, MOST_POINTER_DEPTH = 320, 4, 2

local Maker = {}
Maker.__index = Maker

--- `nudge` moves every float and level a little, to show how much a shader magnifies rounding errors.
--- A maker may be given a `texel_range`, a `most_integer`, and one `uniform_integer` for uniform buffers.
function seeded.maker(seed, nudge)
  return setmetatable({ random = Random.new(seed), noise = Random.new(~seed), nudge = nudge or 0 }, Maker)
end

function Maker:real(least, most)
  local value = least + (most - least) * (self.random:bits() >> 40) / (1 << 24)
  return self.nudge == 0 and value or value * (1 + self.nudge * (self.noise:bits() >> 63 == 0 and -1 or 1))
end

-- For values within the range of normal halves; the fraction is cut.
local function half(value)
  local bits = string.unpack("<I4", string.pack("<f", value))
  return string.pack("<I2", bits >> 31 << 15 | math.max((bits >> 13 & 0x3ffff) - (112 << 10), 0))
end

function Maker:scalar(type, real)
  if type.kind ~= "float" then
    return string.pack("<I" .. type.bits // 8, self.count or self.random:between(1, self.most_integer or 2))
  end
  real = real or self:real(0.2, 1)
  return type.bits == 16 and half(real) or string.pack(type.bits == 32 and "<f" or "<d", real)
end

-- Puts a value of the type into `pieces`, by offset. `member` has the layout of a matrix.
function Maker:fill(pieces, type, offset, member, depth)
  if type.kind == "struct" then
    for _, inner in ipairs(type.members) do
      self:fill(pieces, inner.type, offset + inner.offset, inner, depth)
    end
  elseif type.kind == "array" or type.kind == "vector" then
    for i = 0, (type.count or RUNTIME_ELEMENTS) - 1 do
      self:fill(pieces, type.element, offset + i * (type.stride or type.element.bits // 8), member, depth)
    end
  elseif type.kind == "matrix" then
    local scalar = type.element.element
    local across, down = member.matrix_stride, scalar.bits // 8
    if member.row_major then across, down = down, across end
    for column = 0, type.count - 1 do
      for row = 0, type.element.count - 1 do
        pieces[offset + column * across + row * down] =
          self:scalar(scalar, self:real(0.02, 0.25) + (row == column and 1 or 0))
      end
    end
  elseif type.kind == "pointer" then
    pieces[offset] = depth < MOST_POINTER_DEPTH and wk.buffer(self:block(type.target, depth + 1, true)) or nil
  else
    pieces[offset] = self:scalar(type)
  end
end

--- The bytes of a block, or its pieces if it has pointers and may keep them.
function Maker:block(type, depth, flat)
  local pieces, pointers, list = {}, {}, {}
  self:fill(pieces, type, 0, {}, depth or 0)
  for offset, piece in pairs(pieces) do
    if _G.type(piece) ~= "string" then pointers[offset], pieces[offset] = piece, ("\0"):rep(8) end
  end
  local bytes = Bindings.assembled(pieces, 4)
  bytes = bytes .. ("\0"):rep(-#bytes % 16)
  if flat or not next(pointers) then return bytes end
  for offset = 0, #bytes - 1, 8 do list[#list + 1] = pointers[offset] or bytes:sub(offset + 1, offset + 8) end
  return list
end

--- `size` bytes of texels or vertex inputs. Floats lie in a range; all other kinds take any bits.
function Maker:texels(format, size, least, most)
  local bits, parts = tonumber(format:match("^%a+(%d+)_float")), {}
  local step = bits and bits // 8 or 1
  for i = 1, size // step do
    parts[i] = bits and self:scalar({ kind = "float", bits = bits }, self:real(least, most))
      or string.char(self.random:bits() & (format == "rg11b10_float" and 0x5b or 0xff))
  end
  return table.concat(parts)
end

--- `given` has the fields that are not to be made up. `range` among them is that of the floats.
function Maker:image(binding, given)
  local type, dim = binding.type, binding.type.dim
  local sampled = binding.kind ~= "storage_image" and binding.kind ~= "input_attachment"
  local image = {
    width = dim == "buffer" and 96 or sampled and 8 or 32, depth = dim == "3d" and 4 or 1,
    height = (dim == "1d" or dim == "buffer") and 1 or sampled and 8 or 32,
    layers = (dim == "cube" and 6 or 1) * (type.arrayed and 3 or 1), samples = type.multisampled and 4 or 1,
    levels = sampled and dim ~= "buffer" and not type.multisampled and 3 or 1,
    format = type.format or binding.compared and "d32_float" or "rgba32_" .. type.texel,
  }
  for key, value in pairs(given) do image[key] = value end
  local range, size = image.range or self.texel_range or { 0, 1 },
    descriptors.image_shape(image, dim, "it").size
  local bytes = self:texels(image.format, size, range[1], range[2])
  image.data, image.range = binding.kind:find("^storage") and wk.buffer(bytes) or bytes, nil
  return image
end

function Maker:resource(binding, given)
  if given.data then return given end
  if binding.type.kind == "struct" then
    self.count = binding.kind == "uniform_buffer" and self.uniform_integer or nil
    local block = self:block(binding.type)
    self.count = nil
    return { data = binding.kind == "storage_buffer" and type(block) == "string" and wk.buffer(block)
      or block }
  end
  local resource = binding.kind == "sampler" and {} or self:image(binding, given)
  if binding.kind:find("sampler") then
    local filter = (binding.type.texel or "float") == "float" and "linear" or "nearest"
    resource.sampler = given.sampler or { filter = filter, mip_filter = filter, addressing = "repeat",
      compare = binding.compared and "less" or nil, lod_bias = self.nudge ~= 0 and 64 * self.nudge or nil }
  end
  return resource
end

local stages = {}

function stages.compute() end

-- The inputs lie end to end in one buffer, as Wavekiln's default environment has them.
function stages.vertex(self, case)
  local job, inputs, stride = case.job, { table.unpack(case.shader.inputs) }, 0
  job.vertices, job.instances = job.vertices or 7, job.instances or 2
  table.sort(inputs, function(a, b) return a.location * 4 + a.component < b.location * 4 + b.component end)
  case.vertex_inputs = {}
  for i, input in ipairs(inputs) do
    local channels = ("rgba"):sub(1, input.components * 32 // math.max(input.bits, 32))
    case.vertex_inputs[i] = { location = input.location, buffer = 0, offset = stride,
      format = ("%s%d_%s"):format(channels, math.max(input.bits, 32), input.kind) }
    stride = stride + 4 * input.components
  end
  local parts = {}
  for _ = 1, job.vertices + (job.first_vertex or 0) do
    for _, input in ipairs(inputs) do parts[#parts + 1] = self:components(input) end
  end
  job.vertex_buffers = { [0] = { data = table.concat(parts), stride = stride } }
end

function Maker:components(input)
  local bits, parts = math.max(input.bits, 32), {}
  for i = 1, input.components * 32 // bits do parts[i] = self:scalar { kind = input.kind, bits = bits } end
  return table.concat(parts)
end

function stages.fragment(self, case)
  local job = case.job
  job.width, job.height, job.varyings = job.width or 8, job.height or 8, {}
  job.corners =
    job.corners or { { -1, -1, 0.25, 1 }, { -1.5, 1.5, 1.125, 1.5 }, { 1.25, -0.625, 0.625, 1.25 } }
  for _, input in ipairs(case.shader.inputs) do
    local corners = job.varyings[input.location] or {}
    for i = 1, 3 do
      local old, new = corners[i] or ("\0"):rep(16), self:components(input)
      corners[i] = old:sub(1, 4 * input.component) .. new .. old:sub(4 * input.component + #new + 1)
    end
    job.varyings[input.location] = corners
  end
end

--- A case for the oracle. `job` has the fields that are not to be made up, and `resources` those of the
--- bindings, by the names of their variables or as "SET.BINDING".
function Maker:case(shader, job, resources)
  local case = { shader = shader, job = job }
  job.sets = {}
  for _, binding in ipairs(shader.bindings) do
    local given = resources[binding.name] or resources[binding.set .. "." .. binding.binding] or {}
    local elements = {}
    for i = 1, binding.count or UNSIZED_DESCRIPTORS do
      elements[i] = self:resource(binding, given[i] or given)
    end
    job.sets[binding.set] = job.sets[binding.set] or {}
    job.sets[binding.set][binding.binding] = elements
  end
  job.push_constants = job.push_constants or shader.push and self:block(shader.push)
  stages[shader.stage](self, case)
  return case
end

return seeded
