-- Compile time and code quality beside llc -O2, on a list of files.
local common = require "wavekiln.commands.common"
local peer = require "scripts.benchmark.peer"
local system = require "scripts.lib.system"
local wk = require "wavekiln"

local function llc_start_up(run)
  local folder <close> = system.temporary_folder()
  return (peer.timed(5, peer.llc, run.options.chip, system.write(folder.path .. "/k.ll", peer.EMPTY_KERNEL)))
end

-- A file that llc cannot compile is left out.
local function measure_file(run, path, result)
  local llc_time, object = peer.timed(run.runs, peer.llc, run.options.chip, path)
  if not object then return end
  local read_time, module = peer.timed(run.runs, function() return assert(wk.read(path)) end)
  local compile_time, ours =
    peer.timed(run.runs, function() return assert(wk.compile(module, run.options)) end)
  result.files = result.files + 1
  result.llc = result.llc + llc_time - result.start_up
  result.read, result.compile = result.read + read_time, result.compile + compile_time
  local theirs = assert(wk.load(object, path))
  for _, name in ipairs(assert(ours:kernels())) do
    table.insert(result.kernels,
      { name = name, ours = assert(ours:stats(name)), llc = assert(theirs:stats(name)) })
  end
end

local function ratio(kernel, figure)
  return math.max(kernel.ours[figure], 1) / math.max(kernel.llc[figure], 1)
end

local function show_worst(kernels, count)
  table.sort(kernels, function(a, b) return ratio(a, "instructions") > ratio(b, "instructions") end)
  local rows = { { "kernel", "instructions", "llc", "vgprs", "llc", "waves", "llc" } }
  for i = 1, math.min(count, #kernels) do
    local ours, llc = kernels[i].ours, kernels[i].llc
    rows[i + 1] =
      { kernels[i].name, ours.instructions, llc.instructions, ours.vgprs, llc.vgprs, ours.waves, llc.waves }
  end
  if rows[2] then print(common.columns(rows)) end
end

local function mean_ratio(kernels, figure)
  return peer.mean(kernels, function(kernel) return ratio(kernel, figure) end)
end

local function show_quality(kernels)
  local rows, kept = { { "figure", "total", "llc", "geometric mean over llc" } }, 0
  for i, figure in ipairs { "instructions", "code_bytes", "vgprs", "sgprs", "scratch_bytes", "waves" } do
    local ours, llc = 0, 0
    for _, kernel in ipairs(kernels) do ours, llc = ours + kernel.ours[figure], llc + kernel.llc[figure] end
    rows[i + 1] = { figure, ours, llc, ("%.3f"):format(mean_ratio(kernels, figure)) }
  end
  for _, kernel in ipairs(kernels) do kept = kept + (kernel.ours.waves >= kernel.llc.waves and 1 or 0) end
  print(common.columns(rows))
  print(("%d of %d kernels keep llc's occupancy (%.0f%%)"):format(kept, #kernels, 100 * kept / #kernels))
end

--- Prints the comparison. Returns how many times as fast Wavekiln is, and its instructions over llc's.
return function(run, paths)
  local result = { files = 0, llc = 0, read = 0, compile = 0, kernels = {}, start_up = llc_start_up(run) }
  assert(wk.parse(peer.EMPTY_KERNEL, "start.ll")) -- starts the LLVM helper
  for _, path in ipairs(paths) do measure_file(run, path, result) end
  assert(result.kernels[1], "there is no kernel that llc compiles")
  show_worst(result.kernels, run.worst)
  show_quality(result.kernels)
  local times = result.llc / (result.read + result.compile)
  print(("%s, %d files: llc takes %.2f s"):format(run.options.chip, result.files, result.llc))
  print(("Wavekiln takes %.3f s to read and %.3f s to compile: %.1f times as fast"):format(
    result.read, result.compile, times))
  return times, mean_ratio(result.kernels, "instructions")
end
