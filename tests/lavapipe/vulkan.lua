-- Turns a job of `program:shade` into one of the oracle program, with Vulkan's numbers.
require "wavekiln" -- which brings its inner modules
local descriptors = require "wavekiln.shade_descriptors"

local vulkan = {}

local function numbered(first, names)
  local numbers = {}
  for name in names:gmatch("%S+") do numbers[name], first = first, first + 1 end
  return numbers
end

local formats = { rg11b10_float = 122, d32_float = 126 }
for kinds, firsts in pairs {
  ["unorm snorm uscaled sscaled uint sint srgb"] = { r8 = 9, rg8 = 16, rgb8 = 23, rgba8 = 37, bgra8 = 44 },
  ["unorm snorm uscaled sscaled uint sint"] = { rgb10a2 = 64 },
  ["unorm snorm uscaled sscaled uint sint float"] = { r16 = 70, rg16 = 77, rgb16 = 84, rgba16 = 91 },
  ["uint sint float"] = { r32 = 98, rg32 = 101, rgb32 = 104, rgba32 = 107, r64 = 110, rg64 = 113 },
} do
  for prefix, first in pairs(firsts) do
    for kind, number in pairs(numbered(first, kinds)) do formats[prefix .. "_" .. kind] = number end
  end
end

local descriptor_types = numbered(0, [[sampler combined_image_sampler sampled_image storage_image
  uniform_texel_buffer storage_texel_buffer uniform_buffer storage_buffer - - input_attachment]])
local filters = numbered(0, "nearest linear")
local wraps = numbered(0, "repeat mirrored_repeat clamp_to_edge clamp mirror_clamp_to_edge")
local comparisons = numbered(0, "never less equal less_or_equal greater not_equal greater_or_equal always")
local borders = { transparent = 0, black = 2, white = 4 }
local stage_bits = { vertex = 1, geometry = 8, fragment = 16, compute = 32 }
local SAMPLED, STORAGE, COLOUR_TARGET, DEPTH_TARGET, INPUT_ATTACHMENT = 4, 8, 16, 32, 128

vulkan.LOCATIONS = 16 -- that the helper shaders pass on
vulkan.CAPTURE_SET, vulkan.CAPTURE_BYTES = 7, 16 * (vulkan.LOCATIONS + 4)
vulkan.UNTOUCHED_DEPTH = string.pack("<f", 2)

local Job = {}
Job.__index = Job

-- A resource with a `key` is returned under it.
function Job:add(resource, key)
  local resources = self.fields.resources
  resources[#resources + 1], resource.returned = resource, key ~= nil
  if key then self.returned[#self.returned + 1] = { key = key, size = #resource.bytes } end
  return #resources
end

function Job:contents(data, into)
  into.pointers, into.bytes = {}, ""
  for _, piece in ipairs(type(data) == "table" and data
    or { type(data) == "string" and data or data:bytes() }) do
    if type(piece) ~= "string" then
      table.insert(into.pointers, { offset = #into.bytes, target = self:buffer(piece) })
    end
    into.bytes = into.bytes .. (type(piece) == "string" and piece or ("\0"):rep(8))
  end
  return into
end

function Job:memory(data, resource)
  if type(data) ~= "userdata" then return self:add(self:contents(data, resource)) end
  self.known[data] = self.known[data] or self:add(self:contents(data, resource), data)
  return self.known[data]
end

function Job:buffer(data, format) return self:memory(data, { kind = "buffer", format = formats[format] }) end

local function image(given, type, usage)
  local dim = type.dim == "subpass" and "2d" or type.dim
  local resource = descriptors.image_shape(given, dim, "an image")
  resource.kind, resource.format, resource.usage = "image", formats[resource.format], usage
  resource.type = ({ ["1d"] = 0, ["3d"] = 2 })[dim] or 1
  resource.view = (type.arrayed and { ["1d"] = 4, ["2d"] = 5, cube = 6 } or numbered(0, "1d 2d 3d cube"))[dim]
  return resource
end

local function sampler(given)
  local function wrap(axis)
    return wraps[type(given.addressing) == "table" and given.addressing[axis] or given.addressing
      or "clamp_to_edge"]
  end
  return {
    kind = "sampler", mag_filter = filters[given.filter], min_filter =
      filters[given.min_filter or given.filter],
    mip_filter = filters[given.mip_filter], u = wrap(1), v = wrap(2), w = wrap(3), border =
      borders[given.border],
    compares = given.compare ~= nil, compare = comparisons[given.compare], lod_bias = given.lod_bias,
    unnormalized = given.normalized == false, min_lod = given.min_lod,
    max_lod = given.max_lod or given.normalized ~= false and 15 or 0,
  }
end

function Job:element(binding, given)
  local kind, element = binding.kind, {}
  if type(given) ~= "table" then given = { data = given } end
  if kind:find("buffer") then
    element.data = self:buffer(given.data, kind:find("texel") and (given.format or "rgba32_float"))
  elseif kind ~= "sampler" then
    local usage = kind == "storage_image" and STORAGE or kind == "input_attachment" and INPUT_ATTACHMENT
      or SAMPLED
    element.data = self:memory(given.data, image(given, binding.type, usage))
  end
  element.sampler = kind:find("sampler") and self:add(sampler(given.sampler or {}))
  return element
end

function Job:bind(binding, stage, given)
  local sets, elements = self.fields.sets, {}
  for i, resource in ipairs(type(given) == "table" and given[1] and given or { given }) do
    elements[i] = self:element(binding, resource)
  end
  for i = #sets + 1, binding.set + 1 do sets[i] = { bindings = {} } end
  table.insert(sets[binding.set + 1].bindings,
    { binding = binding.binding, type = descriptor_types[binding.kind],
    count = binding.count or #elements, stages = stage_bits[stage], elements = elements })
end

function Job:stage(stage, code, entry)
  table.insert(self.fields.stages, { stage = stage_bits[stage], code = code, entry = entry or "main" })
end

-- Floats have 32 bits, as have integers and booleans.
function Job:specialise(constants)
  local fields = self.fields
  fields.constants, fields.constant_bytes = {}, ""
  for id, value in pairs(constants) do
    table.insert(fields.constants, { id = id, offset = #fields.constant_bytes, size = 4 })
    if type(value) == "boolean" then value = value and 1 or 0 end
    fields.constant_bytes =
      fields.constant_bytes .. string.pack(math.type(value) == "float" and "<f" or "<i4", value)
  end
end

local stages = {}

function stages.compute(self, _, job)
  local groups = job.groups or {}
  self.fields.x, self.fields.y, self.fields.z = groups[1] or 1, groups[2] or 1, groups[3] or 1
end

-- A geometry shader copies each vertex into a buffer.
function stages.vertex(self, case, job, helpers)
  local fields = self.fields
  fields.vertices, fields.instances = job.vertices, job.instances or 1
  fields.viewport_width, fields.viewport_height = 1, 1
  fields.first_vertex, fields.first_instance = job.first_vertex, job.first_instance
  for i, input in ipairs(case.vertex_inputs) do
    local given = job.vertex_buffers[input.buffer]
    fields.attributes[i] = { location = input.location, offset = input.offset,
      per_instance = input.per_instance,
      format = formats[given.format or input.format], stride = given.stride, data = self:buffer(given.data) }
  end
  self:stage("geometry", helpers.capture)
  local captured = ("\0"):rep(16 + fields.vertices * fields.instances * vulkan.CAPTURE_BYTES)
  self:bind({ set = vulkan.CAPTURE_SET, binding = 0, kind = "storage_buffer" }, "geometry", captured)
  fields.resources[#fields.resources].returned = true
  table.insert(self.returned, { key = "vertices", size = #captured })
end

-- The viewport is this many times the target, or clipping would cut the triangle in two, and quads with it.
local ROOM = 4

-- A vertex shader passes on the corners, whose varyings must be strings of 16 bytes.
function stages.fragment(self, case, job, helpers)
  local fields, corners = self.fields, ""
  fields.vertices, fields.instances, fields.width, fields.height = 3, 1, job.width, job.height
  fields.viewport_width, fields.viewport_height = ROOM * job.width, ROOM * job.height
  for i, position in ipairs(job.corners) do
    local x, y, z, w = table.unpack(position)
    corners = corners .. string.pack("<ffff", (x + w) / ROOM - w, (y + w) / ROOM - w, z, w)
    for location = 0, vulkan.LOCATIONS - 1 do
      corners = corners .. (job.varyings[location] and job.varyings[location][i] or ("\0"):rep(16))
    end
  end
  self:stage("vertex", helpers.corners)
  self:bind({ set = vulkan.CAPTURE_SET, binding = 0, kind = "storage_buffer" }, "vertex", corners)
  local function target(key, format, usage, texel)
    local resource = image({ width = job.width, height = job.height, format = format }, { dim = "2d" }, usage)
    resource.bytes = texel:rep(job.width * job.height)
    return self:add(resource, key)
  end
  for _, output in ipairs(case.shader.outputs) do
    for i = #fields.targets + 1, output.location + 1 do fields.targets[i] = {} end
    local slot = fields.targets[output.location + 1]
    slot.data = slot.data or target(output.location, "rgba32_" .. output.kind, COLOUR_TARGET, ("\0"):rep(16))
  end
  fields.depth = target("frag_depth", "d32_float", DEPTH_TARGET, vulkan.UNTOUCHED_DEPTH)
end

--- Gives `fields` for the program, and `returned`: the key and the size of each result, in order.
function vulkan.job(case, helpers)
  local shader, job = case.shader, case.job
  local self = setmetatable({ known = {}, returned = {},
    fields = { resources = {}, sets = {}, stages = {}, attributes = {}, targets = {} } }, Job)
  self:stage(shader.stage, shader.code, shader.entry)
  self:specialise(case.constants or {})
  self:contents(job.push_constants or "", self.fields)
  for _, binding in ipairs(shader.bindings) do
    self:bind(binding, shader.stage, job.sets[binding.set][binding.binding])
  end
  stages[shader.stage](self, case, job, helpers)
  return self
end

return vulkan
