-- What the hardware does around a fragment shader: it turns one triangle into quads of pixels, with the
-- weights of its corners, and writes what the surviving pixels export.
local check = require "wavekiln.check"
local core = require "wavekiln.core"

local pixels = {}

local WHOLE_TARGET = { { -1, -1, 0, 1 }, { -1, 3, 0, 1 }, { 3, -1, 0, 1 } }
local MOST_SIDE, SUBPIXEL_STEPS, DEPTH_TARGET, FIRST_BUILT_IN = 4096, 256, 8, 32
local FRONT_FACE_ALL_BITS = 1 << 24 -- of SPI_BARYC_CNTL
local PRIMITIVE_MASK = 0x1200 -- one primitive, whose attributes are not at the start of the LDS

-- Corners snap to the rasteriser's grid, so that the edge functions below are exact.
local function screen_corners(run)
  local given, corners = check.type(run.job.corners or WHOLE_TARGET, "table", "corners"), {}
  for i = 1, 3 do
    local clip = check.type(given[i], "table", "corner " .. i)
    for axis = 1, 4 do check.type(clip[axis], "number", ("coordinate %d of corner %d"):format(axis, i)) end
    if clip[4] <= 0 then check.misuse("nothing is clipped, so the w of corner %d must be positive", i) end
    local function snapped(axis, side)
      return math.floor((clip[axis] / clip[4] + 1) / 2 * side * SUBPIXEL_STEPS + 0.5) / SUBPIXEL_STEPS
    end
    corners[i] = { x = snapped(1, run.width), y = snapped(2, run.height), z = clip[3] / clip[4], w = clip[4] }
  end
  return corners
end

-- The weight of corner `own` at a point, and whether a point where that is zero belongs to the triangle.
local function edge(own, from, to)
  local dx, dy = to.y - from.y, from.x - to.x
  local area = dx * (own.x - from.x) + dy * (own.y - from.y)
  local top_or_left = dx * area > 0 or dx == 0 and dy * area > 0
  return function(x, y) return (dx * (x - from.x) + dy * (y - from.y)) / area end, top_or_left, area
end

-- Lists, in run.lanes, the pixels of every quad that the triangle touches.
local function rasterise(run)
  local a, b, c = table.unpack(screen_corners(run))
  local weigh_a, owns_a, area = edge(a, b, c)
  local weigh_b, owns_b = edge(b, c, a)
  local weigh_c, owns_c = edge(c, a, b)
  local function pixel(x, y)
    local k, i, j = weigh_a(x + 0.5, y + 0.5), weigh_b(x + 0.5, y + 0.5), weigh_c(x + 0.5, y + 0.5)
    local covered = x < run.width and y < run.height and (k > 0 or k == 0 and owns_a)
      and (i > 0 or i == 0 and owns_b) and (j > 0 or j == 0 and owns_c)
    local w = 1 / (k / a.w + i / b.w + j / c.w)
    return { x = x, y = y, z = k * a.z + i * b.z + j * c.z, w = w, covered = covered, i = i, j = j,
      perspective_i = i / b.w * w, perspective_j = j / c.w * w }
  end
  run.lanes, run.front = {}, area > 0
  for y = 0, area ~= 0 and run.height - 1 or -1, 2 do
    for x = 0, run.width - 1, 2 do
      local quad = { pixel(x, y), pixel(x + 1, y), pixel(x, y + 1), pixel(x + 1, y + 1) }
      if quad[1].covered or quad[2].covered or quad[3].covered or quad[4].covered then
        table.move(quad, 1, 4, #run.lanes + 1, run.lanes)
      end
    end
  end
end

local function float(make) return function(lane) return string.pack("<f", make(lane)) end end
local function dword(make) return function(lane) return string.pack("<I4", make(lane)) end end
local function field(name) return float(function(lane) return lane[name] end) end

-- The registers of each bit of SPI_PS_INPUT_ADDR, from the lowest. With one sample, it is at the centre.
local function hardware_inputs(run)
  local perspective, linear = { field "perspective_i", field "perspective_j" }, { field "i", field "j" }
  local front = run.register("SPI_BARYC_CNTL") & FRONT_FACE_ALL_BITS ~= 0
    and dword(function() return run.front and 1 or 0 end)
      or float(function() return run.front and 1 or -1 end)
  return {
    perspective, perspective, perspective,
    { float(function(lane) return lane.perspective_i / lane.w end),
      float(function(lane) return lane.perspective_j / lane.w end),
      float(function(lane) return 1 / lane.w end) },
    linear, linear, linear, { float(function() return 0 end) },
    { float(function(lane) return lane.x + 0.5 end) }, { float(function(lane) return lane.y + 0.5 end) },
    { field "z" }, { field "w" }, { front },
    { dword(function() return 2 end) }, -- a triangle, and sample 0 of layer 0
    { dword(function(lane) return lane.covered and 1 or 0 end) },
    { dword(function(lane) return lane.y << 16 | lane.x end) },
  }
end

local function each_lane(run, make)
  local parts = {}
  for i, lane in ipairs(run.lanes) do parts[i] = make(lane) end
  return table.concat(parts)
end

local function fill_vgprs(run)
  local addressed, enabled, vgpr = run.register("SPI_PS_INPUT_ADDR"), run.register("SPI_PS_INPUT_ENA"), 0
  for bit, makers in ipairs(hardware_inputs(run)) do
    for _, make in ipairs(addressed >> bit - 1 & 1 == 1 and makers or {}) do
      run.vgprs[vgpr] = enabled >> bit - 1 & 1 == 1 and each_lane(run, make) or nil
      vgpr = vgpr + 1
    end
  end
end

local function type_at(shader, varying)
  for _, input in ipairs(shader.inputs) do
    local first = input.component or 0
    if input.location == varying.location and varying.component >= first
      and varying.component < first + input.components then
      return input.type
    end
  end
  return varying.flat and "uint" or "float"
end

-- The four bytes of a component at a corner.
local function corner_value(run, varying, corner)
  local given, what = (run.job.varyings or {})[varying.location],
    "the varying at location " .. varying.location
  if not given and varying.location >= FIRST_BUILT_IN then return "\0\0\0\0" end
  if not given then check.misuse("the shader reads %s, and the job has none", what) end
  local values = check.type(given, "table", what)[corner]
  if type(values) == "string" then
    return (values:sub(4 * varying.component + 1) .. "\0\0\0\0"):sub(1, 4)
  end
  local value = check.type(values, "table", ("corner %d of %s"):format(corner, what))[varying.component + 1]
    or 0
  if type_at(run.shader, varying) == "float" then
    return string.pack("<f", check.type(value, "number", what))
  end
  return string.pack("<I4", check.integer(value, -0x80000000, 0xffffffff, what) & 0xffffffff)
end

-- An attribute is the first corner's value and the differences to the others. Flat shading is by slot.
local function fill_attributes(run)
  local slots, flat = {}, {}
  for _, varying in ipairs(run.shader.varyings or {}) do
    flat[varying.slot] = flat[varying.slot] or varying.flat
  end
  for _, varying in ipairs(run.shader.varyings or {}) do
    local terms, origin = slots[varying.slot] or {}, corner_value(run, varying, 1)
    slots[varying.slot], terms[4 * varying.channel] = terms, origin
    for corner = 2, flat[varying.slot] and 1 or 3 do
      local difference = string.unpack("<f", corner_value(run, varying, corner)) - string.unpack("<f", origin)
      terms[16 * (corner - 1) + 4 * varying.channel] = string.pack("<f", difference)
    end
  end
  for slot, terms in pairs(slots) do run.inputs["attribute" .. slot] = run.bindings.assembled(terms, 48) end
end

function pixels.prepare(run)
  run.width = check.integer(run.job.width, 1, MOST_SIDE, "width")
  run.height = check.integer(run.job.height, 1, MOST_SIDE, "height")
  rasterise(run)
  fill_vgprs(run)
  fill_attributes(run)
  local inputs, count = run.inputs, #run.lanes
  run.launch.grid = { count }
  run.values.sample_positions = run.bindings:place_table(string.pack("<ff", 0.5, 0.5), "the sample positions")
  inputs.coverage = each_lane(run, function(lane) return lane.covered and "\1" or "\0" end)
  inputs.survivors = core.buffer(count)
  inputs["s" .. run.user_sgprs], inputs.primitive_mask = PRIMITIVE_MASK, PRIMITIVE_MASK
  inputs.scratch_offset_sgpr = run.rsrc2 & 1 == 1 and run.user_sgprs + 1 or nil
  inputs.pixel_formats = run.register("SPI_SHADER_COL_FORMAT") | run.register("SPI_SHADER_Z_FORMAT") << 32
  for target = 0, DEPTH_TARGET do
    inputs["pixel" .. target] = inputs.pixel_formats >> 4 * target & 15 ~= 0 and core.buffer(16 * count)
      or nil
  end
end

-- From the order of the lanes to that of the rows. `size` bytes are taken at `offset` of each `stride`.
local function in_rows(run, buffer, stride, offset, size)
  local bytes, parts, blank = buffer:bytes(), {}, ("\0"):rep(size)
  for i = 1, run.width * run.height do parts[i] = blank end
  for i, lane in ipairs(run.lanes) do
    local start = (i - 1) * stride + offset
    if lane.covered then parts[lane.y * run.width + lane.x + 1] = bytes:sub(start + 1, start + size) end
  end
  return table.concat(parts)
end

local depth_offsets = { frag_depth = 0, frag_stencil = 4, sample_mask = 8 }

function pixels.collect(run, result)
  local enabled = run.register("SPI_PS_INPUT_ENA")
  if enabled & 0x7f == 0 or enabled & 0x80f == 0x800 then
    return nil, "SPI_PS_INPUT_ENA enables no weights of the kind that the hardware needs"
  end
  result.covered = in_rows(run, run.inputs.survivors, 1, 0, 1)
  for _, output in ipairs(run.shader.outputs) do
    local buffer = run.inputs["pixel" .. output.target]
    result.outputs[output.target] = buffer and in_rows(run, buffer, 16, 0, 16)
  end
  local depth = run.inputs["pixel" .. DEPTH_TARGET]
  for _, name in ipairs(run.shader.builtins or {}) do
    result.outputs[name] = depth and depth_offsets[name] and in_rows(run, depth, 16, depth_offsets[name], 4)
  end
  return result
end

return pixels
