-- The command line.
local command_names = { "compile", "stats", "report", "assemble", "disasm", "tune", "chips", "passes" }

local function is_command(word)
  for _, name in ipairs(command_names) do
    if word == name then return true end
  end
  return false
end

local function is_script(word)
  if not word or word:find("^%-") or is_command(word) then return false end
  local file <close> = io.open(word)
  return file ~= nil or word:find("[./]") ~= nil
end

local function complain(message)
  io.stderr:write("wavekiln: ", tostring(message), "\n")
end

local function with_traceback(problem)
  return debug.traceback(tostring(problem), 2)
end

-- As in the stand-alone interpreter, the script is arg[0] and the program arg[-1].
local function run_script(words)
  local script, problem = loadfile(words[1])
  if script then
    _G.arg = table.move(words, 0, #words, -1, {})
    local finished
    finished, problem = xpcall(script, with_traceback, table.unpack(words, 2))
    if finished then return 0 end
  end
  complain(problem)
  return 1
end

-- Loading every command takes longer than a small compile, so `only` may name the one that is wanted.
local function make_parser(only)
  local common = require "wavekiln.commands.common"
  local parser = require "argparse"("wavekiln", "An AMD GPU compiler back end that Lua scripts drive.")
    :usage("Usage: wavekiln SCRIPT.lua [ARG...]\n       wavekiln <command> ...")
    :command_target("command")
    :help_max_width(100)
  parser:flag("--version", "Show the version and exit."):action(function()
    print("wavekiln " .. require "wavekiln".version)
    os.exit(0, true)
  end)
  for _, name in ipairs(is_command(only) and { only } or command_names) do
    local command = require("wavekiln.commands." .. name)
    command.describe(parser:command(name, command.summary))
  end
  function parser.error(command, message)
    common.usage_error(message .. "\n\n" .. command:get_usage())
  end
  return parser
end

local function run_command(words)
  local given = make_parser(words[1]):parse(words)
  require("wavekiln.commands." .. given.command).run(given)
end

--- Takes the program's words, and returns its exit status.
local function run(words)
  if is_script(words[1]) then return run_script(words) end
  local finished, problem = xpcall(run_command, function(problem)
    return type(problem) == "table" and problem or { status = 1, message = with_traceback(problem) }
  end, words)
  if finished then return 0 end
  complain(problem.message)
  return problem.status
end

return { run = run, make_parser = make_parser }
