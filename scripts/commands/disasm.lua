local common = require "wavekiln.commands.common"
local wk = require "wavekiln"

local disasm = { summary = "Show the listing of a code object." }

function disasm.describe(command)
  command:argument("object", "An ELF code object from any compiler.")
end

function disasm.run(given)
  local bytes = common.read_file(given.object)
  common.write("-", common.need(common.need(wk.load(bytes, given.object)):asm()))
end

return disasm
