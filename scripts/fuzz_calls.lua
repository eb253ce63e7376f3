-- Runs random signatures, split policies and conventions on the simulator. See docs/conventions.md.
package.path = arg[0]:gsub("[^/]*$", "../?.lua;", 1) .. package.path
local host = require "wavekiln.host"
local targets = require("tests.random.trial").targets
local trial = require "tests.random.calls.trial"
local wk = require "wavekiln"

local SECONDS_ALLOWED = 60

local parser = require "argparse"("fuzz_calls.lua", "Run random chains of calls under divergent control.")
parser:option("--seed", "The first seed.", "1"):convert(math.tointeger)
parser:option("--count", "How many programs.", "100"):convert(math.tointeger)
parser:option("--chip", "Only this chip; by default, the targets take turns.")
parser:option("--wave", "The wave size, with --chip."):convert(math.tointeger)
parser:option("--mode", "Random conventions, or linked objects under the C convention.", "custom")
  :choices { "custom", "ours_call_llc", "llc_calls_ours", "ours_alone", "llc_alone" }
parser:option("--limit", "Stop after this many failures.", "20"):convert(math.tointeger)
parser:flag("--print", "Print the programs and their listings instead of running them.")
local given = parser:parse()

local function show(case)
  for _, unit in ipairs(case.units) do
    print(unit.text)
    local program, problem = wk.compile(assert(wk.parse(unit.text)), unit.options)
    print(program and program:asm() or problem)
  end
end

io.stdout:setvbuf("line")
local passed, failed = 0, 0
for seed = given.seed, given.seed + given.count - 1 do
  local target = given.chip and { chip = given.chip, wave = given.wave } or targets[seed % #targets + 1]
  local case = trial.case(seed, target, given.mode)
  if given.print then
    show(case)
  else
    local problem, death = host.isolated(function() return trial.run(case) or "" end, SECONDS_ALLOWED)
    if problem == "" then
      passed = passed + 1
    else
      failed = failed + 1
      print(("seed %d, %s, wave %s: %s"):format(seed, target.chip, target.wave or "default", problem
        or death))
    end
  end
  if failed == given.limit then break end
end
if not given.print then print(("%d passed, %d failed"):format(passed, failed)) end
os.exit(failed == 0, true)
