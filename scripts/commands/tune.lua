local common = require "wavekiln.commands.common"
local core = require "wavekiln.core"
local wk = require "wavekiln"

local tune = { summary = "Search for the compile options that suit a file best." }

local BAR_WIDTH, SECONDS_BETWEEN_BARS = 30, 0.1

local function split(text)
  local words = {}
  for word in text:gmatch("[^,]+") do words[#words + 1] = word end
  return words
end

local function weights(text)
  local objective = {}
  for _, term in ipairs(split(text)) do
    local name, weight = term:match("^(.-)=(.*)$")
    objective[name or term] = name and (tonumber(weight) or weight) or 1
  end
  return objective
end

local function shard(text)
  local part, count = text:match("^(%d+)/(%d+)$")
  if not part then return nil, ("--shard needs I/N, not '%s'"):format(text) end
  return { math.tointeger(part), math.tointeger(count) }
end

function tune.describe(command)
  command:argument("file", common.INPUTS)
  common.describe_compile_options(command)
  command:option("--setup", "A Lua file that returns settings of wk.tune, such as launch, space or measure.")
    :argname("<file>")
  command:option("--kernel", "The kernel to tune. By default the only one, or with no launch all of them.")
  command:option("--objective", "A metric, or several as NAME=WEIGHT,NAME=WEIGHT."):convert(weights)
  command:option("--pareto", "Metrics whose front to seek, separated by commas."):convert(split)
  command:option("--search", "exhaustive, random, local or genetic.")
  command:option("--seed", "Of the search."):convert(tonumber)
  command:option("--trials", "The most trials, with those that the store has."):convert(tonumber)
  command:option("--seconds", "The most time."):convert(tonumber)
  command:option("--timeout", "The most seconds for one trial."):convert(tonumber)
  command:option("-j --jobs", "Worker processes; by default one for each core."):convert(tonumber)
  command:option("--store", "Keeps every trial, so that a search can resume."):argname("<results>")
  command:option("--shard", "Do part I of N of the search."):argname("<i/n>"):convert(shard)
  command:option("--merge", "Add the trials of other stores. Without --trials, make no new ones.")
    :argname("<results>"):args("+")
  command:option("-o --output", "Where to write the best options; by default the standard output.", "-")
    :argname("<best.lua>"):show_default(false)
  command:option("--report", "Where to write an HTML report."):argname("<page.html>")
end

local function progress_bar(seconds)
  local started, shown = core.now(), 0
  return function(state)
    local now = core.now()
    if now - shown < SECONDS_BETWEEN_BARS then return end
    shown = now
    local part = math.min(math.max(state.trials / state.budget, (now - started) / (seconds or math.huge)), 1)
    local filled = math.floor(part * BAR_WIDTH)
    io.stderr:write(("\r[%s%s] %d trials, best %+.1f%%\27[K"):format(("#"):rep(filled),
      ("-"):rep(BAR_WIDTH - filled), state.trials, 100 * (state.score - 1)))
  end
end

local function settings_of(given)
  local settings = given.setup and common.read_table(given.setup) or {}
  for _, name in ipairs { "kernel", "objective", "pareto", "search", "seed", "trials", "seconds", "timeout",
    "jobs", "store", "shard", "merge" } do
    settings[name] = given[name] or settings[name]
  end
  settings.options = settings.options or {}
  common.need(type(settings.options) == "table", "the setup's `options` must be a table")
  for name, value in pairs(common.compile_options(given)) do settings.options[name] = value end
  if core.errors_go_to_terminal() then
    settings.progress = settings.progress or progress_bar(settings.seconds)
  end
  return settings
end

local function summarise(result)
  local parts = { ("%d new"):format(result.fresh) }
  for _, status in ipairs { "wrong", "failed", "hung", "crashed" } do
    parts[#parts + 1] = result.statuses[status] and ("%d %s"):format(result.statuses[status], status)
  end
  io.stderr:write(("%s%d trials (%s); the best changes the objective by %+.1f%%\n"):format(
    result.interrupted and "interrupted after " or "", result.trials, table.concat(parts, ", "),
    100 * (result.best.score - 1)))
end

function tune.run(given)
  local settings = settings_of(given)
  local used_rightly, result, problem = pcall(wk.tune, common.read(given, settings.options), settings)
  if core.errors_go_to_terminal() then io.stderr:write("\r\27[K") end
  if not used_rightly then common.usage_error(result) end
  summarise(common.need(result, problem))
  local title = settings.kernel and settings.kernel .. " of " .. given.file or given.file
  if given.report then common.write(given.report, result:report(title)) end
  common.write(given.output, common.need(result:options_file()))
end

return tune
