-- Launches a compiled SPIR-V shader on the simulator as an engine would: from its reflection and its register
-- values, with no knowledge of its code.
local Bindings = require "wavekiln.shade_bindings"
local check = require "wavekiln.check"
local core = require "wavekiln.core"
local descriptors = require "wavekiln.shade_descriptors"

---Bytes that a shader may change, bytes that it may not, or pieces in which a buffer stands for its address.
---@alias wavekiln.Data wavekiln.Buffer|string|(wavekiln.Buffer|string)[]

---@class wavekiln.ShaderSampler
---@field filter? "nearest"|"linear"
---@field min_filter? "nearest"|"linear" by default `filter`
---@field mip_filter? "nearest"|"linear"
---@field addressing? string|string[] for every axis, or for each of three
---@field border? "transparent"|"black"|"white"
---@field compare? string such as "less_or_equal"
---@field normalized? boolean by default true
---@field min_lod? number
---@field max_lod? number
---@field lod_bias? number

---@class wavekiln.Resource
---@field data? wavekiln.Data
---@field format? string by default "rgba32_float"
---@field width? integer
---@field height? integer
---@field depth? integer
---@field layers? integer each face of a cube is one
---@field levels? integer
---@field samples? integer
---@field first_level? integer
---@field first_layer? integer
---@field sampler? wavekiln.ShaderSampler

---@alias wavekiln.Bound wavekiln.Resource|wavekiln.Buffer|string

---@class wavekiln.VertexBuffer
---@field data wavekiln.Data
---@field stride? integer by default that of the default layout
---@field format? string for inputs that the descriptor converts

---@class wavekiln.ShadeJob
---@field entry? string needed if the program has several
---@field sets? table<integer, table<integer, wavekiln.Bound|wavekiln.Bound[]>> by set and binding, from 0
---@field push_constants? wavekiln.Data
---@field view_index? integer
---@field max_steps? integer
---@field groups? integer[] compute: work-groups in up to three dimensions
---@field vertices? integer vertex: of one instance
---@field instances? integer
---@field first_vertex? integer
---@field first_instance? integer
---@field draw_index? integer
---@field vertex_buffers? table<integer, wavekiln.VertexBuffer|wavekiln.Buffer|string> by number, from 0
---@field width? integer fragment: of the target
---@field height? integer
---@field corners? number[][] a triangle in clip space; by default it covers the target
---@field varyings? table<integer, (number[]|string)[]> by location, a value for each corner

---@class wavekiln.Shaded
---@field outputs table<integer|string, string> by location or built-in name, for each vertex or pixel
---@field covered? string a byte for each pixel: 1 if it was shaded and not discarded
---@field counters table<string, integer> as from `program:run`

local groups = {}

function groups.prepare(run)
  local given, size, counts = check.type(run.job.groups or {}, "table", "groups"), run.shader.group_size, {}
  run.launch.grid, run.launch.group = {}, size
  for axis = 1, 3 do
    counts[axis] = check.integer(given[axis] or 1, 1, 0xffff, ("groups[%d]"):format(axis))
    run.launch.grid[axis] = counts[axis] * size[axis]
  end
  run.values.group_count = string.pack("<I4I4I4", table.unpack(counts))
end

function groups.collect(_, result) return result end

local function fields(...) return { "entry", "sets", "push_constants", "view_index", "max_steps", ... } end

local stages = {
  compute = { steps = groups, fields = fields("groups") },
  vertex = {
    steps = require "wavekiln.shade_vertices",
    fields = fields("vertices", "instances", "first_vertex", "first_instance", "draw_index",
      "vertex_buffers"),
  },
  fragment = { steps = require "wavekiln.shade_pixels",
    fields = fields("width", "height", "corners", "varyings") },
}

-- Eight SGPRs of the system come first where two stages share a wave.
local hardware_stages = {
  cs = { rsrc = "COMPUTE_PGM_RSRC%d", first_user_sgpr = 0 },
  vs = { rsrc = "SPI_SHADER_PGM_RSRC%d_VS", first_user_sgpr = 0 },
  gs = { rsrc = "SPI_SHADER_PGM_RSRC%d_GS", first_user_sgpr = 8 },
  ps = { rsrc = "SPI_SHADER_PGM_RSRC%d_PS", first_user_sgpr = 0 },
}

local function layout_of(name)
  for _, chip in ipairs(core.chips()) do
    if chip.name == name then return descriptors.layouts[chip.generation] end
  end
end

local function start_from_registers(run)
  local shader, inputs = run.shader, run.inputs
  local stage = hardware_stages[shader.hardware_stage]
  function run.register(name) return shader.registers[name] or 0 end
  run.rsrc1, run.rsrc2 = run.register(stage.rsrc:format(1)), run.register(stage.rsrc:format(2))
  -- Bit 27 is the count's sixth, in the stages that have 32 user SGPRs.
  local count = run.rsrc2 >> 1 & 31 | (shader.stage == "compute" and 0 or run.rsrc2 >> 22 & 32)
  run.user_sgprs = stage.first_user_sgpr + count
  inputs.rsrc1, inputs.rsrc2 = run.rsrc1, run.rsrc2
  local first = shader.user_sgprs[1] and shader.user_sgprs[1].register or run.user_sgprs
  inputs.scratch_sgpr = stage.first_user_sgpr == 0 and first >= 2 and 0 or nil
end

local function arguments(vgprs)
  local list, last = {}, -1
  for number in pairs(vgprs) do last = math.max(last, number) end
  for number = 0, last do list[number + 1] = vgprs[number] or "" end
  return list
end

return function(program, job)
  local shader, problem = program:reflect(check.type(job, "table", "the job").entry)
  if not shader then return nil, problem end
  local stage, layout = stages[shader.stage], layout_of(shader.chip)
  check.fields(job, stage.fields, ("the job of a %s shader"):format(shader.stage))
  local bindings = Bindings.new(shader, layout, job)
  local run = {
    shader = shader, job = job, layout = layout, bindings = bindings, inputs = bindings.inputs, vgprs = {},
    launch = { inputs = bindings.inputs, max_steps = job.max_steps },
    values = {
      view_index = check.integer(job.view_index or 0, 0, 0xffffffff, "view_index"),
      draw_index = check.integer(job.draw_index or 0, 0, 0xffffffff, "draw_index"),
    },
  }
  start_from_registers(run)
  stage.steps.prepare(run)
  bindings:fill_user_sgprs(run.values, run.user_sgprs)
  run.launch.args = arguments(run.vgprs)
  local counters = {}
  if run.launch.grid[1] > 0 then counters, problem = program:run(shader.name, run.launch) end
  if not counters then return nil, problem end
  return stage.steps.collect(run, { outputs = {}, counters = counters })
end
