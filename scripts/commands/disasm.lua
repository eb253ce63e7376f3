local common = require "wavekiln.commands.common"
local wk = require "wavekiln"

local disasm = { summary = "Show the listing of a code object." }

function disasm.describe(command)
  command:argument("object", "An ELF code object from any compiler.")
end

function disasm.run(given)
  local file <close> = common.need(io.open(given.object, "rb"))
  local bytes, problem = file:read("a")
  common.need(bytes, problem and given.object .. ": " .. problem)
  common.write("-", common.need(common.need(wk.load(bytes, given.object)):asm()))
end

return disasm
