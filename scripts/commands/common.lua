-- What the subcommands share: ending with a status, compile options, and output.
local host = require "wavekiln.host"
local wk = require "wavekiln"

local common = {}

function common.usage_error(message)
  error { status = 2, message = message }
end

--- Like `assert`, but ends the command as a failed job.
function common.need(value, message)
  if not value then error { status = 1, message = message } end
  return value
end

--- Writes to the file, whole or not at all, or to the standard output if the path is "-".
function common.write(path, bytes)
  if path ~= "-" then return common.need(host.write_file(path, bytes)) end
  local written, problem = io.stdout:write(bytes)
  return common.need(written, problem and "standard output: " .. problem)
end

function common.describe_compile_options(command)
  command:option("--chip", "The chip, by LLVM's name; `wavekiln chips` lists them.")
  command:option("--options", "A Lua file that returns a table of compile options."):argname("<file>")
  command:option("--set", "A compile option, or a pass's as PASS.OPTION=VALUE. Wins over --options.")
    :argname("<name=value>"):count("*")
end

--- Runs a Lua file that returns a table.
function common.read_table(path)
  local finished, options = pcall(common.need(loadfile(path, "t")))
  common.need(finished, options)
  common.need(type(options) == "table", path .. ": an options file must return a table")
  return options
end

function common.compile_options(given)
  local options = given.options and common.read_table(given.options) or {}
  for _, setting in ipairs(given.set) do
    local name, value = setting:match("^([^=]+)=(.*)$")
    if not name then common.usage_error(("--set needs NAME=VALUE, not '%s'"):format(setting)) end
    options[name] = value
  end
  options.chip = given.chip or options.chip
  return options
end

--- Reads and compiles a file. What the library calls misuse is wrong usage here.
function common.compile(path, options)
  local used_rightly, program, problem = pcall(wk.compile, common.need(wk.read(path)), options)
  if not used_rightly then common.usage_error(program) end
  for _, warning in ipairs(common.need(program, problem):warnings()) do
    io.stderr:write("wavekiln: warning: ", warning, "\n")
  end
  return program
end

--- Rows of cells as text. Columns that hold numbers are aligned to the right.
function common.columns(rows)
  local widths, numeric, lines = {}, {}, {}
  for _, row in ipairs(rows) do
    for i, cell in ipairs(row) do
      widths[i] = math.max(widths[i] or 0, #tostring(cell))
      numeric[i] = numeric[i] or tonumber(cell) ~= nil
    end
  end
  for n, row in ipairs(rows) do
    local cells = {}
    for i, cell in ipairs(row) do
      local padding = (" "):rep(widths[i] - #tostring(cell))
      cells[i] = numeric[i] and padding .. cell or cell .. padding
    end
    lines[n] = table.concat(cells, "  "):gsub(" +$", "") .. "\n"
  end
  return table.concat(lines)
end

--- A listener for `after_pass`, and a function that gives the times so far, divided by `runs`, as a table.
function common.pass_timer(runs)
  local order, seconds, total = {}, {}, 0
  local function listen(event)
    if not seconds[event.pass] then order[#order + 1] = event.pass end
    seconds[event.pass], total = (seconds[event.pass] or 0) + event.seconds, total + event.seconds
  end
  local function row(name, time)
    return { name, ("%.3f"):format(1e3 * time / runs),
      ("%.1f"):format(total > 0 and 100 * time / total or 0) }
  end
  return listen, function()
    local rows = { { "pass", "ms", "%" } }
    for i, pass in ipairs(order) do rows[i + 1] = row(pass, seconds[pass]) end
    rows[#rows + 1] = row("total", total)
    return common.columns(rows)
  end
end

return common
