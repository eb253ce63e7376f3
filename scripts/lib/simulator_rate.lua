-- How many wave instructions the simulator runs in a second of processor time, on darktable's kernels.
local corpus = require "scripts.lib.corpus"
local launches = require "scripts.lib.darktable_launches"
local wk = require "wavekiln"

local simulator_rate = {}

local SIDE, RUNS = 256, 5

local function measure_launch(program, kernel, launch)
  local instructions, seconds = 0, math.huge
  for _ = 1, RUNS do
    local started = os.clock()
    instructions = assert(program:run(kernel, launch)).instructions
    seconds = math.min(seconds, os.clock() - started)
  end
  return { name = kernel, instructions = instructions, seconds = seconds, rate = instructions / seconds }
end

--- Runs each launch of darktable_launches.lua on pictures of 256 by 256, compiled with the options. A
--- launch's time is the least of five calls of `program:run`, which includes loading, setting up and
--- decoding.
---@param options table compile options, with `chip` and perhaps `wave`
---@return number rate the harmonic mean, which is the rate of a mix with equally many instructions of each
---@return { name: string, instructions: integer, seconds: number, rate: number }[] kernels
function simulator_rate.measure(options)
  local kernels, seconds_each = {}, 0
  for i, case in ipairs(launches.of_side(SIDE)) do
    local file, kernel, launch = table.unpack(case)
    local module = assert(wk.read(corpus.darktable(options.chip, "^darktable%-" .. file .. "$")[1].bitcode))
    kernels[i] = measure_launch(assert(wk.compile(module, options)), kernel, launch)
    seconds_each = seconds_each + 1 / kernels[i].rate
  end
  return #kernels / seconds_each, kernels
end

return simulator_rate
