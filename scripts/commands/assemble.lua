local common = require "wavekiln.commands.common"
local wk = require "wavekiln"

local assemble = { summary = "Assemble a listing into a relocatable code object." }

function assemble.describe(command)
  command:argument("file", "A listing, from Wavekiln or llc or written by hand.")
  command:option("--chip", "The chip, if the listing does not name its target.")
  command:option("-o --output", "Where to write; - is the standard output. By default NAME.o in the " ..
    "current folder."):argname("<out>")
end

function assemble.run(given)
  local program = common.need(wk.assemble(common.read_file(given.file), given.file, given.chip))
  common.write(given.output or given.file:match("[^/]*$"):gsub("(.)%.[^.]*$", "%1") .. ".o", program:bytes())
end

return assemble
