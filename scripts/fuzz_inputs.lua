-- Runs libFuzzer on every parser and on the simulator, under AddressSanitizer and UndefinedBehaviorSanitizer.
local argparse = require "argparse"
local system = require "scripts.lib.system"

local TARGETS = { "ir", "assembly", "elf", "simulator", "reply", "signature", "spirv" }

-- The specs whose inputs and results are the seeds, by the start of their names.
local SEED_SPECS =
  "assembler,back_end,conventions,environments,import,object,opt,r600,simulator_,spirv,stages"

local parser = argparse("scripts/fuzz_inputs.lua", "Fuzzes Wavekiln's parsers and its simulator.")
parser:argument("targets", "Which; by default all."):args("*"):choices(TARGETS)
parser:option("--seconds", "For each target.", "600"):convert(tonumber)
parser:option("--jobs", "Targets at a time.", "2"):convert(tonumber)
parser:option("--folder", "For the build, the corpora and the findings.", "build-fuzz")
parser:option("--seeds", "Record seeds from the specs whose names start so, separated by commas.")
  :argname("<names>")
local given = parser:parse()

local program, folder = arg[-1], given.folder
local targets = #given.targets > 0 and given.targets or TARGETS

local function build()
  system.output { "cmake", "-S", ".", "-B", folder, "-DCMAKE_C_COMPILER=clang-22", "-DCMAKE_BUILD_TYPE=None",
    "-DCMAKE_C_FLAGS=-O1 -g1 -fsanitize=fuzzer-no-link", "-DWK_SANITIZE=address,undefined" }
  system.output { "cmake", "--build", folder, "--parallel", given.jobs, "--target", "fuzzer" }
end

local function record_seeds(names)
  local root, busted = folder .. "/corpus", system.lines("command -v busted")[1]
  for _, target in ipairs(TARGETS) do system.make_folder(root .. "/" .. target) end
  for name in names:gmatch("[^,]+") do
    for _, spec in ipairs(system.lines { "find", "tests/spec", "-name", name .. "*_spec.lua" }) do
      system.run { "env", "WAVEKILN_SEEDS=" .. root, program, busted,
        "--helper=tests/hardening/record_seeds.lua", spec }
    end
  end
  local own_build = program:match("(.*)/")
  system.output { "cmake", "--build", own_build, "--target", "checks" }
  system.output { own_build .. "/tests/checks", "flatten", root .. "/reply",
    system.lines { "find", root .. "/ir", "-name", "seed-*" } }
end

-- A target stops at its first finding. The shell's `times` adds its processor time to the log.
local function command_for(target)
  return ("{ %s; echo status $?; times; } >%s 2>&1"):format(system.quote {
    folder .. "/tests/fuzzer", "--target=" .. target, "-max_total_time=" .. given.seconds, "-timeout=60",
    "-max_len=16384", "-print_final_stats=1", ("-artifact_prefix=%s/findings/%s-"):format(folder, target),
    folder .. "/corpus/" .. target,
  }, system.quote { ("%s/%s.log"):format(folder, target) })
end

local function report(target)
  local log = system.read(("%s/%s.log"):format(folder, target))
  local times = { log:match("(%d+)m([%d.]+)s (%d+)m([%d.]+)s\n$") }
  local is_clean = log:find("\nstatus 0\n") ~= nil
  print(("%-10s %5s s wall %5.0f s processor %10s runs %6s edges  %s"):format(target,
    log:match("runs in (%d+) second") or "-", 60 * (times[1] + times[3]) + times[2] + times[4],
    log:match("number_of_executed_units: (%d+)") or "-", log:match(".*cov: (%d+)") or "-",
    is_clean and "clean" or log:match("Test unit written to (%S+)") or "failed to run"))
  return is_clean
end

build()
if given.seeds or not system.exists(folder .. "/corpus") then record_seeds(given.seeds or SEED_SPECS) end
system.make_folder(folder .. "/findings")
do
  local pipe <close> = assert(io.popen(("xargs -0 -n 1 -P %d sh -c"):format(given.jobs), "w"))
  for _, target in ipairs(targets) do pipe:write(command_for(target), "\0") end
end
local all_clean = true
for _, target in ipairs(targets) do all_clean = report(target) and all_clean end
os.exit(all_clean)
