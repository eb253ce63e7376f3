local common = require "wavekiln.commands.common"
local wk = require "wavekiln"

local chips = { summary = "List the chips." }

function chips.describe() end

function chips.run()
  local rows = { { "chip", "generation", "waves", "engines" } }
  for _, chip in ipairs(wk.chips()) do
    local waves = chip.wave32 and chip.wave64 and "32 64" or chip.wave32 and "32" or "64"
    rows[#rows + 1] = { chip.name, chip.generation, waves, chip.native and "native llvm" or "llvm" }
  end
  common.write("-", common.columns(rows))
end

return chips
