-- Compile options, turned into what the core takes.
local check = require "wavekiln.check"

local options = {}

---@class wavekiln.PassEvent
---@field pass string
---@field name? string the function; nil for a pass over the whole module
---@field seconds number
---@field ir? string the result, if `print_after` selects the pass

---Any other key is a pass's option, as in `["PASS.OPTION"] = value`.
---@class wavekiln.Options
---@field chip? string by default the module's "target-cpu"
---@field os? "amdhsa"|"mesa3d"|"amdpal"|"none"
---@field engine? "native"|"llvm"
---@field output? "loadable"|"relocatable"
---@field wave? 32|64
---@field max_vgprs? integer
---@field max_sgprs? integer
---@field pipeline? "minimal"|"default"|"thorough"|wavekiln.Pipeline|wavekiln.Step[]
---@field llvm_passes? string an LLVM pass pipeline to run first, such as "default<O2>"
---@field convention? wavekiln.Convention|fun(f: wavekiln.FunctionDescription): wavekiln.Convention?
---@field environment? wavekiln.Environment
---@field entry? string the one entry point of a SPIR-V module to compile
---@field constants? table<integer|string, number|boolean|string> specialisation constants, by id or name
---@field bindings? wavekiln.BindingOptions where a SPIR-V shader finds its resources
---@field passes? wavekiln.Pass[] passes written in Lua that a pipeline given as text may name
---@field verify? boolean check the IR after each pass
---@field print_after? string a pass, or "all"
---@field after_pass? fun(event: wavekiln.PassEvent)
---@field time_limit_ms? integer fails a compile that takes longer
---@field cancel? fun(): boolean? asked about once a millisecond; a true result fails the compile

local function spelling(value)
  if type(value) == "number" then return tostring(math.tointeger(value) or value) end
  if type(value) == "string" then return (value:gsub("%z", "\\0")) end
  return type(value) == "boolean" and tostring(value) or "a " .. check.type_of(value)
end

local passed_as_values = {
  after_pass = true, cancel = true, convention = true, environment = true, passes = true,
  bindings = true, constants = true,
}

-- A pipeline that is not text becomes the options that stand for it. Those that are given win.
local function with_plain_pipeline(given)
  if type(given.pipeline) ~= "table" then return given end
  local plain = require "wavekiln.pipeline".new(given.pipeline, given.chip):options()
  for name, value in pairs(given) do
    if name == "passes" and plain.passes then
      table.move(check.type(value, "table", "passes"), 1, #value, #plain.passes + 1, plain.passes)
    elseif name ~= "pipeline" then
      plain[name] = value
    end
  end
  return plain
end

-- In the order of their names, so that an id and a name of one constant always give the same result.
local function add_constants(settings, constants)
  local names, values = {}, {}
  for key, value in pairs(check.type(constants, "table", "constants")) do
    local name = "constant@" .. spelling(key)
    local is_fraction = type(value) == "number" and not math.tointeger(value)
    names[#names + 1], values[name] = name, is_fraction and ("%.17g"):format(value) or spelling(value)
  end
  table.sort(names)
  for _, name in ipairs(names) do table.move({ name, values[name] }, 1, 2, #settings + 1, settings) end
end

--- The names and values, in turn, of the options that the core takes as text.
function options.settings(given)
  local settings = {}
  for _, name in ipairs(check.sorted_keys(given, "the options")) do
    if not passed_as_values[name] then
      settings[#settings + 1] = name
      settings[#settings + 1] = spelling(given[name])
    end
  end
  if given.constants ~= nil then add_constants(settings, given.constants) end
  return settings
end

local function print_event(event)
  if not event.ir then return end
  io.stderr:write("; after ", event.pass, "\n", event.ir, "\n")
end

-- The core's observer, or nil. An error that `after_pass` raises stops the compile and is put in `raised`.
local function observer(given, raised)
  local listener = given.after_pass or given.print_after and print_event
  if not listener then return nil end
  check.type(listener, "function", "after_pass")
  return function(pass, name, seconds, ir)
    local ok, problem = pcall(listener, { pass = pass, name = name, seconds = seconds, ir = ir })
    if not ok then raised[1] = problem or "after_pass raised an error" end
    return ok
  end
end

-- The passes written in Lua, as the core takes them. An error in one is put in `raised`.
local function host_passes(passes, raised)
  local list, seen = {}, {}
  for _, pass in ipairs(check.type(passes, "table", "passes")) do
    local function run(token)
      local finished, problem = require "wavekiln.handles".run(pass, token)
      if not finished then raised[1] = problem or "a pass raised an error" end
      return finished
    end
    check.type(pass, "wavekiln.Pass", "each of the passes")
    if not seen[pass] then list[#list + 1] = { run, pass.name, pass.description, pass.stage } end
    seen[pass] = true
  end
  return list
end

-- The core's cancel check, or nil. An error that it raises cancels the compile and is put in `raised`.
local function cancel_check(cancel, raised)
  if not cancel then return nil end
  check.type(cancel, "function", "cancel")
  return function()
    local ok, answer = pcall(cancel)
    if not ok then raised[1] = answer or "cancel raised an error" end
    return not ok or answer
  end
end

--- Calls a function of the core with `subject` and a script's options, and passes on its results.
function options.call(core_function, subject, given)
  given = with_plain_pipeline(check.type(given == nil and {} or given, "table", "the options"))
  local raised = {}
  local result, message, is_misuse = core_function(subject, options.settings(given), observer(given, raised),
    given.convention, given.environment, given.passes and host_passes(given.passes, raised),
    cancel_check(given.cancel, raised), given.bindings)
  if raised[1] then error(raised[1], 0) end
  return check.result(result, message, is_misuse)
end

return options
