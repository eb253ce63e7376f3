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

function common.read_file(path)
  local file <close> = common.need(io.open(path, "rb"))
  local bytes, problem = file:read("a")
  return common.need(bytes, problem and path .. ": " .. problem)
end

--- Like calling the function, but what the library calls misuse is wrong usage here.
function common.use(action, ...)
  local used_rightly, result, problem = pcall(action, ...)
  if not used_rightly then common.usage_error(result) end
  return result, problem
end

common.INPUTS = "SPIR-V, GLSL, HLSL, OpenCL C, LLVM text or bitcode, or Wavekiln's IR text."

local function describe_read_options(command)
  command:option("-D --define", "A macro for GLSL, HLSL or OpenCL C."):argname("<name[=value]>"):count("*")
  command:option("-I --include", "A folder to search for included files."):argname("<folder>"):count("*")
  command:option("--language", "glsl, hlsl or opencl, if the file's name does not tell.")
  command:option("--stage", "vert, frag or comp, if the file's name does not tell.")
  command:option("--entry", "The entry point of HLSL; by default main.")
  command:option("--source-flag", "One more word for glslc or clang, as in --source-flag=-cl-std=CL2.0.")
    :argname("<word>"):count("*")
end

--- With `several`, the chips are the list `chips` in what is given.
function common.describe_compile_options(command, several)
  if several then
    command:option("--chip", "Chips by LLVM's names, separated by commas; `wavekiln chips` lists them.")
      :count("*"):target("chips"):argname("<chip,...>")
  else
    command:option("--chip", "The chip, by LLVM's name; `wavekiln chips` lists them.")
  end
  command:option("--options", "A Lua file that returns a table of compile options."):argname("<file>")
  command:option("--set", "A compile option, or a pass's as PASS.OPTION=VALUE. Wins over --options.")
    :argname("<name=value>"):count("*")
  describe_read_options(command)
end

local OPTIONS_VERSION = "1"

--- Runs a Lua file that returns a table. As for `loadfile`, it may start with a byte-order mark or with #.
function common.read_table(path)
  local text = common.read_file(path):gsub("^\xef\xbb\xbf", ""):gsub("^#", "--")
  local version = text:match("^%-%- wavekiln%-options (%d+)") or OPTIONS_VERSION
  common.need(version == OPTIONS_VERSION, ("%s: the options have format version %s, and only %s can be read")
    :format(path, version, OPTIONS_VERSION))
  local finished, options = pcall(common.need(load(text, "@" .. path, "t")))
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

--- Refuses an unknown chip before any work starts.
function common.check_chip(chip)
  if chip then common.use(wk.passes, chip) end
end

function common.read_options(given)
  return { defines = given.define, includes = given.include, language = given.language, stage = given.stage,
    entry = given.entry, flags = given.source_flag }
end

--- Sets the target, which OpenCL C depends on, from compile options.
function common.for_target(reading, options)
  reading.chip, reading.os = options.chip, options.os
  return reading
end

--- Each of them once.
function common.warn(warnings)
  local is_shown = {}
  for _, warning in ipairs(warnings) do
    if not is_shown[warning] then io.stderr:write("wavekiln: warning: ", warning, "\n") end
    is_shown[warning] = true
  end
end

--- The module in `given.file`, for these compile options.
function common.read(given, options)
  local reading = common.for_target(common.read_options(given), options)
  local module = common.need(common.use(wk.read, given.file, reading))
  common.warn(module:warnings())
  return module
end

function common.compile(given, options)
  local program = common.need(common.use(wk.compile, common.read(given, options), options))
  common.warn(program:warnings())
  return program
end

--- What would gain a wave, from the figures of `program:occupancy`; empty if nothing would.
function common.next_wave(occupancy)
  local parts = {}
  for _, resource in ipairs { "vgprs", "sgprs", "lds_bytes" } do
    local excess = occupancy["excess_" .. resource]
    parts[#parts + 1] = excess > 0 and ("-%d %s"):format(excess, resource) or nil
  end
  return table.concat(parts, " ")
end

--- With nothing that a terminal would act on.
function common.printable(text)
  return (text:gsub("%c", function(c) return ("\\x%02x"):format(c:byte()) end))
end

local function width_of(cell) return utf8.len(tostring(cell)) or #tostring(cell) end

--- Rows of cells as text. Columns that hold numbers are aligned to the right.
function common.columns(rows)
  local widths, numeric, lines = {}, {}, {}
  for _, row in ipairs(rows) do
    for i, cell in ipairs(row) do
      widths[i] = math.max(widths[i] or 0, width_of(cell))
      numeric[i] = numeric[i] or tonumber(cell) ~= nil
    end
  end
  for n, row in ipairs(rows) do
    local cells = {}
    for i, cell in ipairs(row) do
      local padding = (" "):rep(widths[i] - width_of(cell))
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
