-- Runs the tests of the build that this program belongs to, on all cores, from the project's root.
-- Arguments are Lua patterns that pick suites by name.
local system = require "scripts.lib.system"

local program = arg[-1]
local build = program:match("(.*)/") or "."

local SECONDS_PER_SUITE = 600

-- Each reader takes a suite's output, and returns how many of its tests passed and how many failed.

local function read_summary(output)
  local passed, failed = output:match("(%d+) passed, (%d+) failed\n$")
  return tonumber(passed) or 0, tonumber(failed) or 0
end

local function read_tap(output)
  local function count(pattern) return select(2, ("\n" .. output):gsub(pattern, "")) end
  return count("\nok %d+ %- [^#]"), count("\nnot ok ")
end

local function read_status(_, status) return status == 0 and 1 or 0, 0 end

local function all_suites()
  local fuzz = { program, "scripts/fuzz.lua", "--shrink-seconds=10", "--save", build .. "/fuzz" }
  local suites = {
    { name = "piglit", read = read_summary, command = { program, "scripts/piglit.lua", "--quick" } },
    { name = "random_programs", read = read_summary, command = { fuzz, "--count=150" } },
    { name = "random_pipelines", read = read_summary,
      command = { fuzz, "--count=60", "--seed=1001", "--pipelines" } },
    { name = "random_r600", read = read_summary, command = { fuzz, "--count=60", "--chip=cypress" } },
    { name = "embedding", read = read_summary,
      command = { program, "scripts/check_embedding.lua", "--quick" } },
  }
  for _, mode in ipairs { "custom", "ours_call_llc", "llc_calls_ours" } do
    local count = mode == "custom" and "150" or "30"
    local command = { program, "scripts/fuzz_calls.lua", "--mode", mode, "--count", count }
    suites[#suites + 1] = { name = "calls_" .. mode, read = read_summary, command = command }
  end
  -- The slowest suites come first, so that no core idles at the end.
  for _, path in ipairs(system.lines("find tests -name '*_test.c' | sort")) do
    local name = path:match("([^/]*)%.c$")
    suites[#suites + 1] = { name = name, read = read_status, command = { build .. "/tests/" .. name } }
  end
  local busted = system.lines("command -v busted")[1]
  for _, path in ipairs(system.lines("find tests/spec -name '*_spec.lua' | sort")) do
    local command = { program, busted, "--output=TAP", path }
    suites[#suites + 1] = { name = path:match("([^/]*)%.lua$"), read = read_tap, command = command }
  end
  return suites
end

local function is_picked(suite)
  for _, pattern in ipairs(arg) do
    if suite.name:find(pattern) then return true end
  end
  return #arg == 0
end

local function run_suites(suites, folder)
  local commands = {}
  for i, suite in ipairs(suites) do
    suite.log = folder .. "/" .. suite.name
    commands[i] = ("start=$(date +%%s); %s >%s 2>&1; echo $? $(($(date +%%s) - start)) >%s"):format(
      system.quote { "timeout", SECONDS_PER_SUITE, suite.command }, system.quote { suite.log },
      system.quote { suite.log .. ".status" })
  end
  system.run_in_parallel(commands)
end

local function report(suite)
  local output = system.read(suite.log)
  local status, seconds = system.read(suite.log .. ".status"):match("(%d+) (%d+)")
  local passed, failed = suite.read(output, tonumber(status))
  if status ~= "0" or passed == 0 then failed = math.max(failed, 1) end
  print(("%-4s %-24s %5d tests %4d s"):format(failed == 0 and "ok" or "FAIL", suite.name, passed + failed,
    seconds))
  if failed > 0 then
    print(("exit status %s\n%s"):format(status, ("\n" .. output):gsub("\nok [^\n]*", ""):sub(2, 20000)))
  end
  return passed, failed
end

local function main()
  local folder <close> = system.temporary_folder()
  local suites, passed, failed = {}, 0, 0
  for _, suite in ipairs(all_suites()) do suites[#suites + 1] = is_picked(suite) and suite or nil end
  run_suites(suites, folder.path)
  for _, suite in ipairs(suites) do
    local suite_passed, suite_failed = report(suite)
    passed, failed = passed + suite_passed, failed + suite_failed
  end
  print(("%d passed, %d failed"):format(passed, failed))
  return failed == 0 and passed > 0
end

os.exit(main(), true)
