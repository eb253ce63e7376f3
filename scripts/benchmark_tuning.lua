-- How fast the tuner is, and what it gains on darktable's kernels. See docs/tuning.md.
package.path = arg[0]:gsub("[^/]*$", "../?.lua;", 1) .. package.path
local columns = require "wavekiln.commands.common".columns
local corpus = require "scripts.lib.corpus"
local host = require "wavekiln.host"
local system = require "scripts.lib.system"
local wk = require "wavekiln"

local parser = require "argparse"("benchmark_tuning.lua", "Measure the tuner's speed and gains.")
parser:argument("what", "rate: trials a second, beside llc. memory: its use over a long search. "
  .. "cycles: gains with launches. static: gains in instructions and occupancy.")
  :choices { "rate", "memory", "cycles", "static" }
parser:option("--chip", "The chip.", "gfx1100")
parser:option("--trials", "For each search."):convert(math.tointeger)
parser:option("--search", "The strategy of the searches for gains.", "genetic")
parser:option("--match", "For static: only files whose name has this Lua pattern.", "")
local given = parser:parse()

local options = { chip = given.chip }
local folder <close> = system.temporary_folder()

--- The path of a module that has nothing but the kernel.
local function extract(bitcode, kernel)
  local path = folder.path .. "/kernel.bc"
  system.output { "opt-22", "-passes=internalize,globaldce", "-internalize-public-api-list=" .. kernel,
    bitcode, "-o", path }
  return path
end

local function kernel_of(file, kernel)
  return extract(corpus.darktable(given.chip, "^darktable%-" .. file .. "$")[1].bitcode, kernel)
end

local function kernel_of_200_instructions() return kernel_of("extended", "colormapping_mapping") end

local function percent(ratio) return ("%+.1f%%"):format(100 * (ratio - 1)) end

-- Of this process and of the children that it has waited for, which a busy machine does not inflate.
local function processor_seconds()
  local fields, ticks = {}, 0
  for field in system.read("/proc/self/stat"):match(".*%) (.*)"):gmatch("%S+") do
    fields[#fields + 1] = field
  end
  for i = 12, 15 do ticks = ticks + tonumber(fields[i]) end
  return ticks / 100
end

local function show_rate(name, count, action)
  local started, used = host.now(), processor_seconds()
  action()
  print(("%-8s %6.0f trials a second of processor time, %6.0f by the clock"):format(name,
    count / (processor_seconds() - used), count / (host.now() - started)))
end

local benchmarks = {}

function benchmarks.rate()
  local path, trials, llc_runs = kernel_of_200_instructions(), given.trials or 3000, 50
  local module = assert(wk.read(path))
  local program = assert(wk.compile(module, options))
  print(("%d instructions"):format(program:stats("colormapping_mapping").instructions))
  show_rate("wk.tune", trials, function()
    assert(wk.tune(module,
      { options = options, search = "random", trials = trials, jobs = 1, store = folder.path .. "/store" }))
  end)
  show_rate("llc", llc_runs, function()
    for _ = 1, llc_runs do
      system.output { "llc-22", "-O2", "-mcpu=" .. given.chip, "-filetype=obj", path, "-o", "/dev/null" }
    end
  end)
end

local function resident_kib(process)
  return tonumber(system.read(process .. "/status"):match("VmRSS:%s*(%d+)"))
end

function benchmarks.memory()
  local trials, rows = given.trials or 100000, { { "trials", "tuner KiB", "worker KiB" } }
  local function note(state)
    if state.trials % (trials // 10) ~= 0 then return end
    local tuner = system.read("/proc/self/stat"):match("%d+")
    local worker = system.lines { "pgrep", "-x", "wavekiln", "-P", tuner }[1]
    rows[#rows + 1] = { state.trials, resident_kib("/proc/self"), resident_kib("/proc/" .. worker) }
  end
  assert(wk.tune(assert(wk.read(kernel_of_200_instructions())),
    { options = options, search = "random", trials = trials, jobs = 1, progress = note }))
  io.write(columns(rows))
end

local function settings_of(point)
  local parts = {}
  for name, value in pairs(point) do parts[#parts + 1] = ("%s=%s"):format(name, value) end
  table.sort(parts)
  return table.concat(parts, " ")
end

function benchmarks.cycles()
  local launches = require "scripts.lib.darktable_launches"
  local rows, logarithm = { { "kernel", "default", "tuned", "change", "runs", "not ok", "settings" } }, 0
  for i, case in ipairs(launches) do
    local file, kernel, launch = table.unpack(case)
    local result = assert(wk.tune(assert(wk.read(kernel_of(file, kernel))),
      { options = options, launch = launch, search = given.search, trials = given.trials or 200 }))
    local best = result.best
    rows[i + 1] = { kernel, result.baseline.metrics.cycles, best.metrics.cycles, percent(best.score),
      result.runs, result.trials - result.statuses.ok, settings_of(best.point) }
    logarithm = logarithm + math.log(best.score)
  end
  io.write(columns(rows))
  print(("geometric mean of estimated cycles: %s"):format(percent(math.exp(logarithm / #launches))))
end

function benchmarks.static()
  local count, logarithms = 0, { instructions = 0, waves = 0 }
  local changed = { instructions = { 0, 0 }, waves = { 0, 0 } }
  for _, unit in ipairs(corpus.darktable(given.chip, given.match)) do
    local whole = unit.bitcode and assert(wk.compile(assert(wk.read(unit.bitcode)), options))
    for _, kernel in ipairs(whole and whole:kernels() or {}) do
      local result = assert(wk.tune(assert(wk.read(extract(unit.bitcode, kernel))),
        { options = options, search = given.search, trials = given.trials or 60 }))
      count = count + 1
      for name, fewer_and_more in pairs(changed) do
        local ratio = result.best.metrics[name] / result.baseline.metrics[name]
        logarithms[name] = logarithms[name] + math.log(ratio)
        local side = ratio < 1 and 1 or ratio > 1 and 2
        if side then fewer_and_more[side] = fewer_and_more[side] + 1 end
      end
    end
  end
  for _, name in ipairs { "instructions", "waves" } do
    print(("%s: %s in the geometric mean of %d kernels; fewer in %d, more in %d"):format(name,
      percent(math.exp(logarithms[name] / count)), count, table.unpack(changed[name])))
  end
end

benchmarks[given.what]()
