-- Compiles many files for several chips in worker processes, and gathers a record for each kernel.
local common = require "wavekiln.commands.common"
local core = require "wavekiln.core"
local html = require "wavekiln.html"
local json = require "dkjson"
local sources = require "wavekiln.sources"
local wk = require "wavekiln"
local workers = require "wavekiln.workers"

local survey = {}

local is_ir = { spv = true, ll = true, bc = true }
local is_readable_stage = { vert = true, frag = true, comp = true }

-- A source with no stage in its name is usually there to be included.
local function is_input(name, stage_given)
  local language, stage = sources.kind_of(name)
  return is_ir[name:match("%.([^.]*)$")] or language == "opencl"
    or language and is_readable_stage[stage or stage_given]
end

-- One spelling for each path, so that baselines agree.
local function tidy(path)
  local parts = {}
  for part in path:gmatch("[^/]+") do parts[#parts + 1] = part ~= "." and part or nil end
  local joined = (path:find("^/") and "/" or "") .. table.concat(parts, "/")
  return joined ~= "" and joined or path ~= "" and "." or path
end

-- Adds `{ path, error }` for what is at the path. Links may lead back into a folder that is being walked.
local function add_inputs(search, path, is_named)
  local kind, identity = core.kind_of_path(path)
  if kind ~= "folder" then
    local is_wanted = is_named or kind ~= "other" and is_input(path, search.stage)
    if is_wanted and not search.seen[path] then search.inputs[#search.inputs + 1] = { path = path } end
    search.seen[path] = search.seen[path] or is_wanted
    return
  end
  if search.open[identity] then return end
  local names, problem = core.list_folder(path)
  if not names then return table.insert(search.inputs, { path = path, error = problem }) end
  table.sort(names)
  search.open[identity] = true
  for _, name in ipairs(names) do
    if not name:find("^%.") then add_inputs(search, tidy(path .. "/" .. name), false) end
  end
  search.open[identity] = nil
end

local function find_inputs(paths, stage)
  local search = { inputs = {}, seen = {}, open = {}, stage = stage }
  for _, path in ipairs(paths) do add_inputs(search, tidy(path), true) end
  common.need(search.inputs[1], "there are no shaders or kernels in " .. table.concat(paths, ", "))
  return search.inputs
end

local function records_of(program)
  local records = {}
  for i, kernel in ipairs(assert(program:kernels())) do
    records[i] = assert(program:stats(kernel))
    for name, value in pairs(assert(program:occupancy(kernel))) do records[i][name] = value end
    records[i].kernel = html.as_utf8(kernel)
  end
  return records
end

-- Only OpenCL C is read anew for each chip.
local function module_for(reading, path, options, latest)
  local is_for_one_chip = (reading.language or sources.kind_of(path)) == "opencl"
  if is_for_one_chip or latest.path ~= path then
    latest.module, latest.problem = wk.read(path, common.for_target(reading, options))
    latest.path = path
  end
  return latest.module, latest.problem
end

local function measure(settings, path, chip, latest)
  local options = settings.options
  options.chip = chip or nil
  local module, problem = module_for(settings.reading, path, options, latest)
  if not module then return { error = problem } end
  local program, refusal = wk.compile(module, options)
  if not program then return { error = refusal } end
  local warnings = module:warnings()
  table.move(program:warnings(), 1, #program:warnings(), #warnings + 1, warnings)
  return { records = records_of(program), warnings = warnings, chip = chip or program:chip() }
end

-- A message is the numbers of an input and of a chip. What the library raises is misuse.
local function answerer(settings, inputs)
  local latest = {}
  return function(message)
    local input, chip = string.unpack("jj", message)
    local finished, outcome = pcall(measure, settings, inputs[input].path, settings.chips[chip], latest)
    return json.encode(finished and outcome or { misuse = tostring(outcome) })
  end
end

-- A worker takes a file through all the chips and so reads it once, unless that would leave workers idle.
local function plan(inputs, chip_count, jobs)
  local tasks, stride = {}, #inputs < jobs and 1 or chip_count
  for i, input in ipairs(inputs) do
    input.outcomes = {}
    for chip = 1, input.error and 0 or chip_count, stride do
      tasks[#tasks + 1] = { input = i, chip = chip, last_chip = chip + stride - 1 }
    end
  end
  return tasks
end

local function run_tasks(settings, inputs)
  local crew <close> = workers.open(answerer(settings, inputs), settings)
  local function message_of(task) return string.pack("jj", task.input, task.chip) end
  crew:run(plan(inputs, #settings.chips, crew.count), message_of, function(task, status, text)
    local input = inputs[task.input]
    local outcome = status == "answered" and json.decode(text)
      or { error = ("%s: the compile %s: %s"):format(input.path, status, text) }
    if outcome.misuse then common.usage_error(outcome.misuse) end
    input.outcomes[task.chip], task.chip = outcome, task.chip + 1
    return task.chip <= task.last_chip and message_of(task) or nil
  end)
  common.need(not crew.stop, "interrupted")
end

--- `settings` has `chips`, where false is the module's own, `options`, `reading`, `jobs` and `timeout`.
--- Returns `{ records, failures, warnings }`, each in the order of the files and then of the chips.
function survey.run(paths, settings)
  local inputs = find_inputs(paths, settings.reading.stage)
  local result = { records = {}, failures = {}, warnings = {} }
  run_tasks(settings, inputs)
  for _, input in ipairs(inputs) do
    local file = html.as_utf8(input.path)
    for i, chip in ipairs(settings.chips) do
      local outcome = input.outcomes[i] or input
      if outcome.error then
        table.insert(result.failures, { file = file, chip = chip or nil,
          error = html.as_utf8(outcome.error) })
      end
      for _, record in ipairs(outcome.records or {}) do
        record.file, record.chip = file, outcome.chip
        table.insert(result.records, record)
      end
      for _, warning in ipairs(outcome.warnings or {}) do table.insert(result.warnings, warning) end
    end
  end
  return result
end

return survey
