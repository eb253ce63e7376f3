-- Sweeps random programs, and saves a shrunk case of each kind of failure. See docs/testing.md.
package.path = arg[0]:gsub("[^/]*$", "../?.lua;", 1) .. package.path
local generate = require "tests.random.generate"
local host = require "wavekiln.host"
local shrink = require "tests.random.shrink"
local system = require "scripts.lib.system"
local trial = require "tests.random.trial"

local parser = require "argparse"("fuzz.lua", "Compare the interpreter and the simulator on random programs.")
  :epilog("Features: " .. table.concat(generate.features, ", ") .. "."):help_max_width(100)
parser:option("--seed", "The first seed.", "1"):convert(math.tointeger)
parser:option("--count", "How many programs.", "100"):convert(math.tointeger)
parser:option("--size", "The most branches and loops in a section of a kernel.", "10"):convert(math.tointeger)
parser:option("--chip", "Only this chip.")
parser:option("--wave", "Only this wave size."):convert(math.tointeger)
parser:option("--only", "Use no features but these, separated by commas.")
parser:option("--without", "Use none of these features.", "")
parser:option("--set", "A compile option as NAME=VALUE; with no value, the option is left out."):count("*")
parser:option("--save", "The folder for failing cases.", "build/fuzz")
parser:option("--shrink-seconds", "The most time to spend on shrinking one case.", "60"):convert(tonumber)
parser:option("--kinds", "Stop after this many kinds of failure.", "5"):convert(math.tointeger)
parser:option("--replay", "Run saved cases again, in this process."):args("+")
parser:flag("--pipelines", "Draw a random valid pipeline for each program.")
parser:flag("--print", "Print the programs instead of running them.")
local given = parser:parse()

local function allowed_features()
  local allowed = trial.features_of(given.chip)
  for _, feature in ipairs(generate.features) do allowed[feature] = allowed[feature] and not given.only end
  for names, value in pairs { [given.only or ","] = true, [given.without] = false } do
    for name in names:gmatch("[^,]+") do
      if allowed[name] == nil then parser:error(("unknown feature '%s'"):format(name)) end
      allowed[name] = value
    end
  end
  return allowed
end

local function with_settings(options)
  for _, setting in ipairs(given.set) do
    local name, value = setting:match("^([^=]*)=?(.*)$")
    options[name] = value ~= "" and (math.tointeger(value) or value) or nil
  end
  if options.engine == "llvm" then options.pipeline, options.max_vgprs, options.max_sgprs = nil, nil, nil end
  return options
end

local function options_for(seed, program)
  local list = {}
  for _, target in ipairs(trial.targets) do
    if (given.chip or target.chip) == target.chip and (given.wave or target.wave) == target.wave then
      list[#list + 1] = with_settings(trial.options(seed, program, target, given.pipelines))
    end
  end
  list[1] = list[1] or with_settings(trial.options(seed, program, given, given.pipelines))
  return list
end

local function sorted_pairs_text(fields, format, separator)
  local parts = {}
  for key, value in pairs(fields) do parts[#parts + 1] = format:format(key, value) end
  table.sort(parts)
  return table.concat(parts, separator)
end

local function case_file(path, case, options, problem)
  return table.concat({
    "; " .. problem:gsub("\n", "\n; "),
    ("; wavekiln compile %s -S %s"):format(path, sorted_pairs_text(options, "--set '%s=%s'", " ")),
    ("; case { seed = %d, slots = %d, group = %d, groups = %d, sizes = { %s }, options = { %s } }"):format(
      case.seed, case.slots, case.group, case.groups, table.concat(case.sizes, ", "),
      sorted_pairs_text(options, "[%q] = %q", ", ")),
    case.text,
  }, "\n")
end

-- Returns the problem of the smallest case.
local function shrink_in_place(seed, program, options, problem)
  local signature, deadline, verdicts = trial.signature(problem), host.now() + given.shrink_seconds, {}
  shrink(program, options, function()
    if host.now() > deadline then return false end
    local case = trial.case(seed, program)
    local key = case_file("", case, options, "")
    case.seconds = problem:find("out of time") and 0.5
    if verdicts[key] == nil then verdicts[key] = trial.run(case, { options }) or false end
    if not verdicts[key] or trial.signature(verdicts[key]) ~= signature then return false end
    problem = verdicts[key]
    return true
  end)
  return problem
end

local function save(seed, program, options, problem)
  problem = shrink_in_place(seed, program, options, problem)
  local case, path = trial.case(seed, program), ("%s/%d.ll"):format(given.save, seed)
  system.make_folder(given.save)
  assert(host.write_file(path, case_file(path, case, options, problem)))
  print(("  saved as %s, %d lines"):format(path, select(2, case.text:gsub("\n", ""))))
end

local function replay(path)
  local text = system.read(path)
  local case =
    assert(load("return " .. assert(text:match("; case (%b{})"), "not a saved case"), path, "t", {}))()
  case.text = text
  local problem = trial.run(case, { with_settings(case.options) }, true)
  print(path .. ": " .. (problem or "passes"))
  return not problem
end

local passed, failed, kinds, seeds_by_kind = 0, 0, {}, {}

local function try_seed(seed, allowed)
  local program = generate.program(seed, allowed, given.size)
  if given.print then return io.write(trial.case(seed, program).text) end
  local problem, options = trial.run(trial.case(seed, program), options_for(seed, program))
  if not problem then
    passed = passed + 1
    return
  end
  failed = failed + 1
  local kind = trial.signature(problem)
  -- Wrong values all look alike, so each counts as a kind of its own.
  if problem:find("^wrong value") or problem:find("^crash") then
    kind = problem:match("^[^:]*") .. " " .. seed
  end
  if not seeds_by_kind[kind] then
    kinds[#kinds + 1], seeds_by_kind[kind] = kind, {}
    print(("seed %d, %s: %s"):format(seed, sorted_pairs_text(options, "%s=%s", " "), problem))
    save(seed, program, options, problem)
  end
  table.insert(seeds_by_kind[kind], seed)
end

io.stdout:setvbuf("line")
for _, path in ipairs(given.replay or {}) do
  if replay(path) then passed = passed + 1 else failed = failed + 1 end
end
local allowed = allowed_features()
for seed = given.seed, given.replay and given.seed - 1 or given.seed + given.count - 1 do
  if #kinds < given.kinds then try_seed(seed, allowed) end
end
for _, kind in ipairs(kinds) do
  if #seeds_by_kind[kind] > 1 then print(("%d times: %s"):format(#seeds_by_kind[kind], kind)) end
end
if not given.print then print(("%d passed, %d failed"):format(passed, failed)) end
os.exit(failed == 0, true)
