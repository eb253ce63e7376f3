-- Buffer, image and sampler descriptors, written as a driver would write them.
local check = require "wavekiln.check"
local formats = require "wavekiln.shade_formats"

local descriptors = {}

local function derive(base, changes) return setmetatable(changes, { __index = base }) end

-- What a driver must know of each generation. Positions count bits from the start of a descriptor.
local gfx6 = {
  width = 64, first_level = 108, last_level = 112, first_layer = 160, last_layer = 173, lod_bits = 12,
  pitch = 141, vertex_id = 0, instance_id = 1, instance_components = 1, viewport_apart = true,
}
local gfx9 = derive(gfx6, { last_layer = false, most_level = 188, viewport_apart = false, no_1d = true })
local gfx10 = derive(gfx9, {
  width = 62, first_layer = 144, most_level = 164, pitch = false, image_format = 52, first_8888 = 56,
  small_floats = 36, first_srgb = 128, resource_level = true, range_checks = true, instance_id = 3,
  instance_components = 3, no_1d = false,
})
local gfx11 = derive(gfx10, {
  most_level = 48, first_8888 = 42, small_floats = 30, first_srgb = 64, resource_level = false,
  vertex_id = 5, instance_id = 8, corner_bits = 10,
})
local gfx12 = derive(gfx11, {
  most_level = 44, image_format = 49, first_level = 57, last_level = 111, lod_bits = 13,
  vertex_id = 3, instance_id = 4, instance_components = 1, corner_bits = 9,
})
descriptors.layouts = {
  gfx6 = gfx6, gfx7 = gfx6, gfx8 = derive(gfx6, { records_in_bytes = true }), gfx9 = gfx9, gfx9_4 = gfx9,
  gfx10 = gfx10, gfx10_3 = gfx10, gfx11 = gfx11, gfx11_5 = gfx11, gfx12 = gfx12,
}

local Words = {}
Words.__index = Words

local function new_words(dwords)
  local words = {}
  for i = 1, dwords // 2 do words[i] = 0 end
  return setmetatable(words, Words)
end

-- A position of false is a field that the chip lacks.
function Words:put(position, value)
  if not position then return end
  local index, shift = position // 64 + 1, position % 64
  self[index] = self[index] | value << shift
  if value >> 64 - shift ~= 0 then self[index + 1] = self[index + 1] | value >> 64 - shift end
end

function Words:bytes() return string.pack("<" .. ("i8"):rep(#self), table.unpack(self)) end

local function put_selects(words, format)
  for i, select in ipairs(format.selects) do words:put(93 + 3 * i, select) end
end

local CHECK_INDEX, CHECK_BYTES = 1, 3

--- `view` may have a `stride`, a `format`, the bytes that the `last` record needs, and `swizzled`.
function descriptors.buffer(layout, address, size, view)
  local words, stride = new_words(4), view.stride or 0
  local format = formats.describe(view.format or "rgba32_float", layout)
  local counts_records = stride > 0 and not layout.records_in_bytes
  words:put(0, address)
  words:put(48, stride)
  words:put(64, counts_records and math.max((size - (view.last or stride)) // stride + 1, 0) or size)
  put_selects(words, format)
  words:put(108, format.number or format.kind | format.data << 3)
  words:put(layout.resource_level and 120, 1)
  words:put(layout.range_checks and 124, stride > 0 and CHECK_INDEX or CHECK_BYTES)
  if view.swizzled then -- elements of 16 bytes, in runs of 32 records
    words:put(62, 3)
    words:put(117, 2)
  end
  return words:bytes()
end

local function image_type(layout, binding)
  local plain = binding.multisampled and 14 or binding.dim == "1d" and not layout.no_1d and 8 or 9
  if binding.dim == "3d" then return 10 end
  if binding.dim == "cube" then return binding.kind == "storage_image" and 13 or 11 end
  return binding.arrayed and (binding.multisampled and 15 or plain + 4) or plain
end

--- An image's fields with their defaults, and the `size` of its data. `dim` is the shader's.
function descriptors.image_shape(image, dim, what)
  local function field(name, usual, least, most)
    return check.integer(image[name] or usual, least, most, ("the %s of %s"):format(name, what))
  end
  local shape = {
    width = field("width", nil, 1, 16384), height = field("height", 1, 1, dim == "1d" and 1 or 16384),
    depth = field("depth", 1, 1, dim == "3d" and 2048 or 1), samples = field("samples", 1, 1, 16),
    layers = field("layers", dim == "cube" and 6 or 1, 1, dim == "3d" and 1 or 2048),
    levels = field("levels", 1, 1, 15), format = image.format or "rgba32_float", size = 0,
  }
  shape.first_level = field("first_level", 0, 0, shape.levels - 1)
  shape.first_layer = field("first_layer", 0, 0, shape.layers - 1)
  if shape.samples & shape.samples - 1 ~= 0 then
    check.misuse("the samples of %s must be a power of two", what)
  end
  if dim == "cube" and (shape.width ~= shape.height or shape.layers % 6 ~= 0) then
    check.misuse("%s is a cube, so it must be square, with six layers for each cube", what)
  end
  shape.texel_bytes = formats.describe(shape.format, gfx6).bytes
  for level = 0, shape.levels - 1 do
    local texels = shape.layers * shape.samples
    for _, side in ipairs { shape.width, shape.height, shape.depth } do
      texels = texels * math.max(side >> level, 1)
    end
    shape.size = shape.size + texels * shape.texel_bytes
  end
  return shape
end

function descriptors.image(layout, address, shape, binding)
  local words, format = new_words(8), formats.describe(shape.format, layout)
  local last_level = binding.multisampled and math.floor(math.log(shape.samples, 2)) or shape.levels - 1
  words:put(0, address >> 8)
  words:put(layout.image_format or 52, format.number or format.data | format.kind << 6)
  words:put(layout.width, shape.width - 1)
  words:put(78, shape.height - 1)
  words:put(layout.resource_level and 95, 1)
  put_selects(words, format)
  words:put(layout.first_level, shape.first_level)
  words:put(layout.last_level, last_level)
  words:put(layout.most_level, last_level)
  words:put(124, image_type(layout, binding))
  words:put(layout.pitch, shape.width - 1)
  words:put(layout.first_layer, shape.first_layer)
  words:put(layout.last_layer, shape.layers - 1)
  -- Where the last layer has a field of its own, this one counts whole cubes.
  local group = layout.last_layer and image_type(layout, binding) == 11 and 6 or 1
  words:put(128, shape.depth * shape.layers // group - 1)
  return words:bytes()
end

local filters = { nearest = 0, linear = 1 }
local wraps = { ["repeat"] = 0, mirrored_repeat = 1, clamp_to_edge = 2, mirror_clamp_to_edge = 3, clamp = 6 }
local borders = { transparent = 0, black = 1, white = 2 }
local comparisons = {
  never = 0, less = 1, equal = 2, less_or_equal = 3, greater = 4, not_equal = 5, greater_or_equal =
    6, always = 7,
}
local sampler_fields = {
  "filter", "min_filter", "mip_filter", "addressing", "border", "compare", "normalized", "min_lod", "max_lod",
  "lod_bias",
}

local function fixed_point(value, least, most, what)
  return math.floor(math.max(least, math.min(check.type(value, "number", what), most)) * 256)
end

function descriptors.sampler(layout, sampler)
  check.fields(sampler, sampler_fields, "a sampler")
  local words = new_words(4)
  local magnifies = check.choice(sampler.filter or "nearest", filters, "filter")
  local shrinks = check.choice(sampler.min_filter or sampler.filter or "nearest", filters, "filter")
  for axis = 0, 2 do
    local name = type(sampler.addressing) == "table" and sampler.addressing[axis + 1] or sampler.addressing
    words:put(3 * axis, check.choice(name or "clamp_to_edge", wraps, "addressing"))
  end
  words:put(12, check.choice(sampler.compare or "never", comparisons, "comparison"))
  words:put(sampler.normalized == false and 15, 1)
  -- Vulkan picks the nearest texel by rounding down, which the hardware does only when told to truncate.
  words:put(magnifies + shrinks == 0 and 27, 1)
  words:put(32, fixed_point(sampler.min_lod or 0, 0, 15, "min_lod"))
  words:put(32 + layout.lod_bits, fixed_point(sampler.max_lod or 15, 0, 15, "max_lod"))
  words:put(64, fixed_point(sampler.lod_bias or 0, -16, 16, "lod_bias") & 0x3fff)
  words:put(84, magnifies | shrinks << 2)
  words:put(90, 1 + check.choice(sampler.mip_filter or "nearest", filters, "filter"))
  words:put(126, check.choice(sampler.border or "transparent", borders, "border"))
  return words:bytes()
end

return descriptors
