-- Runs SPIR-V modules with seeded inputs on lavapipe and on the simulator, and compares. See docs/shading.md.
package.path = arg[0]:gsub("[^/]*$", "../?.lua;", 1) .. package.path
local compare = require "tests.lavapipe.compare"
local interface = require "tests.lavapipe.interface"
local oracle = require "tests.lavapipe.oracle"
local seeded = require "tests.lavapipe.seeded"
local system = require "scripts.lib.system"
local wk = require "wavekiln"

local parser = require "argparse"("lavapipe.lua", "Compare SPIR-V shaders on the simulator with lavapipe.")
parser:argument("folder", "Where to look for *.spv files.")
parser:option("--chip", "A chip; by default gfx900, gfx1030, gfx1100 and gfx1200."):count("*")
parser:option("--wave", "The wave size."):convert(math.tointeger)
parser:option("--match", "Only files whose path has this Lua pattern.", "")
parser:option("--seed", "Of the inputs.", "1"):convert(math.tointeger)
parser:flag("--zeros", "Give vertex and fragment shaders zeros for the integers of uniform buffers.")
parser:flag("--robust", "Compile with checked buffer accesses.")
local given = parser:parse()
local chips = given.chip[1] and given.chip or { "gfx900", "gfx1030", "gfx1100", "gfx1200" }

local BATCH, MAX_STEPS = 100, 20000000
-- Vulkan's sine is good to 2^-11, and its filters need have only 8 bits of weight.
local COMPUTED, FILTERED = { relative = 2 ^ -11, absolute = 2 ^ -13 }, { relative = 2 ^ -7,
  absolute = 2 ^ -8 }
local NUDGES = { 2 ^ -11, -2 ^ -11, 2 ^ -9, -2 ^ -9 }

-- By SPIR-V's numbers.
local beyond_lavapipe = {
  [4422] = "shading rates", [4472] = "ray queries", [5284] = "barycentrics",
  [42] = "clamps on the level", [4473] = "untyped pointers", [5302] = "descriptor arrays without a size",
}

local function make_case(shader, nudge)
  local maker = seeded.maker(given.seed, nudge)
  local resources = {}
  -- A compute shader's uniforms mostly give the size of its work, which here is one group.
  maker.texel_range, maker.uniform_integer = { 0.55, 0.95 }, shader.group_width
  maker.most_integer = shader.stage == "compute" and 4 or 2
  if given.zeros and shader.stage ~= "compute" then maker.uniform_integer = 0 end
  for _, binding in ipairs(shader.bindings) do
    if binding.count == 2 then maker.most_integer = 1 end
    -- The level of a quad that spans two faces is up to the implementation.
    if binding.type.dim == "cube" and binding.implicit_level then
      resources[binding.set .. "." .. binding.binding] = { levels = 1 }
    end
  end
  return maker:case(shader, { max_steps = MAX_STEPS, groups = shader.group_width == 1 and { 8 } or nil },
    resources)
end

local function tolerance(shader)
  for _, binding in ipairs(shader.bindings) do
    if binding.kind:find("sampler") then return FILTERED end
  end
  return COMPUTED
end

local function why_not_driven(shader)
  if shader.asks_residency then return "lavapipe has no sparse images" end
  for number, name in pairs(beyond_lavapipe) do
    if shader.capabilities[number] then return "lavapipe has no " .. name end
  end
end

-- Whether lavapipe disagrees with itself in all those places once the inputs change by no more than
-- the error of a sine or a filter.
local function is_ill_conditioned(case, places)
  if not case.unstable then
    local nudged = {}
    for i, nudge in ipairs(NUDGES) do nudged[i] = make_case(case.shader, nudge) end
    oracle.run(nudged)
    case.unstable = {}
    for _, other in ipairs(nudged) do
      local tally = other.expected and compare.results(case, case.expected, compare.rekeyed(other, case),
        tolerance(case.shader))
      for place in pairs(tally and tally.places or {}) do case.unstable[place] = true end
    end
  end
  for place in pairs(places) do
    if not case.unstable[place] then return false end
  end
  return true
end

-- Returns the verdict, and perhaps what to print with it.
local function judge(case, chip)
  local options = { chip = chip, wave = given.wave, bindings = { robust = given.robust } }
  local program, problem = case.module, case.problem
  if program then program, problem = wk.compile(case.module, options) end
  if not program then return "refused", problem end
  if case.failure then return "not driven", case.failure end
  local ok, got, fault = pcall(compare.simulate, program, case)
  if not ok or not got then return "faults", fault or got end
  local tally = compare.results(case, case.expected, got, tolerance(case.shader))
  if tally.compared == 0 then return "no defined output", "" end
  if tally.differ == 0 then return "agrees" end
  return is_ill_conditioned(case, tally.places) and "ill-conditioned" or "differs",
    ("%d of %d values; %s"):format(tally.differ, tally.compared, tally.first)
end

local verdicts =
  { "agrees", "ill-conditioned", "differs", "faults", "no defined output", "not driven", "refused" }
local counts, total, everywhere = {}, 0, 0
for _, chip in ipairs(chips) do counts[chip] = {} end

local function report(case)
  local agrees, said = true, nil
  case.module, case.problem = wk.parse(case.shader.code, case.path)
  for _, chip in ipairs(chips) do
    local verdict, detail = judge(case, chip)
    counts[chip][verdict], agrees = (counts[chip][verdict] or 0) + 1, agrees and verdict == "agrees"
    if detail and verdict ~= said then
      print(("%s: %s on %s: %s"):format(case.path, verdict, chip, detail))
    end
    said = verdict
  end
  total, everywhere = total + 1, everywhere + (agrees and 1 or 0)
end

local function run_batch(paths)
  local cases, driven = {}, {}
  for _, path in ipairs(paths) do
    local shader = path:find(given.match) and interface.read(system.read(path))
    if shader and shader.stage then
      local failure = why_not_driven(shader)
      local case = failure and { shader = shader, failure = failure } or make_case(shader)
      cases[#cases + 1], case.path = case, path
      driven[#driven + 1] = not failure and case or nil
    end
  end
  if driven[1] then oracle.run(driven) end
  for _, case in ipairs(cases) do report(case) end
end

io.stdout:setvbuf("line")
local paths = system.lines { "find", given.folder, "-name", "*.spv" }
table.sort(paths)
for first = 1, #paths, BATCH do
  run_batch { table.unpack(paths, first, math.min(first + BATCH - 1, #paths)) }
end

local wrong = 0
for _, chip in ipairs(chips) do
  local parts = {}
  for i, verdict in ipairs(verdicts) do parts[i] = ("%s %d"):format(verdict, counts[chip][verdict] or 0) end
  print(("%-8s %s"):format(chip, table.concat(parts, ", ")))
  wrong = wrong + (counts[chip].differs or 0) + (counts[chip].faults or 0)
end
print(("%d of %d vertex, fragment and compute modules agree on every chip"):format(everywhere, total))
os.exit(wrong == 0 and total > 0)
