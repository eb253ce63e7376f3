local common = require "wavekiln.commands.common"

local compile = { summary = "Compile a file to a code object or a listing." }

function compile.describe(command)
  command:argument("file", common.INPUTS)
  common.describe_compile_options(command)
  command:option("-o --output", "Where to write; - is the standard output. By default NAME.o in the " ..
    "current folder, and the standard output with -S."):argname("<out>")
  command:flag("-S", "Write the listing instead of the object."):target("listing")
  command:flag("--verify", "Check the IR after each pass.")
  command:option("--print-after", "Show the IR after this pass, or after all."):argname("<pass>")
  command:flag("--time-passes", "Show the time that each pass took.")
end

local function default_output(given)
  if given.listing then return "-" end
  return given.file:match("[^/]*$"):gsub("(.)%.[^.]*$", "%1") .. ".o"
end

function compile.run(given)
  local options = common.compile_options(given)
  local note_time, times = common.pass_timer(1)
  options.verify = given.verify or options.verify
  options.print_after = given.print_after or options.print_after
  if given.time_passes then
    function options.after_pass(event)
      note_time(event)
      if event.ir then io.stderr:write("; after ", event.pass, "\n", event.ir, "\n") end
    end
  end
  local program = common.compile(given, options)
  if given.time_passes then io.stderr:write(times()) end
  local bytes = given.listing and common.need(program:asm()) or program:bytes()
  common.write(given.output or default_output(given), bytes)
end

return compile
