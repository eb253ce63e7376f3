-- What darktable's kernels cost beside libLLVM's code: estimated cycles, and scratch under register budgets.
local common = require "wavekiln.commands.common"
local corpus = require "scripts.lib.corpus"
local launches = require "scripts.lib.darktable_launches"
local peer = require "scripts.benchmark.peer"
local wk = require "wavekiln"

local code = {}

local function compile_both(run, path, max_vgprs)
  local module, options = assert(wk.read(path)), { max_vgprs = max_vgprs }
  for name, value in pairs(run.options) do options[name] = options[name] or value end
  options.output = "loadable"
  return assert(wk.compile(module, options)),
    assert(wk.compile(module, { chip = options.chip, engine = "llvm", max_vgprs = max_vgprs }))
end

function code.cycles(run)
  local rows = {}
  for i, case in ipairs(launches) do
    local file, kernel, launch = table.unpack(case)
    local ours, llc = compile_both(run, corpus.darktable(run.options.chip, "%-" .. file .. "$")[1].bitcode)
    rows[i] = { kernel, assert(ours:run(kernel, launch)).cycles, assert(llc:run(kernel, launch)).cycles }
  end
  local mean = peer.mean(rows, function(row) return row[2] / row[3] end)
  print(common.columns { { "kernel", "estimated cycles", "llc" }, table.unpack(rows) })
  print(("%s: estimated cycles are %.3f of llc's"):format(run.options.chip, mean))
end

function code.scratch(run, paths)
  for _, budget in ipairs { 32, 64 } do
    local own_bytes, llc_bytes, worse = 0, 0, 0
    for _, path in ipairs(paths) do
      local ours, llc = compile_both(run, path, budget)
      for _, name in ipairs(ours:kernels()) do
        local own, theirs = ours:stats(name).scratch_bytes, llc:stats(name).scratch_bytes
        own_bytes, llc_bytes, worse = own_bytes + own, llc_bytes + theirs, worse + (own > theirs and 1 or 0)
      end
    end
    print(("%s, %d VGPRs: %d bytes of scratch beside llc's %d; %d kernels have more than llc's"):format(
      run.options.chip, budget, own_bytes, llc_bytes, worse))
  end
end

return code
