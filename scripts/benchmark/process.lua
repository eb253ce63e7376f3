-- `wavekiln compile` as a whole process: how soon it is done, and how its cost grows with the work.
local common = require "wavekiln.commands.common"
local peer = require "scripts.benchmark.peer"
local shapes = require "scripts.benchmark.shapes"
local system = require "scripts.lib.system"

local process = {}

local LLC_SECONDS = 15

-- Seconds of processor time, and the peak of the largest process in MiB; nothing if the command fails.
local function cost(command, folder)
  local report = folder.path .. "/cost"
  if system.run { "/usr/bin/time", "-f", "%U %S %M", "-o", report, command } ~= 0 then return end
  local user, kernel, peak = system.read(report):match("(%S+) (%S+) (%S+)")
  return user + kernel, peak / 1024
end

local function write_bitcode(folder, text)
  local path = folder.path .. "/k.bc"
  system.output { "llvm-as-22", system.write(folder.path .. "/k.ll", text), "-o", path }
  return path
end

-- The time is by the clock, which is finer than what `time` reports.
local function own_cost(run, folder, text)
  local command = peer.own_command(run.options.chip, write_bitcode(folder, text), folder.path .. "/k.o")
  return peer.timed(run.runs, system.output, command), select(2, assert(cost(command, folder)))
end

local function llc_peak(run, folder, text)
  local command = peer.llc_command(run.options.chip, write_bitcode(folder, text))
  local _, peak = cost({ "timeout", LLC_SECONDS, command }, folder)
  return peak and ("%.0f"):format(peak) or "unfinished"
end

function process.scaling(run)
  local folder <close> = system.temporary_folder()
  local start_up = own_cost({ options = run.options, runs = 5 }, folder, peer.EMPTY_KERNEL)
  local rows =
    { { "what grows", "to", "ms", "ms of a tenth", "times", "MiB", "MiB of a tenth", "llc's MiB" } }
  for i, shape in ipairs(shapes) do
    local name, count, make = table.unpack(shape)
    local large, large_peak = own_cost(run, folder, make(count))
    local small, small_peak = own_cost(run, folder, make(count // 10))
    large, small = 1000 * (large - start_up), 1000 * (small - start_up)
    rows[i + 1] =
      { name, count, ("%.0f"):format(large), ("%.0f"):format(small), ("%.1f"):format(large / small),
      ("%.0f"):format(large_peak), ("%.0f"):format(small_peak), llc_peak(run, folder, make(count // 10)) }
  end
  print(common.columns(rows))
  print(("llc compiles the tenth, for at most %d s"):format(LLC_SECONDS))
end

function process.start_up(run, path)
  local folder <close> = system.temporary_folder()
  local RUNS = 30
  local shell = peer.timed(RUNS, system.output, { "true" })
  local ours =
    peer.timed(RUNS, system.output, peer.own_command(run.options.chip, path, folder.path .. "/k.o"))
  local llc = peer.timed(RUNS, system.output, peer.llc_command(run.options.chip, path))
  print(("%s: a small kernel takes %.1f ms as a whole process, %.2f of llc's %.1f ms"):format(
    run.options.chip, 1000 * (ours - shell), (ours - shell) / (llc - shell), 1000 * (llc - shell)))
end

return process
