-- Compile time and code quality beside llc -O2. See docs/performance.md.
local root = arg[0]:gsub("[^/]*$", "..", 1)
package.path = root .. "/?.lua;" .. package.path
local chart = require "scripts.benchmark.chart"
local code = require "scripts.benchmark.code"
local common = require "wavekiln.commands.common"
local compare = require "scripts.benchmark.corpus"
local corpus = require "scripts.lib.corpus"
local peer = require "scripts.benchmark.peer"
local process = require "scripts.benchmark.process"
local simulator_rate = require "scripts.lib.simulator_rate"
local system = require "scripts.lib.system"
local wk = require "wavekiln"

local PARTS = { "darktable", "piglit", "cycles", "scratch", "scaling", "start-up", "simulator" }
local HEADLINE_CHIPS = { "gfx900", "gfx1030", "gfx1100", "gfx1200" }

local parser = require "argparse"("benchmark.lua", "Compare compile time and code quality with llc's.")
parser:argument("file", "LLVM IR to measure instead of darktable's kernels."):args("*")
parser:option("--chip", "A chip; by default gfx1100."):count("*")
parser:option("--part", "What to measure; by default darktable."):choices(PARTS):count("*")
parser:flag("--all", "Every part, on the chips that docs/performance.md has. This takes about 20 minutes.")
parser:option("--shaders", "Also run benchmark_shaders.lua with these."):args(2):argname { "<folder>",
  "<peer>" }
parser:option("--chart", "Draw the figures of the darktable part into this SVG file.")
parser:option("--options", "A Lua file that returns more compile options.")
parser:option("--match", "Only files whose name has this Lua pattern.", "")
parser:option("--runs", "Each time is the least of this many runs.", "3"):convert(math.tointeger)
parser:option("--worst", "How many kernels to list by their share of extra instructions.", "10")
  :convert(math.tointeger)
parser:flag("--passes", "Show the time of each pass instead, without running llc.")
local given = parser:parse()

local function bitcode_of(units)
  local paths = {}
  for _, unit in ipairs(units) do paths[#paths + 1] = unit.bitcode end
  return assert(paths[1] and paths, "no file matches")
end

local function kernel_files(chip)
  return given.file[1] and given.file or bitcode_of(corpus.darktable(chip, given.match))
end

local function new_run(chip)
  local options = given.options and dofile(given.options) or {}
  options.chip, options.os, options.output = chip, not peer.is_r600(chip) and "amdhsa" or nil, "relocatable"
  return { options = options, runs = given.runs, worst = given.worst }
end

local function show_passes(run)
  local note_time, times = common.pass_timer(given.runs)
  run.options.after_pass = note_time
  for _, path in ipairs(kernel_files(run.options.chip)) do
    local module = assert(wk.read(path))
    for _ = 1, given.runs do assert(wk.compile(module, run.options)) end
  end
  io.write(times())
end

local parts, headlines = { cycles = code.cycles, scaling = process.scaling }, {}

function parts.darktable(run)
  local times, instructions = compare(run, kernel_files(run.options.chip))
  headlines[#headlines + 1] = { chip = run.options.chip, times = times, instructions = instructions }
end

function parts.piglit(run)
  local units = corpus.piglit(function(name) return name:find(given.match) end)
  corpus.build(units, run.options.chip)
  compare(run, bitcode_of(units))
end

function parts.scratch(run) code.scratch(run, kernel_files(run.options.chip)) end

parts["start-up"] = function(run) process.start_up(run, given.file[1] or root .. "/examples/saxpy.ll") end

function parts.simulator(run)
  local rate = simulator_rate.measure { chip = run.options.chip, wave = run.options.wave }
  print(("%s: the simulator runs %.1f million wave instructions a second"):format(run.options.chip,
    rate / 1e6))
end

local function chips_for(part)
  if given.chip[1] then return given.chip end
  if not given.all or part == "scaling" or part == "start-up" then return { "gfx1100" } end
  return part == "piglit" and { "cypress", table.unpack(HEADLINE_CHIPS) } or HEADLINE_CHIPS
end

if given.passes then return show_passes(new_run(chips_for("darktable")[1])) end
for _, part in ipairs(given.all and PARTS or given.part[1] and given.part or { "darktable" }) do
  for _, chip in ipairs(chips_for(part)) do parts[part](new_run(chip)) end
end
if given.shaders then
  io.write(system.output { arg[-1], root .. "/scripts/benchmark_shaders.lua", given.shaders })
end
if given.chart then system.write(given.chart, chart(headlines)) end
