-- Running and timing llc, and Wavekiln beside it.
local host = require "wavekiln.host"
local system = require "scripts.lib.system"

local peer = {}

peer.EMPTY_KERNEL = "define amdgpu_kernel void @empty() { ret void }\n"

function peer.is_r600(chip) return not chip:find("^gfx") end

--- The least wall-clock time that the action takes in so many runs, and its result.
function peer.timed(runs, action, ...)
  local least, result = math.huge, nil
  for _ = 1, runs do
    local started = host.now()
    result = action(...)
    least = math.min(least, host.now() - started)
  end
  return least, result
end

function peer.llc_command(chip, path)
  local triple = peer.is_r600(chip) and "r600--" or "amdgcn-amd-amdhsa"
  return { "llc-22", "-O2", "-mtriple=" .. triple, "-mcpu=" .. chip, "-filetype=obj", "-o", "-", path }
end

function peer.own_command(chip, path, object)
  return { arg[-1], "compile", path, "--chip", chip, "--set", "output=relocatable", "-o", object }
end

--- llc's object, or nil if it fails.
function peer.llc(chip, path)
  local status, object = system.run(peer.llc_command(chip, path))
  return status == 0 and object or nil
end

--- The geometric mean of what `figure` gives for each of the items.
function peer.mean(items, figure)
  local logarithm = 0
  for _, item in ipairs(items) do logarithm = logarithm + math.log(figure(item)) end
  return math.exp(logarithm / #items)
end

return peer
