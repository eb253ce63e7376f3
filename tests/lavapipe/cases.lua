-- The shaders of shaders/, with their jobs.
local wk = require "wavekiln"
local Random = require "tests.random.random"
local glslc = require "tests.lavapipe.glslc"
local interface = require "tests.lavapipe.interface"
local oracle = require "tests.lavapipe.oracle"
local seeded = require "tests.lavapipe.seeded"
local system = require "scripts.lib.system"

local FOLDER = "tests/lavapipe/shaders"
local INVOCATIONS, RECORDS, RECORD_BYTES = 80, 48, 32
local FLAT = { { -1, -1, 0, 1 }, { -1, 3, 0, 1 }, { 3, -1, 0, 1 } }

local function make_rows()
  local random, parts = Random.new(7), {}
  local extremes = { 0, 1, 2, 31, 32, 0x7fff, 0x8000, 0xffff, 0x7fffffff, 0x80000000, 0xfffffffe, 0xffffffff }
  local function fraction() return (random:bits() >> 41) / (1 << 23) end
  for i = 0, 24 * INVOCATIONS - 1 do
    parts[i + 1] =
      i % 24 < 12 and string.pack("<f", (0.125 + 3.875 * fraction()) * (random:chance(50) and -1 or 1))
      or i % 24 < 16 and string.pack("<f", fraction())
      or string.pack("<I4", random:chance(25) and random:pick(extremes) or random:bits() >> 32)
  end
  return table.concat(parts)
end

local rows = make_rows()

local function linear(addressing, more)
  more = more or {}
  more.filter, more.mip_filter, more.addressing = "linear", "linear", addressing
  return { sampler = more }
end

local function with_formats(...)
  local list = {}
  for i, format in ipairs { ... } do list[i] = { format = format } end
  return list
end

-- Each runs in the harness: in every stage, unless it names some.
local families = {
  { "floats" }, { "integers" }, { "geometry" }, { "layouts" }, { "flow" }, { "widths" }, { "atomics" },
  { "rare" },
  { "pointers", push = function()
    return { wk.buffer(seeded.maker(3):texels("r32_float", 8 * 48, 0, 1)), wk.buffer(16 * INVOCATIONS) }
  end },
  { "constants", constants = { [0] = 5, [1] = 0.5, [2] = true, [7] = 0xff0 } },
  { "textures", resources = {
    plane = { width = 16, height = 4 }, mirrored = linear("mirrored_repeat",
      { lod_bias = 0.5, max_lod = 1.5 }),
    bordered = linear({ "clamp", "clamp_to_edge", "repeat" }, { border = "white", min_lod = 0.25 }),
    nearest = { sampler = { addressing = "repeat" } },
    in_texels = { levels = 1, sampler = { filter = "linear", normalized = false } },
  } },
  { "gathers", resources = {
    shadows = linear("clamp_to_edge", { compare = "greater_or_equal" }),
    numbers = { format = "rg16_uint" },
  } },
  { "fetches", resources = {
    view = { width = 32, height = 16, levels = 4, first_level = 1 }, volume = { format = "rg8_sint" },
    planes = { layers = 5, first_layer = 2, format = "rgba16_uint" }, texels = { format = "rg16_snorm" },
    formats = with_formats("rgba8_srgb", "bgra8_unorm", "rgb10a2_unorm", "rg11b10_float", "r16_float",
      "rgba8_snorm", "rg32_float"),
  } },
  { "images",
    resources = { cubes = { width = 10, height = 10, layers = 18 }, cube = { width = 10, height = 10 },
    plane = { width = 10, height = 8 }, planes = { width = 12, height = 8 }, volume = { width = 10,
      height = 9 } } },
  { "indexing", resources = { images = { width = 16, height = 5 },
    samplers = { linear "repeat", linear "clamp", linear "mirrored_repeat" } } },
  { "subgroups", stages = { "compute", "vertex", "fragment" } },
  { "derivatives", stages = { "fragment" }, vulkan = "1.3", resources = { shadow = { levels = 1 } } },
}

local harness_jobs = {
  compute = function() return { groups = { 2 } } end,
  uniform = function() return { groups = { INVOCATIONS // 4 } } end,
  vertex = function() return { vertices = INVOCATIONS, instances = 1 } end,
  fragment = function() return { width = 2, height = INVOCATIONS // 2, corners = FLAT } end,
}

local HARNESS = [[
#version 460
#define %s
#define INVOCATIONS %d
#define RECORDS %d
%s#line 1
%s]]

local function family_plan(family, stage)
  local resources = { rows = { data = rows },
    records = { data = wk.buffer(INVOCATIONS * RECORDS * RECORD_BYTES) } }
  for name, resource in pairs(family.resources or {}) do resources[name] = resource end
  local job = harness_jobs[stage]()
  job.push_constants = family.push and family.push()
  return {
    name = family[1] .. (stage == "uniform" and " with uniform operands" or " in the " .. stage .. " stage"),
    stage = stage == "uniform" and "compute" or stage, vulkan = family.vulkan, job = job, resources =
      resources,
    constants = family.constants,
    settings = { relative = 0, absolute = 0, exact_memory = true, records = resources.records.data },
    text = HARNESS:format(stage:upper(), INVOCATIONS, RECORDS, system.read(FOLDER .. "/harness.glsl"),
      system.read(("%s/%s.glsl"):format(FOLDER, family[1]))),
  }
end

-- Interleaves the inputs of formats.vert in two buffers, the second of which goes by instance.
local function give_formats(case)
  local formats = {
    "rgba32_float 16", "rg32_float 8", "rgba16_float 8", "r16_unorm 4", "rg16_snorm 4", "rgba8_unorm 4",
    "bgra8_unorm 4", "rgb10a2_unorm 4", "rg8_sscaled 4", "rgb8_snorm 4", "rgba8_uint 4", "rgb16_uint 8",
    "rgb32_sint 12", "rg16_sint 4",
  }
  local maker, layouts = seeded.maker(5), { [0] = { stride = 0 }, { stride = 0 } }
  case.vertex_inputs = {}
  for i, text in ipairs(formats) do
    local format, size = text:match("(%S+) (%d+)")
    local layout = layouts[i % 2]
    case.vertex_inputs[i] =
      { location = i - 1, buffer = i % 2, offset = layout.stride, format = format, per_instance = i % 2 == 1 }
    layout.stride, layout[#layout + 1] = layout.stride + size, { format, tonumber(size) }
  end
  for number, layout in pairs(layouts) do
    local parts = {}
    for i = 0, 12 * #layout - 1 do
      local format, size = table.unpack(layout[i % #layout + 1])
      parts[i + 1] = maker:texels(format, size, 0.1, 9)
    end
    case.job.vertex_buffers[number] = { data = table.concat(parts), stride = layout.stride }
  end
  case.bindings = { vertex_inputs = case.vertex_inputs }
end

local function whole_shaders()
  local rounded, filtered = { relative = 2 ^ -20, absolute = 2 ^ -18 }, { relative = 2 ^ -7,
    absolute = 2 ^ -7 }
  local behind = { { -1, -1, 0.25, 1 }, { 1.25, -0.625, 0.625, 1.25 }, { -1.5, 1.5, 1.125, 1.5 } }
  local list = {
    { "groups.comp", job = { groups = { 2, 1, 2 } }, constants = { [3] = 5 },
      resources = { results = { data = wk.buffer(4 * 120 * 96) } },
      settings = { relative = 0, absolute = 0, exact_memory = true } },
    { "varyings.vert", job = { vertices = 101, instances = 3, first_vertex = 4, first_instance = 2 },
      settings = rounded },
    { "formats.vert", job = { vertices = 9, instances = 3, first_vertex = 2, first_instance = 5 },
      settings = rounded,
      finish = give_formats },
    { "varyings.frag", job = { width = 16, height = 16 }, settings = rounded },
    { "varyings.frag", name = "varyings.frag from behind", job = { width = 7, height = 5, corners = behind },
      settings = rounded },
    { "offsets.frag", job = { corners = FLAT }, settings = rounded },
    { "discard.frag", job = { width = 16, height = 16 }, settings = filtered },
  }
  for _, stage in ipairs { "compute", "vertex", "fragment" } do
    list[#list + 1] = { "lighting.hlsl", name = ("lighting.hlsl in the %s stage"):format(stage),
      stage = stage,
      hlsl = true, job = {}, settings = filtered, vulkan = "1.0" }
  end
  for _, plan in ipairs(list) do
    plan.name = plan.name or plan[1]
    plan.stage = plan.stage or ({ comp = "compute", vert = "vertex", frag = "fragment" })[plan[1]:sub(-4)]
    plan.text =
      (plan.hlsl and "#define " .. plan.stage:upper() .. "\n" or "") .. system.read(FOLDER .. "/" .. plan[1])
  end
  return list
end

local function add_source(sources, plan, text, optimise)
  sources[#sources + 1] = { text = text, stage = plan.stage, hlsl = plan.hlsl, vulkan = plan.vulkan,
    optimise = optimise }
  return sources[#sources]
end

--- The cases whose names have the pattern, with lavapipe's results. Each also has `name`, the `settings` of
--- its comparison, any `bindings` that it needs, and its SPIR-V as `unoptimised` and `optimised`.
return function(pattern)
  local all, plans, sources, cases = whole_shaders(), {}, {}, {}
  for _, family in ipairs(families) do
    for _, stage in ipairs(family.stages or { "compute", "uniform", "vertex", "fragment" }) do
      all[#all + 1] = family_plan(family, stage)
    end
  end
  for _, plan in ipairs(all) do
    if plan.name:find(pattern) then
      plans[#plans + 1] = plan
      plan.unoptimised, plan.optimised =
        add_source(sources, plan, plan.text), add_source(sources, plan, plan.text, true)
      plan.for_oracle = plan.text:find("ORACLE") and
        add_source(sources, plan, (plan.text:gsub("#version 460\n", "%0#define ORACLE\n")))
          or plan.unoptimised
    end
  end
  glslc(sources)
  for i, plan in ipairs(plans) do
    local case = seeded.maker(11):case(interface.read(plan.for_oracle.code), plan.job, plan.resources or {})
    case.name, case.constants, case.settings = plan.name, plan.constants, plan.settings
    case.unoptimised, case.optimised = plan.unoptimised.code, plan.optimised.code
    if plan.finish then plan.finish(case) end
    cases[i] = case
  end
  oracle.run(cases)
  return cases
end
