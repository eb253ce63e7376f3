-- How many wave instructions the simulator runs in a second of processor time, on darktable's kernels.
local corpus = require "scripts.lib.corpus"
local launches = require "scripts.lib.darktable_launches"
local wk = require "wavekiln"

local simulator_rate = {}

-- Each launch is repeated until it has run this many, so that the kernels weigh alike.
local INSTRUCTIONS_PER_KERNEL = 1000000
local SIDE = 256

local function measure_launch(program, kernel, launch)
  local instructions, started = 0, os.clock()
  repeat
    instructions = instructions + assert(program:run(kernel, launch)).instructions
  until instructions >= INSTRUCTIONS_PER_KERNEL
  local seconds = os.clock() - started
  return { name = kernel, instructions = instructions, seconds = seconds, rate = instructions / seconds }
end

--- Runs each launch of darktable_launches.lua, compiled with the options. The time is all of `program:run`,
--- setting up and decoding included.
---@param options table compile options, with `chip` and perhaps `wave`
---@return number rate all the instructions over all the time
---@return { name: string, instructions: integer, seconds: number, rate: number }[] kernels
function simulator_rate.measure(options)
  local kernels, instructions, seconds = {}, 0, 0
  for i, case in ipairs(launches.of_side(SIDE)) do
    local file, kernel, launch = table.unpack(case)
    local module = assert(wk.read(corpus.darktable(options.chip, "^darktable%-" .. file .. "$")[1].bitcode))
    kernels[i] = measure_launch(assert(wk.compile(module, options)), kernel, launch)
    instructions, seconds = instructions + kernels[i].instructions, seconds + kernels[i].seconds
  end
  return instructions / seconds, kernels
end

return simulator_rate
