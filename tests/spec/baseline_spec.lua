-- Holds the size and occupancy of real kernels to tests/baseline.json. After a change that is meant to move
-- them: SAVE_BASELINE=1 build/wavekiln tests/run.lua baseline
local corpus = require "scripts.lib.corpus"
local system = require "scripts.lib.system"

local FILES = { "bilateral", "demosaic_rcd", "gaussian", "nlmeans", "sharpen" }

local function absolute(path) return system.lines { "realpath", path }[1] end

-- The baseline knows files by name, and the cache's names depend on where it is.
local function stats(...)
  local folder <close> = system.temporary_folder()
  for _, name in ipairs(FILES) do
    local bitcode = corpus.darktable("gfx1100", "%-" .. name .. "$")[1].bitcode
    system.write(("%s/%s.bc"):format(folder.path, name), system.read(bitcode))
  end
  return system.run { "env", "-C", folder.path, absolute(arg[-1]), "stats", ".", "--chip", "gfx1100,gfx1200",
    ... }
end

local function compare(...)
  return stats("--baseline", absolute("tests/baseline.json"), "--threshold", "instructions=3%",
    "--threshold", "total.instructions=0.5%", "--threshold", "waves=0", "--threshold", "vanished=0", ...)
end

describe("the instruction counts", function()
  it("are no worse than the baseline's", function()
    if os.getenv("SAVE_BASELINE") then stats("--save", absolute("tests/baseline.json")) end
    local status, report, errors = compare()
    assert(status == 0, report .. errors)
  end)

  it("would be with the minimal pipeline", function()
    local status, report, errors = compare("--set", "pipeline=minimal")
    assert.equal(1, status)
    assert.matches("instructions", report .. errors)
  end)
end)
