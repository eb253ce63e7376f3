-- Compiles piglit's OpenCL tests and runs them on the simulator. See docs/testing.md.
package.path = arg[0]:gsub("[^/]*$", "../?.lua;", 1) .. package.path
local corpus = require "scripts.lib.corpus"
local host = require "wavekiln.host"
local values = require "scripts.lib.piglit_values"
local wk = require "wavekiln"

local parser = require "argparse"("piglit.lua", "Check results against piglit's expected values.")
parser:option("--chip", "A chip to test; by default gfx900, gfx1100 and gfx1200."):count("*")
parser:option("--options", "A Lua file that returns more compile options.")
parser:option("--match", "Only files whose name has this Lua pattern."):count("*")
parser:flag("--quick", "Only a few files of each kind.")
local given = parser:parse()

local quick_patterns = {
  "^for%-loop$", "^switch%-case$", "^local%-memory$", "^global%-offset$", "^image%-read%-2d$",
    "^image%-write%-2d$",
  "^calls%-struct$", "^scalar%-arithmetic%-long$", "^scalar%-arithmetic%-double$", "^vector%-conversion$",
  "^program%-scope%-arrays$", "^atomic_cmpxchg%-local$", "^builtin%-float%-sin%-",
    "^builtin%-char%-mad_sat%-",
  "^vstore%-short%-private$",
}

-- Five tests reach past the end of their buffers, which the simulator would refuse.
local BUFFER_SLACK = ("\0"):rep(256)
local SECONDS_PER_FILE = 60

local function is_selected(name)
  local patterns = given.quick and quick_patterns or given.match
  for _, pattern in ipairs(patterns) do
    if name:find(pattern) then return true end
  end
  return #patterns == 0
end

local function make_argument(argument, bytes)
  if argument.kind == "buffer" then return wk.buffer(bytes .. BUFFER_SLACK) end
  if argument.kind == "shared" then return wk.shared(#bytes) end
  if argument.kind == "sampler" then return wk.sampler(argument.sampler) end
  if argument.kind == "value" then return bytes end
  argument.image.bytes = bytes
  return wk.image(argument.image)
end

local function first_difference(output, bytes)
  local scalar = output.scalar
  for i = 0, #output.bytes // scalar.size - 1 do
    local got = values.unpack(scalar, bytes, i * scalar.size + 1)
    local expected = values.unpack(scalar, output.bytes, i * scalar.size + 1)
    local is_padding = output.components == 3 and i % 4 == 3
    if not is_padding and not values.agree(scalar, got, expected, output.tolerance) then
      return ("wrong value: argument %d [%d] is %s, not %s"):format(output.index - 1, i, got, expected)
    end
  end
end

local function run_case(program, case)
  local args = {}
  for _, output in ipairs(case.outputs) do
    args[output.index] = make_argument(output, ("\0"):rep(#output.bytes))
  end
  for _, input in ipairs(case.inputs) do args[input.index] = make_argument(input, input.bytes) end
  local ran, fault = program:run(case.kernel,
    { grid = case.grid, group = case.group, offset = case.offset, args = args })
  if not ran then return fault end
  for _, output in ipairs(case.outputs) do
    local problem = first_difference(output, args[output.index]:bytes())
    if problem then return problem end
  end
end

-- For each case, what is wrong, or "". The work is done in a process of its own, so a crash fails one file.
local function run_unit(unit, module, options)
  local report, death = host.isolated(function()
    local program, refusal = wk.compile(module, options)
    local lines = {}
    for i, case in ipairs(unit.cases) do
      lines[i] = (not program and refusal or run_case(program, case) or ""):gsub("%s+", " ") .. "\n"
    end
    return table.concat(lines)
  end, SECONDS_PER_FILE)
  local problems = {}
  for line in (report or ""):gmatch("(.-)\n") do problems[#problems + 1] = line end
  for i = #problems + 1, #unit.cases do problems[i] = "crash: " .. death end
  return problems
end

local passed, failed, left_out = 0, 0, {}

local function leave_out(reason, count)
  left_out[reason] = (left_out[reason] or 0) + count
end

-- Why a problem is not the compiler's mistake, if it is not. `with_llvm` gives the case's problem there.
local function excuse(unit, case, problem, with_llvm)
  if problem:find("inline assembly is not supported", 1, true) then return "need inline assembly" end
  if unit.name:find("should%-skip$") then return "ask for a work-group that no chip has" end
  if case.kernel:find("^vstorea_half3") then return "use ROCm's vstorea_half3, which stores four values" end
  if problem:find("^wrong value") and with_llvm() == problem then
    return "are just as wrong with LLVM's code"
  end
end

local function check_unit(unit, options)
  if not unit.bitcode then return leave_out("do not build with clang", #unit.cases) end
  local module = assert(wk.read(unit.bitcode))
  local llvm_problems, shown
  for i, problem in ipairs(run_unit(unit, module, options)) do
    local reason = problem ~= "" and excuse(unit, unit.cases[i], problem, function()
      if options.engine == "llvm" then return nil end
      llvm_problems = llvm_problems or run_unit(unit, module, { chip = options.chip, engine = "llvm" })
      return llvm_problems[i]
    end)
    if problem == "" then
      passed = passed + 1
    elseif reason then
      leave_out(reason, 1)
    else
      if problem ~= shown then
        print(("%s %s / %s: %s"):format(options.chip, unit.name, unit.cases[i].name, problem))
      end
      failed, shown = failed + 1, problem
    end
  end
end

io.stdout:setvbuf("line")
local units = corpus.piglit(is_selected)
for _, chip in ipairs(given.chip[1] and given.chip or { "gfx900", "gfx1100", "gfx1200" }) do
  local options = given.options and dofile(given.options) or {}
  options.chip = chip
  corpus.build(units, chip)
  for _, unit in ipairs(units) do check_unit(unit, options) end
end
local notes = {}
for reason, count in pairs(left_out) do
  notes[#notes + 1] = ("Left out, as they %s: %d\n"):format(reason, count)
end
table.sort(notes)
print(table.concat(notes) .. ("%d passed, %d failed"):format(passed, failed))
os.exit(failed == 0 and passed > 0, true)
