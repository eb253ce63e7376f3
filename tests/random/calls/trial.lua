-- One trial of a random chain of calls on the simulator.
local Random = require "tests.random.random"
local conventions = require "tests.random.calls.conventions"
local program = require "tests.random.calls.program"
local wk = require "wavekiln"

local trial = {}

--- Who compiles the kernel and who its callee; deeper callees alternate. `custom` draws conventions, and
--- the others link separate objects under the C convention.
trial.modes = {
  custom = {},
  ours_call_llc = { "native", "llvm" },
  llc_calls_ours = { "llvm", "native" },
  ours_alone = { "native", "native" },
  llc_alone = { "llvm", "llvm" },
}

local function random_bytes(random, count)
  local words = {}
  for i = 1, count // 8 do words[i] = string.pack("<i8", random:bits()) end
  return table.concat(words)
end

local function make_rows(random)
  local rows, width, height = {}, table.unpack(program.GROUP)
  local uniform, varied =
    random_bytes(random, program.UNIFORM_BYTES), random_bytes(random, 2 * program.INPUT_BYTES)
  for item = 0, width * height * program.GROUPS - 1 do
    local input = uniform .. varied:sub(5 * item + 1, 5 * item + program.INPUT_BYTES - #uniform)
    rows[item + 1] = { input = input, x = item % width, y = item // width % height,
      group = item // (width * height) }
  end
  return rows
end

local function hex(bytes)
  return (bytes:reverse():gsub(".", function(byte) return ("%02x"):format(byte:byte()) end))
end

local function first_difference(case, rows, bytes)
  for item, row in ipairs(rows) do
    local start = (item - 1) * case.row_bytes
    if bytes:sub(start + 1, start + #row.input) ~= row.input then return "an input was overwritten" end
    for _, output in ipairs(case.outputs) do
      local expected = output.expect(row)
      local got = bytes:sub(start + output.offset + 1, start + output.offset + #expected)
      if got ~= expected then
        return ("wrong value: work-item %d, %s is 0x%s, not 0x%s"):format(item - 1, output.what, hex(got),
          hex(expected))
      end
    end
  end
end

local function execute(case, linked)
  local rows, memory = make_rows(case.random), {}
  for i, row in ipairs(rows) do memory[i] = row.input .. ("\0"):rep(case.row_bytes - #row.input) end
  local buffer, width, height = wk.buffer(table.concat(memory)), table.unpack(program.GROUP)
  local ran, fault = linked:run("test", { grid = { width * program.GROUPS, height }, group = program.GROUP,
    args = { buffer } })
  if not ran then return "run: " .. fault end
  return first_difference(case, rows, buffer:bytes())
end

local function custom_units(case, target)
  local random, chosen, text = case.random, {}, case.kernel
  local frame, indirect = conventions.frame(random), nil
  for _, f in ipairs(case.functions) do
    local is_exported = random:chance(20)
    -- Indirect calls cannot be told apart, so they share one convention, which pins nothing.
    indirect = indirect or f.is_target and conventions.random(random, frame, true) or nil
    chosen[f.name] = f.is_target and indirect or conventions.random(random, frame, is_exported, f.row_index)
    text = text .. f.definitions:gsub("LINKAGE", is_exported and "hidden" or "internal")
  end
  local function choose(f) return chosen[f.name] or indirect end
  local options = {
    chip = target.chip,
    wave = target.wave,
    os = case.rules.os,
    verify = true,
    convention = choose,
    pipeline = random:pick { "minimal", "thorough", "default", "default", "default" },
  }
  return { { text = text, options = options } }
end

local function linked_units(case, target, engines)
  local units = {}
  for depth = 0, #case.functions do
    local own, callee = case.functions[depth], case.functions[depth + 1]
    units[depth + 1] = {
      text = (own and own.definitions:gsub("LINKAGE", "hidden") or case.kernel)
        .. (callee and callee.declarations or ""),
      options =
        { chip = target.chip, wave = target.wave, engine = engines[depth % 2 + 1], output = "relocatable" },
    }
  end
  return units
end

--- The case for a seed. Its `units` are the modules' texts with their compile options.
function trial.case(seed, target, mode)
  local engines = trial.modes[mode]
  -- Where a scratch descriptor takes s[0:3], llc's callers still put inreg arguments there.
  local has_llc = engines[1] == "llvm" or engines[2] == "llvm"
  local inreg = not (has_llc and wk.conventions.c:layout("void ()", target).text:find("scratch_descriptor"))
  local random = Random.new(seed)
  local os = not engines[1] and random:pick { "mesa3d", "none", false, false, false } or "amdhsa"
  local case = program.random(random, { inreg = inreg, for_llc = has_llc, os = os })
  case.units = engines[1] and linked_units(case, target, engines) or custom_units(case, target)
  return case
end

--- Nil if all is right, else what is wrong.
function trial.run(case)
  local parts = {}
  for i, unit in ipairs(case.units) do
    local module, problem = wk.parse(unit.text, ("unit%d.ll"):format(i))
    if module then parts[i], problem = wk.compile(module, unit.options) end
    if not parts[i] then return ("compile (%s): %s"):format(unit.options.engine or "native", problem) end
  end
  local linked, problem = parts[1], nil
  if parts[2] then linked, problem = wk.link(parts) end
  if not linked then return "link: " .. problem end
  return execute(case, linked)
end

return trial
