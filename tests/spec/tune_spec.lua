local json = require "dkjson"
local system = require "scripts.lib.system"
local wk = require "wavekiln"

local program_path = arg[-1]
local CHIP = { chip = "gfx1100" }

local function saxpy() return assert(wk.read("examples/saxpy.ll")) end

local function launch()
  local floats = string.pack("ffff", 1, 2, 3, 4):rep(16)
  return { grid = { 64 }, group = { 64 }, args = { wk.buffer(floats), wk.buffer(floats), 2.0, 64 } }
end

local function with(settings, changes)
  local merged = {}
  for _, part in ipairs { settings, changes } do
    for name, value in pairs(part) do merged[name] = value end
  end
  return merged
end

local function raises(part, ...)
  local finished, problem = pcall(...)
  assert.is_false(finished)
  assert.truthy(tostring(problem):find(part, 1, true), problem)
end

local function refused(part, result, problem)
  assert.is_nil(result)
  assert.truthy(problem:find(part, 1, true), problem)
end

local function records(path)
  local list = {}
  for line in system.read(path):gmatch("[^\n]+") do list[#list + 1] = json.decode(line) end
  return list
end

--- The points of a store's trials, in order, each as text.
local function points(path)
  local texts = {}
  for _, record in ipairs(records(path)) do
    local parts = {}
    for name, label in pairs(record.point or {}) do parts[#parts + 1] = name .. "=" .. label end
    table.sort(parts)
    texts[#texts + 1] = record.point and table.concat(parts, " ")
  end
  table.sort(texts)
  return texts
end

-- A bowl of 512 points, whose bottom is at 6, 2, 5.
local DIGITS = { 0, 1, 2, 3, 4, 5, 6, 7 }
local bowl = { options = CHIP, space = {}, parameters = { x = DIGITS, y = DIGITS, z = DIGITS }, jobs = 2,
  measure = function(_, p) return 1 + (p.x - 6) ^ 2 + (p.y - 2) ^ 2 + (p.z - 5) ^ 2 end }

describe("a search", function()
  for search, trials in pairs { exhaustive = 600, random = 600, ["local"] = 150, genetic = 200 } do
    it(("of the kind '%s' finds the best point"):format(search), function()
      local result = assert(wk.tune(saxpy(), with(bowl, { search = search, trials = trials })))
      assert.same({ x = 6, y = 2, z = 5 }, result.best.point)
      assert.equal(math.min(trials, 512), result.trials)
      assert.near(1 / 66, result.best.score, 1e-9)
    end)
  end

  it("depends on its seed, and not on the number of workers", function()
    local folder <close> = system.temporary_folder()
    local function tried(seed, jobs)
      local path = ("%s/%d-%d"):format(folder.path, seed, jobs)
      assert(wk.tune(saxpy(), with(bowl, { trials = 60, seed = seed, jobs = jobs, store = path })))
      return points(path)
    end
    local first = tried(1, 1)
    assert.same(first, tried(1, 3))
    assert.not_same(first, tried(2, 1))
  end)

  it("keeps to its constraint, and ends when nothing is left", function()
    local result = assert(wk.tune(saxpy(), with(bowl, { search = "genetic", trials = 400,
      constraint = function(p) return p.x + p.y + p.z <= 2 end })))
    assert.equal(10, result.trials)
    assert.same({ x = 2, y = 0, z = 0 }, result.best.point)
  end)

  it("ends when its time is up", function()
    local started = os.time()
    local result = assert(wk.tune(saxpy(), with(bowl, { seconds = 2, timeout = 600,
      measure = function(_, p) return p.x + p.y + p.z == 0 and 1 or os.execute("sleep 600") end })))
    assert.equal(1, result.trials)
    assert.is_true(os.time() - started < 300)
  end)

  it("weighs objectives, or finds their front", function()
    local settings = with(bowl, { parameters = { x = DIGITS },
      measure = function(_, p) return { time = 10 - math.min(p.x, 4), power = 10 + p.x } end })
    local function best(weights)
      return assert(wk.tune(saxpy(), with(settings, { objective = weights }))).best
    end
    assert.equal(4, best { time = 2, power = 1 }.point.x)
    assert.equal(0, best { time = 1, power = 2 }.point.x)
    local front = {}
    local result = assert(wk.tune(saxpy(), with(settings, { pareto = { "time", "power" } })))
    for i, trial in ipairs(result.front) do front[i] = trial.point.x end
    table.sort(front)
    assert.same({ 0, 1, 2, 3, 4 }, front)
  end)
end)

describe("the record of proposed points", function()
  it("forgets none, mistakes none of 100,000, and does not grow", function()
    local seen, hash = require "wavekiln.tune_seen".new(), require "wavekiln.core".hash
    local function kibibytes() return collectgarbage() and collectgarbage("count") end
    local before, mistaken = kibibytes(), 0
    for i = 1, 100000 do
      mistaken = mistaken + (seen:has(hash("1 " .. i)) and 1 or 0)
      seen:add(hash("1 " .. i))
    end
    assert.same({ 0, true, true }, { mistaken, seen:has(hash("1 1")), seen:has(hash("1 100000")) })
    assert.is_true(kibibytes() - before < 256)
  end)
end)

describe("a candidate", function()
  local function scaled_by(point)
    local text = system.read("examples/saxpy.ll")
    return wk.parse(point.shortcut and text:gsub("%%sum = [^\n]*", "%%sum = fadd float 0.0, 1.0") or text)
  end
  local shortcut = { options = CHIP, space = {}, parameters = { shortcut = { false, true } },
    launch = launch() }

  it("that gives other results never wins, unless `compare` accepts them", function()
    local result = assert(wk.tune(scaled_by, shortcut))
    assert.same({ ok = 1, wrong = 1 }, result.statuses)
    assert.is_false(result.best.point.shortcut)
    local lenient = with(shortcut, { compare = function(_, _, argument) return argument == 1 end })
    assert.is_true(assert(wk.tune(scaled_by, lenient)).best.point.shortcut)
    assert.equal(launch().args[1]:bytes(), shortcut.launch.args[1]:bytes())
  end)

  it("that fails, crashes or hangs is recorded, and the search goes on", function()
    local actions = {
      fine = function() return 2 end, better = function() return 1 end,
      raises = function() error("no GPU") end,
      silent = function() end, exits = function() os.exit(3) end, spins = function() repeat until false end,
    }
    local result = assert(wk.tune(saxpy(), { options = CHIP, space = {}, timeout = 3,
      parameters = { action = { "fine", "raises", "silent", "exits", "spins", "better" } },
      measure = function(_, point) return actions[point.action]() end }))
    assert.same({ ok = 2, failed = 2, crashed = 1, hung = 1 }, result.statuses)
    assert.equal("better", result.best.point.action)
  end)

  it("is not run if its code has been", function()
    local result = assert(wk.tune(saxpy(), { options = CHIP, launch = launch(), jobs = 3,
      space = { ["unroll.size"] = { 1, 2, 3 }, ["hoist.values"] = { 1, 2 }, wave = { 64 } } }))
    assert.same({ 24, 2 }, { result.trials, result.runs })
  end)

  it("can have any usual work-group that divides the grid", function()
    local folder <close> = system.temporary_folder()
    assert(wk.tune(saxpy(), { options = CHIP, store = folder.path .. "/store", space = { group = true },
      launch = with(launch(), { grid = { 32, 6 }, group = { 32, 1 } }) }))
    assert.same({ "", "group=16x2", "group=32x2" }, points(folder.path .. "/store"))
  end)

  it("can reorder, add and remove passes, and change the work-group", function()
    local folder <close> = system.temporary_folder()
    local path = folder.path .. "/store"
    local result = assert(wk.tune(saxpy(), { options = CHIP, store = path,
      launch = with(launch(), { grid = { 32 }, group = { 32 } }),
      space = { order = { "sink", "select" }, unroll = true, ["dual-issue"] = true, group = { { 16 } } } }))
    assert.same({ ok = 4, wrong = 4, failed = 8 }, result.statuses)
    assert.truthy(system.read(path):find("pass 'select' needs", 1, true))
  end)
end)

describe("the options file", function()
  local function reproduces(module, settings)
    local result = assert(wk.tune(module, settings))
    local options = assert(load(assert(result:options_file())))()
    assert.equal(result.program:bytes(), assert(wk.compile(module, options)):bytes())
    assert.not_equal(result.program:bytes(), assert(wk.compile(module, settings.options)):bytes())
  end
  local function longer(program) return -#program:asm() end

  it("gives the winner again with a changed pipeline", function()
    reproduces(saxpy(), { options = CHIP, measure = longer,
      space = { ["merge-memory"] = true, ["waits.conservative"] = true, max_vgprs = { 24 } } })
  end)

  local calls = [[
    define internal <4 x i8> @f(<4 x i8> %x) noinline { ret <4 x i8> %x }
    define amdgpu_kernel void @k(ptr addrspace(1) %p) {
      %x = load <4 x i8>, ptr addrspace(1) %p
      %y = call <4 x i8> @f(<4 x i8> %x)
      store <4 x i8> %y, ptr addrspace(1) %p
      ret void
    }]]

  it("gives it again with a convention", function()
    reproduces(assert(wk.parse(calls)), { options = CHIP, space = { split = { "packed" } } })
  end)

  it("cannot hold a function", function()
    local options = with(CHIP, { convention = function() end })
    refused("'convention' holds a function",
      assert(wk.tune(assert(wk.parse(calls)), { options = options, trials = 1 })):options_file())
  end)
end)

describe("a store", function()
  local folder, path
  before_each(function()
    folder = system.temporary_folder()
    path = folder.path .. "/results.jsonl"
  end)
  after_each(function() folder.remove() end)

  local function tune(changes) return wk.tune(saxpy(), with(with(bowl, { store = path }), changes)) end

  it("resumes to the search that was never stopped, whatever tore its last line", function()
    assert(tune { trials = 70, store = path .. ".whole" })
    assert(tune { trials = 30 })
    system.write(path, system.read(path):sub(1, -20))
    assert.equal(41, assert(tune { trials = 70 }).fresh)
    assert.same(points(path .. ".whole"), points(path))
    assert.equal(0, assert(tune { trials = 70 }).fresh)
  end)

  it("survives a torn header", function()
    system.write(path, '{"format":"wave')
    assert(tune { trials = 3 })
    assert.equal(0, assert(tune { trials = 3 }).fresh)
  end)

  it("is refused, and left alone, if it is for other input or is none", function()
    assert(tune { trials = 3 })
    local before = system.read(path)
    refused("another module", wk.tune(assert(wk.read("examples/mandelbrot.ll")),
      with(bowl, { store = path })))
    refused("other compile options", tune { options = { chip = "gfx900" } })
    refused("made for another", tune { launch = launch() })
    assert.equal(before, system.read(path))
    system.write(path, (before:gsub('"version":1', '"version":2')))
    refused("format version 2", tune {})
    system.write(path, "some notes\n")
    refused("not a store", tune {})
    assert.equal("some notes\n", system.read(path))
    refused("Is a directory", tune { store = folder.path })
  end)

  it("is the sum of its shards", function()
    local parts, total = {}, 0
    for i = 1, 3 do
      parts[i] = path .. i
      total = total + assert(tune { search = "exhaustive", shard = { i, 3 }, store = parts[i] }).trials
    end
    local merged = assert(tune { merge = parts })
    assert.same({ 512 + 2, 512, 0 }, { total, merged.trials, merged.fresh })
    assert.same({ x = 6, y = 2, z = 5 }, merged.best.point)
    assert.equal(512, #points(path))
  end)
end)

describe("the report", function()
  it("keeps names as text, and needs no other file", function()
    local name = [[<script>"&]]
    local page = assert(wk.tune(saxpy(), { options = CHIP, space = {},
      parameters = { [name] = { 1, name, 3 } },
      measure = function(_, point) return tonumber(point[name]) or error(name) end })):report(name)
    assert.is_nil(page:find("<script", 1, true))
    assert.is_nil(page:find("http") or page:find("src=") or page:find("nan"))
    assert.truthy(page:find("<h1>Tuning &lt;script&gt;&quot;&amp;</h1>", 1, true))
  end)
end)

describe("misuse of the tuner", function()
  for part, settings in pairs {
    ["did you mean 'trials'"] = { trails = 3 },
    ["did you mean 'genetic'"] = { search = "genetics" },
    ["did you mean 'max_vgprs'"] = { space = { max_vgpr = { 24 } } },
    ["sink.growth"] = { space = { ["sink.growth"] = { 99 } } },
    ["did you mean 'instructions'"] = { objective = "instruction" },
    ["'cycles' needs a launch"] = { objective = "cycles" },
    ["two values called '8'"] = { parameters = { x = { 8, 8 } } },
    ["rules out the baseline"] = { constraint = function() return false end },
    ["the shard must be"] = { shard = { 3, 2 } },
  } do
    it("raises: " .. part, function() raises(part, wk.tune, saxpy(), with({ options = CHIP }, settings)) end)
  end
end)

describe("wavekiln tune", function()
  local folder
  before_each(function() folder = system.temporary_folder() end)
  after_each(function() folder.remove() end)

  local function tune_command(...)
    return system.quote { program_path, "tune", "examples/mandelbrot.ll", "--chip", "gfx1100", ... }
  end

  it("writes options that `compile` takes, and a report", function()
    local best, page = folder.path .. "/best.lua", folder.path .. "/report.html"
    local status, _, errors = system.run(tune_command("--trials", 40, "--store", folder.path .. "/results",
      "--objective", "instructions=2,vgprs", "-o", best, "--report", page))
    assert.equal(0, status, errors)
    assert.truthy(errors:find("^40 trials"))
    assert.equal(41, #records(folder.path .. "/results"))
    assert.truthy(system.read(page):find("Pareto front"))
    assert.equal(assert(wk.compile(assert(wk.read("examples/mandelbrot.ll")), dofile(best))):bytes(),
      system.output { program_path, "compile", "examples/mandelbrot.ll", "--options", best, "-o", "-" })
    system.write(best, (system.read(best):gsub("^%-%- wavekiln%-options 1\n", "-- wavekiln-options 2\n")))
    assert.truthy(select(3, system.run(tune_command("--options", best))):find("format version 2"))
  end)

  it("tells wrong usage from a failed job", function()
    assert.equal(2, (system.run(tune_command("--shard", "3"))))
    assert.equal(2, (system.run(tune_command("--search", "best"))))
    assert.equal(1, (system.run(tune_command("--merge", folder.path .. "/absent"))))
  end)

  for _, signal in ipairs { "INT", "KILL" } do
    it("keeps what it has found after SIG" .. signal, function()
      local results, best = folder.path .. "/results", folder.path .. "/best.lua"
      local _, _, errors = system.run(([[%s & tuner=$!
        until [ "$(cat %s | wc -l)" -gt 20 ] || ! kill -0 $tuner; do sleep 0.1; done
        kill -%s $tuner; wait $tuner]]):format(tune_command("--seconds", 500, "--store", results, "-o", best),
        system.quote { results }, signal))
      assert.equal(signal == "INT", errors:find("interrupted after") ~= nil and system.exists(best))
      local _, _, summary = system.run(tune_command("--trials", 17, "--store", results))
      assert.truthy(summary:find("(0 new", 1, true), summary)
    end)
  end

  it("draws a progress bar on a terminal", function()
    local command = tune_command("--trials", 20, "-o", "/dev/null")
    local shown = system.output { "script", "-qec", command, "/dev/null" }
    assert.truthy(shown:find("^\r%[#*%-+%] %d+ trials, best .*\r\27%[K20 trials %(20 new"), shown)
  end)

  -- Runs the manual's shell sample that starts with `word`, after `preamble`, with few trials.
  local function run_recipe(word, preamble)
    local recipe = system.read("docs/tuning.md"):match("```sh\n(" .. word .. ".-)```")
    recipe = recipe:gsub("%-%-trials %d+", "--trials 5"):gsub("%-%-seconds %d+", "--search random --trials 5")
    system.write(folder.path .. "/kernel.ll", system.read("examples/mandelbrot.ll"))
    local bin = system.lines { "realpath", program_path }[1]:match("(.*)/")
    local status, _, errors = system.run(("set -e; cd %s; export HOME=$PWD PATH=%s:$PATH\n%s\n%s"):format(
      system.quote { folder.path }, system.quote { bin }, preamble, recipe))
    assert.equal(0, status, errors)
    assert.equal("gfx1100", dofile(folder.path .. "/best.lua").chip)
    return #points(folder.path .. "/all.jsonl")
  end

  it("runs the manual's recipe for GNU parallel", function()
    assert.equal(1 + 4 * 4, run_recipe("seq", ""))
  end)

  it("runs the manual's recipe for Slurm, with a stand-in that runs three tasks of an array", function()
    assert.equal(1 + 3 * 4, run_recipe("array", [[sbatch() {
      for script; do :; done
      case "$*" in
        *--array=1-32*) for task in 1 2 32; do SLURM_ARRAY_TASK_ID=$task sh -c "$script"; done; echo 77 ;;
        --dependency=afterany:77\ *) sh -c "$script" ;;
        *) false ;;
      esac
    }]]))
  end)
end)

describe("the tuning examples", function()
  it("speed up a matrix multiply", function()
    local output = system.output { program_path, "examples/tune_matrix_multiply.lua", "gfx1100", 20 }
    local before, after = output:match("(%d+) estimated cycles.- (%d+) estimated cycles")
    assert.is_true(tonumber(after) < 0.9 * tonumber(before), output)
    assert.truthy(output:find("the product is right"))
  end)

  it("find a convention that beats C's", function()
    local output = system.output { program_path, "examples/tune_conventions.lua" }
    local before, after = output:match("(%d+) estimated cycles.- (%d+) estimated cycles")
    assert.is_true(tonumber(after) < tonumber(before), output)
    assert.truthy(output:find("45 of 45 conventions"))
  end)
end)

describe("the tuner's store", function()
  local module, paths = assert(wk.read("examples/saxpy.ll")), {}

  local function new_path()
    paths[#paths + 1] = os.tmpname()
    return paths[#paths]
  end

  local function tune(settings)
    settings.options, settings.jobs = { chip = "gfx1100" }, 1
    return wk.tune(module, settings)
  end

  teardown(function()
    for _, path in ipairs(paths) do os.remove(path) end
  end)

  it("keeps merged trials that lie outside the space of the merge", function()
    local part, all, space = new_path(), new_path(), { max_vgprs = { 40, 56, 72 } }
    assert.equal(4, assert(tune { store = part, space = space }).fresh)
    assert(tune { store = all, merge = { part } })
    assert.equal(0, assert(tune { store = all, space = space }).fresh)
  end)

  it("can be used again after its baseline failed once", function()
    local path = new_path()
    assert.is_nil((tune { store = path, trials = 1, measure = function() error("the device is busy") end }))
    assert.equal(1, assert(tune { store = path, trials = 1, measure = function() return 1 end }).statuses.ok)
  end)
end)
