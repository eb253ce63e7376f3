-- One trial, as a worker runs it: compile, and then, unless the code is known already, run, compare and
-- measure.
local check = require "wavekiln.check"
local core = require "wavekiln.core"
local json = require "dkjson"
local launches = require "wavekiln.launch"
local wk = require "wavekiln"

local Bench = {}
Bench.__index = Bench

local MOST_MESSAGE_BYTES, MOST_MODULES = 500, 64

-- How a figure of several kernels becomes one. Any other is summed.
local is_greatest = { vgprs = true, sgprs = true, scratch_bytes = true, lds_bytes = true, wave_size = true }

local function digest(text) return ("%016x"):format(core.hash(text)) end

local function need(value, message)
  if not value then error(message, 0) end
  return value
end

local function new(source, space, given)
  return setmetatable({ source = source, space = space, given = given, kernel = given.kernel,
    modules = {}, module_count = 0, runs = given.launch ~= nil or given.measure ~= nil }, Bench)
end

function Bench:module(candidate)
  if type(self.source) ~= "function" then return self.source end
  local setting = self.space:setting(candidate)
  if not self.modules[setting] then
    if self.module_count == MOST_MODULES then self.modules, self.module_count = {}, 0 end
    self.modules[setting] = need(self.source(self.space:point(candidate)))
    self.module_count = self.module_count + 1
  end
  return self.modules[setting]
end

--- The program and the digest of its bytes. Raises an error if there is none.
function Bench:compile(candidate)
  local program = need(wk.compile(self:module(candidate), self.space:options(candidate)))
  return program, digest(program:bytes())
end

function Bench:static_metrics(program)
  local names, metrics = self.kernel and { self.kernel } or need(program:kernels()), {}
  need(names[1], "the module has no kernel; name the function to tune as `kernel`")
  for _, kernel in ipairs(names) do
    for name, value in pairs(need(program:stats(kernel))) do
      local so_far = metrics[name] or 0
      metrics[name] = is_greatest[name] and math.max(so_far, value) or so_far + value
    end
  end
  if names[2] then metrics.waves = metrics.waves / #names end
  return metrics
end

--- With memory of its own.
function Bench:launch(candidate)
  local point, launch = self.space:point(candidate), self.given.launch
  launch = launches.copy(type(launch) == "function" and launch(point) or launch)
  launch.group = self.space.by_name.group and not self.space.by_name.group.is_parameter and point.group
    or launch.group
  return launch
end

local function memory_of(launch)
  local contents = {}
  local function note(name, argument)
    local class = check.type_of(argument)
    if class == "wavekiln.Buffer" or class == "wavekiln.Image" then
      contents[#contents + 1] = { name = name, bytes = argument:bytes() }
    end
  end
  for i, argument in ipairs(launch.args or {}) do note(i, argument) end
  for _, name in ipairs(check.sorted_keys(launch.inputs or {})) do note(name, launch.inputs[name]) end
  return contents
end

-- Everything in a launch, as text.
local function describe(launch)
  local parts = { table.concat(launch.grid, "x"), table.concat(launch.group or {}, "x"),
    table.concat(launch.offset or {}, "x") }
  for _, argument in ipairs(launch.args or {}) do
    local is_plain = type(argument) == "number" or type(argument) == "string"
    parts[#parts + 1] = is_plain and argument or type(argument) == "table" and argument.size or "-"
  end
  for _, memory in ipairs(memory_of(launch)) do parts[#parts + 1] = digest(memory.bytes) end
  return table.concat(parts, " ")
end

--- Raises the error that `wk.compile` would for a misused option.
function Bench:check_options(candidate)
  self.empty = self.empty or assert(wk.parse(""))
  wk.compile(self.given.options.chip and self.empty or self:module(candidate), self.space:options(candidate))
end

--- Compiles and runs the baseline, whose results the others must give. Returns what identifies the input,
--- or nil and what is wrong with it.
function Bench:prepare()
  local baseline = self.space:baseline()
  local has_module, module = pcall(self.module, self, baseline)
  if not has_module then return nil, module end
  local program, problem = wk.compile(module, self.space:options(baseline))
  if not program then return nil, problem end
  local identity = { module = digest(assert(module:ir())), code = digest(program:bytes()),
    kernel = self.kernel, measure = self.given.measure and true }
  if not self.given.launch then return identity end
  local kernels, launch = assert(program:kernels()), self:launch(baseline)
  self.kernel = self.kernel or not kernels[2] and kernels[1]
    or check.misuse("the module has %d kernels; name the one to launch as `kernel`", #kernels)
  identity.kernel, identity.launch = self.kernel, digest(describe(launch))
  local ran, fault = program:run(self.kernel, launch)
  self.expected = memory_of(launch)
  return ran and identity, fault
end

local function first_difference(self, launch)
  local compare, contents = self.given.compare, memory_of(launch)
  if #contents ~= #self.expected then return "the launch has other buffers than the baseline's" end
  for i, got in ipairs(contents) do
    local expected = self.expected[i].bytes
    if got.bytes ~= expected and not (compare and compare(got.bytes, expected, got.name)) then
      return ("argument %s differs from the baseline's"):format(got.name)
    end
  end
  return nil
end

local function measure(self, program, candidate, metrics)
  local launch = self.given.launch and self:launch(candidate)
  local figures = need(self.given.measure(program, self.space:point(candidate), launch))
  for name, value in pairs(type(figures) == "table" and figures or { measured = figures }) do
    need(type(name) == "string" and type(value) == "number" and math.abs(value) < math.huge,
      "`measure` must return a finite number, or a table of them by name")
    metrics[name] = value
  end
end

local function run(self, program, candidate, outcome)
  if self.given.launch then
    local launch = self:launch(candidate)
    local counters = need(program:run(self.kernel, launch))
    local difference = first_difference(self, launch)
    if difference then return { status = "wrong", code = outcome.code, message = difference } end
    local metrics = outcome.metrics
    metrics.cycles, metrics.wave_cycles = counters.cycles, counters.wave_cycles
    metrics.executed, metrics.resident_waves = counters.instructions, counters.resident_waves
  end
  if self.given.measure then measure(self, program, candidate, outcome.metrics) end
  return outcome
end

--- The function with which a worker answers. A candidate's numbers get its outcome as JSON, or, if the
--- code is still to be run, just its digest. The message "run" then gets the outcome.
function Bench:answerer()
  local candidate, program, outcome
  local function answer(message)
    if message == "run" then return json.encode(run(self, program, candidate, outcome)) end
    candidate, program = {}, nil
    for number in message:gmatch("%d+") do candidate[#candidate + 1] = math.tointeger(number) end
    local code
    program, code = self:compile(candidate)
    outcome = { status = "ok", code = code, metrics = self:static_metrics(program) }
    return self.runs and code or json.encode(outcome)
  end
  return function(message)
    local finished, reply = pcall(answer, message)
    if finished then return reply end
    reply = tostring(reply or "`measure` or the module's function gave nothing"):sub(1, MOST_MESSAGE_BYTES)
    return json.encode { status = "failed", message = reply }
  end
end

return { new = new }
