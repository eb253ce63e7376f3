-- Compile time and code quality beside llc -O2, on darktable's kernels. See docs/testing.md.
package.path = arg[0]:gsub("[^/]*$", "../?.lua;", 1) .. package.path
local common = require "wavekiln.commands.common"
local corpus = require "scripts.lib.corpus"
local host = require "wavekiln.host"
local system = require "scripts.lib.system"
local wk = require "wavekiln"

local parser = require "argparse"("benchmark.lua", "Compare compile time and code quality with llc's.")
parser:argument("file", "LLVM IR to measure instead of darktable's kernels."):args("*")
parser:option("--chip", "The chip.", "gfx1100")
parser:option("--options", "A Lua file that returns more compile options.")
parser:option("--match", "Only files whose name has this Lua pattern.", "")
parser:option("--runs", "Each time is the least of this many runs.", "3"):convert(math.tointeger)
parser:option("--worst", "How many kernels to list by their share of extra instructions.", "10")
  :convert(math.tointeger)
parser:flag("--passes", "Show the time of each pass instead, without running llc.")
local given = parser:parse()

local options = given.options and dofile(given.options) or {}
options.chip, options.os, options.output = given.chip, "amdhsa", "relocatable"

local function input_files()
  if given.file[1] then return given.file end
  local paths = {}
  for _, unit in ipairs(corpus.darktable(given.chip, given.match)) do paths[#paths + 1] = unit.bitcode end
  return assert(paths[1] and paths, "no file matches")
end

-- The least wall-clock time that the action takes, and its result.
local function timed(action, ...)
  local least, result = math.huge, nil
  for _ = 1, given.runs do
    local started = host.now()
    result = assert(action(...))
    least = math.min(least, host.now() - started)
  end
  return least, result
end

local function run_llc(path)
  return system.output {
    "llc-22", "-O2", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=" .. given.chip, "-filetype=obj", "-o", "-", path,
  }
end

local function llc_start_up()
  local folder <close> = system.temporary_folder()
  local empty = system.write(folder.path .. "/empty.ll", "define amdgpu_kernel void @empty() { ret void }\n")
  return (timed(run_llc, empty))
end

local function measure(paths)
  local seconds, kernels, start_up = { llc = 0, read = 0, compile = 0 }, {}, llc_start_up()
  assert(wk.read(paths[1])) -- starts the LLVM helper
  for _, path in ipairs(paths) do
    local llc_time, object = timed(run_llc, path)
    local read_time, module = timed(wk.read, path)
    local compile_time, ours = timed(wk.compile, module, options)
    seconds.llc = seconds.llc + llc_time - start_up
    seconds.read, seconds.compile = seconds.read + read_time, seconds.compile + compile_time
    local theirs = assert(wk.load(object, path))
    for _, name in ipairs(assert(ours:kernels())) do
      kernels[#kernels + 1] =
        { name = name, ours = assert(ours:stats(name)), llc = assert(theirs:stats(name)) }
    end
  end
  return seconds, kernels
end

local function ratio(kernel, figure)
  return math.max(kernel.ours[figure], 1) / math.max(kernel.llc[figure], 1)
end

local function show_worst(kernels)
  table.sort(kernels, function(a, b) return ratio(a, "instructions") > ratio(b, "instructions") end)
  local rows = { { "kernel", "instructions", "llc", "vgprs", "llc", "waves", "llc" } }
  for i = 1, math.min(given.worst, #kernels) do
    local ours, llc = kernels[i].ours, kernels[i].llc
    rows[i + 1] =
      { kernels[i].name, ours.instructions, llc.instructions, ours.vgprs, llc.vgprs, ours.waves, llc.waves }
  end
  if rows[2] then print(common.columns(rows)) end
end

local function show_quality(kernels)
  local rows, kept = { { "figure", "total", "llc", "geometric mean over llc" } }, 0
  for i, figure in ipairs { "instructions", "code_bytes", "vgprs", "sgprs", "scratch_bytes", "waves" } do
    local ours, llc, logarithm = 0, 0, 0
    for _, kernel in ipairs(kernels) do
      ours, llc = ours + kernel.ours[figure], llc + kernel.llc[figure]
      logarithm = logarithm + math.log(ratio(kernel, figure))
    end
    rows[i + 1] = { figure, ours, llc, ("%.3f"):format(math.exp(logarithm / #kernels)) }
  end
  for _, kernel in ipairs(kernels) do kept = kept + (kernel.ours.waves >= kernel.llc.waves and 1 or 0) end
  print(common.columns(rows))
  print(("%d of %d kernels keep llc's occupancy (%.0f%%)"):format(kept, #kernels, 100 * kept / #kernels))
end

local function show_speed(seconds, file_count)
  local ours = seconds.read + seconds.compile
  print(("%s, %d files: llc takes %.2f s"):format(given.chip, file_count, seconds.llc))
  print(("Wavekiln takes %.3f s to read and %.3f s to compile: %.1f times as fast"):format(
    seconds.read, seconds.compile, seconds.llc / ours))
end

local function show_passes(paths)
  local note_time, times = common.pass_timer(given.runs)
  options.after_pass = note_time
  for _, path in ipairs(paths) do timed(wk.compile, assert(wk.read(path)), options) end
  io.write(times())
end

local paths = input_files()
if given.passes then return show_passes(paths) end
local seconds, kernels = measure(paths)
show_worst(kernels)
show_quality(kernels)
show_speed(seconds, #paths)
