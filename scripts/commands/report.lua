local common = require "wavekiln.commands.common"
local source_texts = require "wavekiln.commands.report_sources"

local report = { summary = "Write an HTML page with a shader's listing, source, registers and control flow." }

function report.describe(command)
  command:argument("file", common.INPUTS)
  common.describe_compile_options(command)
  command:option("--kernel", "The entry point or function to show; by default every entry point.")
  command:option("-o --output", "Where to write; - is the standard output. By default FILE.html in the " ..
    "current folder."):argname("<page.html>")
end

-- Only the native GCN back end annotates its code.
local function can_annotate(options)
  if options.engine == "llvm" then return false end
  for _, pass in ipairs(common.need(common.use(require "wavekiln".passes, options.chip))) do
    if pass.name == "write-stream" then return true end
  end
  return false
end

function report.run(given)
  local options = common.compile_options(given)
  options["write-stream.annotate"] = can_annotate(options) or nil
  local program = common.compile(given, options)
  local names = given.kernel and { given.kernel } or common.need(program:kernels())
  common.need(names[1], given.file .. ": there is no entry point; name a function with --kernel")
  common.need(common.use(program.stats, program, names[1]))
  local page = require "wavekiln.commands.report_page"(given.file, program, names, source_texts(given.file))
  common.write(given.output or given.file:match("[^/]*$") .. ".html", page)
end

return report
