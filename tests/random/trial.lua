-- One trial of a random program: its IR on the interpreter against its machine code on the simulator.
local Random = require "tests.random.random"
local generate = require "tests.random.generate"
local host = require "wavekiln.host"
local pipelines = require "tests.random.pipelines"
local shader = require "tests.random.shader"
local write = require "tests.random.write"
local wk = require "wavekiln"

local trial = {}

trial.targets = {
  { chip = "gfx900", wave = 64 },
  { chip = "gfx1100", wave = 32 },
  { chip = "gfx1200", wave = 32 },
  { chip = "gfx1100", wave = 64 },
  { chip = "gfx1200", wave = 64 },
}

local SECONDS_ALLOWED = 10

local function generation_of(name)
  for _, chip in ipairs(wk.chips()) do
    if chip.name == name then return chip.generation end
  end
  return "gfx"
end

local function runs_as_shader(chip) return generation_of(chip) == "r600" or generation_of(chip) == "r700" end

--- The set of features that programs for a chip may have. The R600 family flushes denormals, and has no
--- halves, doubles or flat addresses. Nor has gfx6 flat addresses.
function trial.features_of(chip)
  local generation = generation_of(chip)
  local allowed = { r600 = not generation:find("^gfx") }
  local lacks = allowed.r600 and { half = true, double = true, flat = true }
    or { flat = generation == "gfx6" }
  for _, feature in ipairs(generate.features) do allowed[feature] = not lacks[feature] end
  for _, feature in ipairs(runs_as_shader(chip) and shader.lacks or {}) do allowed[feature] = false end
  return allowed
end

--- The compile options for a seed. Calls pass values in fixed registers, so they get looser budgets.
function trial.options(seed, program, target, draws_pipeline)
  local random, has_calls = Random.new(~seed), program.functions[1] ~= nil
  local options = {
    chip = target.chip,
    wave = target.wave,
    verify = true,
    pipeline = random:pick { "minimal", "thorough", false, false, false, false } or nil,
    max_vgprs = random:chance(50) and random:pick(has_calls and { 48, 64 } or { 12, 16, 24, 32, 48 }) or nil,
    max_sgprs = random:chance(40) and random:pick(has_calls and { 56, 72 } or { 24, 32, 48 }) or nil,
  }
  if draws_pipeline then options.pipeline = pipelines.draw(random, target.chip) end
  return options
end

--- All that a trial needs besides the options, as plain data.
function trial.case(seed, program)
  local text, slots = write.program(program)
  local sizes = {}
  for _, parameter in ipairs(program.kernel.parameters) do
    if not parameter.deleted then sizes[#sizes + 1] = parameter.type.bits // 8 end
  end
  return { seed = seed, text = text, slots = slots, group = program.group, groups = program.groups,
    sizes = sizes }
end

local function input_bytes(seed)
  local random, words = Random.new(seed), {}
  for i = 1, write.INPUT_BYTES // 8 do
    local bits = random:bits()
    local edges = { 0, -1, bits & 0x0000000700000007, bits & 0x8000800080008000, bits | 0x7fff7fff7fff7fff }
    words[i] = string.pack("<i8", edges[random:between(1, 16)] or bits)
  end
  return table.concat(words)
end

local function launch(case, input)
  local out = wk.buffer(case.slots * case.group * case.groups * write.CELL_BYTES)
  local args = { out, wk.buffer(input) }
  for i, size in ipairs(case.sizes) do args[#args + 1] = input:sub(8 * i + 1, 8 * i + size) end
  return { grid = { case.group * case.groups }, group = { case.group }, args = args }, out
end

local function difference(case, got, expected)
  for at = 0, #expected - 4, 4 do
    local a, b = string.unpack("<I4", got, at + 1), string.unpack("<I4", expected, at + 1)
    if a ~= b then
      local cell, items = at // write.CELL_BYTES, case.group * case.groups
      return ("wrong value: work-item %d, slot %d, byte %d (out + %d) is 0x%08x, not 0x%08x"):format(
        cell % items, cell // items, at % write.CELL_BYTES, at, a, b)
    end
  end
end

local function over_budget(program, options)
  local used = assert(program:stats("test")).vgprs
  if options.engine == "llvm" or used <= (options.max_vgprs or used) then return nil end
  return ("over budget: %d VGPRs"):format(used)
end

local function run_kernel(_, program, given)
  local ran, fault = program:run("test", given)
  return ran and given.args[1]:bytes(), fault
end

local function simulate(case, input, program, expected, run)
  local got, fault = run(case, program, (launch(case, input)))
  if not got then return "simulator: " .. fault end
  return got ~= expected and difference(case, got, expected) or nil
end

-- A budget may be refused, but then the one that the refusal names must work. Returns the options used too.
local function compile(module, given)
  local options, raised = {}, {}
  for name, value in pairs(given) do options[name] = value end
  while true do
    local program, refusal = wk.compile(module, options)
    local name, least = (refusal or ""):match("(max_%lgprs) = (%d+)")
    if not name or not options[name] or raised[name] then return program, refusal, options end
    options[name], raised[name] = tonumber(least), true
  end
end

local function compare(case, module, options_list)
  local input = input_bytes(case.seed)
  local given, out = launch(case, input)
  local interpreted, fault = module:interpret("test", given)
  if not interpreted then return "1 interpreter: " .. fault end
  for i, drawn in ipairs(options_list) do
    local as_shader = runs_as_shader(drawn.chip)
    local source = as_shader and assert(wk.parse(shader.text(case), "shader.ll")) or module
    local program, refusal, options = compile(source, drawn)
    local problem = not program and "compile: " .. refusal
      or simulate(case, input, program, out:bytes(), as_shader and shader.run or run_kernel)
      or over_budget(program, options)
    if problem then return i .. " " .. problem end
  end
  return ""
end

--- Nil if all is right with each of the options. Else what is wrong, and with which options.
--- A crash or a hang is a problem like any other, unless `in_process` leaves it to a debugger.
function trial.run(case, options_list, in_process)
  local module, refusal = wk.parse(case.text, "random.ll")
  if not module then return "import: " .. refusal, options_list[1] end
  local function work() return compare(case, module, options_list) end
  local verdict, death = (in_process and work or host.isolated)(work, case.seconds or SECONDS_ALLOWED)
  if verdict == "" then return nil end
  if verdict then return verdict:match("^%d+ (.*)"), options_list[tonumber(verdict:match("^%d+"))] end
  for _, options in ipairs(options_list[2] and options_list or {}) do
    local problem = trial.run(case, { options })
    if problem then return problem, options end
  end
  return "crash: " .. death, options_list[1]
end

--- What problems with one likely cause have in common: the first line, less places, names and numbers.
function trial.signature(problem)
  local cause = problem:match("[^\n]*"):gsub("in function '.-': ", "")
  return cause:gsub("0x%x+", ""):gsub("%d+", ""):sub(1, 100)
end

return trial
