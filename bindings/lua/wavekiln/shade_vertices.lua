-- What the hardware does around a vertex shader: it numbers the vertices, and collects their outputs.
local check = require "wavekiln.check"
local core = require "wavekiln.core"
local descriptors = require "wavekiln.shade_descriptors"

local vertices = {}

local MOST_VERTICES = 1 << 15 -- as many as the attribute ring's offsets reach
local GROUP_VERTICES, RING_RUN, RING_UNIT = 128, 32, 512
local PASS_THROUGH = 1 << 13 | 1 << 25 | 1 << 26 -- of VGT_SHADER_STAGES_EN, with no allocation message

-- A string for each of `count` items, numbered from 0, joined.
local function each(count, make)
  local parts = {}
  for i = 1, count do parts[i] = make(i - 1) end
  return table.concat(parts)
end

local function dwords(count, make) return each(count, function(i) return string.pack("<I4", make(i)) end) end

local function buffer_of(run, number)
  local given, what = (run.job.vertex_buffers or {})[number], "vertex buffer " .. number
  if not given then check.misuse("the shader uses %s, and the job has nothing there", what) end
  if type(given) ~= "table" then given = { data = given } end
  check.fields(given, { "data", "stride", "format" }, what)
  local stride = check.integer(given.stride or run.shader.vertex_stride, 0, 0x3fff, "the stride of " .. what)
  return given, stride, what
end

local function vertex_buffer_table(run)
  local pieces = {}
  for _, input in ipairs(run.shader.inputs) do
    local given, stride, what = buffer_of(run, input.buffer or 0)
    local address, size = run.bindings:place(given.data, what)
    pieces[16 * (input.buffer or 0)] =
      descriptors.buffer(run.layout, address, size, { stride = stride, format = given.format })
  end
  return run.bindings:place_table(run.bindings.assembled(pieces, 16), "the table of vertex buffers")
end

-- Stands in for the fetch code of an engine that leaves inputs in registers. It converts nothing.
local function fetched_component(run, vgpr)
  for _, input in ipairs(run.shader.inputs) do
    if input.location == vgpr.location then
      local given, stride, what = buffer_of(run, input.buffer or 0)
      local bytes = run.bindings:memory_of(given.data, what)
      if type(bytes) ~= "string" then bytes = bytes:bytes() end
      return each(run.count, function(i)
        local index = input.per_instance and run.values.base_instance + i // run.vertices
          or run.values.base_vertex + i % run.vertices
        local start = index * stride + (input.offset or 0) + 4 * vgpr.component
        return (bytes:sub(start + 1, start + 4) .. "\0\0\0\0"):sub(1, 4)
      end)
    end
  end
end

local function number_vertices(run, components)
  local layout, vgprs = run.layout, run.vgprs
  vgprs[layout.vertex_id] = dwords(run.count, function(i) return i % run.vertices end)
  if components >= layout.instance_components then
    vgprs[layout.instance_id] = dwords(run.count, function(i) return i // run.vertices end)
  end
  for _, vgpr in ipairs(run.shader.vgprs) do
    if vgpr.name == "input" then vgprs[vgpr.register] = fetched_component(run, vgpr) end
  end
end

local function slot_count(shader)
  local count = 0
  for _, varying in ipairs(shader.varyings or {}) do count = math.max(count, varying.slot + 1) end
  return count
end

-- Returns a function that gives the four bytes of a vertex's slot and channel, once the shader has run.
local function prepare_parameter_exports(run)
  number_vertices(run, run.rsrc1 >> 24 & 3)
  run.inputs.scratch_offset_sgpr = run.rsrc2 & 1 == 1 and run.user_sgprs or nil
  for slot = 0, slot_count(run.shader) - 1 do
    run.inputs["parameter" .. slot] = core.buffer(16 * run.count)
  end
  return function(slot)
    local bytes = run.inputs["parameter" .. slot]:bytes()
    return function(vertex, channel) return bytes:sub(16 * vertex + 4 * channel + 1,
      16 * vertex + 4 * channel + 4) end
  end
end

-- A group's vertices make a list of triangles, which its first threads export.
local function prepare_primitives(run)
  local wave, bits = run.shader.wave, run.layout.corner_bits
  local function group_size(thread)
    return math.min(run.count - thread // GROUP_VERTICES * GROUP_VERTICES, GROUP_VERTICES)
  end
  local function triangle(thread)
    local first = thread % GROUP_VERTICES * 3
    return first + 2 < group_size(thread) and first | first + 1 << bits | first + 2 << 2 * bits or 0
  end
  local function per_wave(make)
    return dwords((run.count + wave - 1) // wave, function(i) return make(i * wave, group_size(i * wave)) end)
  end
  run.inputs.wave_s2 = per_wave(function(_, size) return size << 12 | size // 3 << 22 end)
  run.inputs.wave_s3 = per_wave(function(thread, size)
    local before = thread % GROUP_VERTICES
    local function share(total) return math.max(math.min(total - before, wave), 0) end
    return share(size) | share(size // 3) << 8 | before // wave << 24 | (size + wave - 1) // wave << 28
  end)
  run.inputs.wave_s5 = per_wave(function(thread)
    return thread // GROUP_VERTICES * GROUP_VERTICES * 16 * slot_count(run.shader) // RING_UNIT
  end)
  run.vgprs[0], run.inputs.primitive0 = dwords(run.count, triangle), core.buffer(16 * run.count)
  run.triangles = each(run.count, function(thread) return string.pack("<I4I12", triangle(thread), 0) end)
end

-- The same for an NGG shader, whose parameters go through memory.
local function prepare_attribute_ring(run)
  number_vertices(run, run.rsrc2 >> 16 & 3)
  prepare_primitives(run)
  local stride = 16 * slot_count(run.shader)
  local ring = core.buffer((run.count + RING_RUN - 1) // RING_RUN * RING_RUN * stride)
  local address, size = run.bindings:place(ring, "the attribute ring")
  run.values.attribute_ring = run.bindings:place_table(
    descriptors.buffer(run.layout, address, size, { stride = stride, swizzled = true }),
      "the ring's descriptor")
  return function(slot)
    local bytes = ring:bytes()
    return function(vertex, channel)
      local start =
        vertex // RING_RUN * RING_RUN * stride + 16 * (slot * RING_RUN + vertex % RING_RUN) + 4 * channel
      return bytes:sub(start + 1, start + 4)
    end
  end
end

function vertices.prepare(run)
  local job = run.job
  run.vertices = check.integer(job.vertices, 1, MOST_VERTICES, "vertices")
  run.count = run.vertices * check.integer(job.instances or 1, 1, MOST_VERTICES // run.vertices, "instances")
  run.launch.grid = { run.count }
  run.values.base_vertex = check.integer(job.first_vertex or 0, 0, 0x7fffffff, "first_vertex")
  run.values.base_instance = check.integer(job.first_instance or 0, 0, 0x7fffffff, "first_instance")
  run.values.vertex_buffers = vertex_buffer_table(run)
  for i = 0, 3 do run.inputs["position" .. i] = core.buffer(16 * run.count) end
  run.open_slot =
    (run.shader.hardware_stage == "gs" and prepare_attribute_ring or prepare_parameter_exports)(run)
end

local function collect_varyings(run, outputs)
  local readers = {}
  for _, varying in ipairs(run.shader.varyings or {}) do
    local read = run.open_slot(varying.slot)
    readers[varying.location] = readers[varying.location] or {}
    readers[varying.location][varying.component] = function(vertex) return read(vertex, varying.channel) end
  end
  for location, components in pairs(readers) do
    outputs[location] = each(4 * run.count, function(i)
      return components[i % 4] and components[i % 4](i // 4) or "\0\0\0\0"
    end)
  end
end

local function collect_positions(run, outputs)
  local written, exports = {}, {}
  for _, name in ipairs(run.shader.builtins or {}) do written[name] = true end
  for i = 0, 3 do exports[i + 1] = run.inputs["position" .. i]:bytes() end
  outputs.position = table.remove(exports, 1)
  if written.point_size or written.layer or written.viewport_index then
    local vector = table.remove(exports, 1)
    local function field(offset, format)
      return dwords(run.count, function(i) return (string.unpack(format, vector, 16 * i + offset + 1)) end)
    end
    outputs.point_size = written.point_size and field(0, "<I4")
    outputs.layer = written.layer and field(8, "<I2")
    outputs.viewport_index = written.viewport_index and field(run.layout.viewport_apart and 12 or 10, "<I2")
  end
  outputs.distances = (written.clip_distance or written.cull_distance) and each(2 * run.count, function(i)
    return exports[i % 2 + 1]:sub(16 * (i // 2) + 1, 16 * (i // 2) + 16)
  end)
end

function vertices.collect(run, result)
  if run.triangles then
    if run.register("VGT_SHADER_STAGES_EN") & PASS_THROUGH ~= PASS_THROUGH then
      return nil, "VGT_SHADER_STAGES_EN does not select pass-through without an allocation message"
    elseif run.inputs.primitive0:bytes() ~= run.triangles then
      return nil, "the shader does not export the primitives that it was given"
    end
  end
  collect_varyings(run, result.outputs)
  collect_positions(run, result.outputs)
  return result
end

return vertices
