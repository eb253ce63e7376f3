-- wk.tune: a search for the best way to compile a module. See docs/tuning.md.
--
-- Candidates go out in batches and are ranked in the order in which they were proposed, so a seed gives the
-- same search on any number of cores. A search resumes by starting again, with stored trials for free.
local check = require "wavekiln.check"
local core = require "wavekiln.core"
local rankings = require "wavekiln.tune_ranking"
local seen = require "wavekiln.tune_seen"
local spaces = require "wavekiln.tune_space"
local stores = require "wavekiln.tune_store"
local strategies = require "wavekiln.tune_search"
local trials = require "wavekiln.tune_trial"
local workers = require "wavekiln.tune_workers"

---A dimension's values: a list, a table by name, or true for those of a pass or a pass's option.
---@alias wavekiln.Choices any[]|table<string, any>|true

---@class wavekiln.TuneSettings
---@field options? wavekiln.Options the baseline, which candidates change
---@field kernel? string by default the only one, or with no launch all of them
---@field space? table<string, wavekiln.Choices> a first element "default" adds the usual dimensions
---@field parameters? table<string, any[]> the script's own; the first value of each is the baseline's
---@field constraint? fun(point: table): boolean
---@field launch? wavekiln.Launch|fun(point: table): wavekiln.Launch
---@field compare? fun(got: string, expected: string, argument: integer|string): boolean
---@field measure? fun(program: wavekiln.Program, point: table, launch?: wavekiln.Launch): number|table
---@field objective? string|table<string, number> a metric, or weights for several
---@field pareto? string[] metrics whose front is sought
---@field search? "exhaustive"|"random"|"local"|"genetic"
---@field seed? integer
---@field trials? integer with the baseline, and with those that the store has
---@field seconds? number
---@field timeout? number seconds for one trial
---@field jobs? integer
---@field batch? integer candidates that are proposed together
---@field store? string a path
---@field merge? string[] other stores, whose trials are added first
---@field shard? integer[] I and N, for part I of N
---@field progress? fun(state: { trials: integer, budget: number, score: number })

local field_types = {
  options = "table", kernel = "string", space = "table", parameters = "table", constraint = "function",
  launch = false, compare = "function", measure = "function", objective = false, pareto = "table",
  search = "string", seed = "number", trials = "number", seconds = "number", timeout = "number",
  jobs = "number", batch = "number", store = "string", merge = "table", shard = "table",
  progress = "function",
}

local USUAL_TRIALS, USUAL_TIMEOUT, MOST_REPEATS = 100, 60, 200

local function settle(given)
  check.fields(given, check.sorted_keys(field_types), "the tuner's settings")
  local settings = { options = {}, seed = 1, timeout = USUAL_TIMEOUT, shard = { 1, 1 }, merge = {} }
  for name, value in pairs(given) do
    settings[name] = check.type(value, field_types[name] or type(value), "`" .. name .. "`")
  end
  for name, most in pairs { trials = math.maxinteger, jobs = 1024, batch = 1 << 20 } do
    settings[name] = settings[name] and check.integer(settings[name], 1, most, "`" .. name .. "`")
  end
  for _, name in ipairs { "seconds", "timeout" } do
    local value = settings[name] or 1
    if value <= 0 or value ~= value then check.misuse("`%s` must be above 0", name) end
  end
  if type(settings.launch or {}) ~= "function" then check.type(settings.launch or {}, "table", "`launch`") end
  if type(settings.objective or "") ~= "string" then
    check.type(settings.objective, "table", "`objective`")
  end
  settings.seed = check.integer(settings.seed, math.mininteger, math.maxinteger, "`seed`")
  check.integer(settings.shard[1], 1, check.integer(settings.shard[2], 1, 1 << 30, "the number of shards"),
    "the shard")
  if settings.search and not strategies[settings.search] then
    check.misuse("unknown search '%s'; did you mean '%s'?", settings.search,
      core.nearest(settings.search, table.unpack(check.sorted_keys(strategies))))
  end
  local is_unbounded = settings.seconds or settings.search == "exhaustive"
  settings.trials = settings.trials or settings.merge[1] and 1 or is_unbounded and math.huge or USUAL_TRIALS
  return settings
end

local function key_of(candidate) return utf8.char(table.unpack(candidate)) end
local function candidate_of(key) return { utf8.codepoint(key, 1, -1, true) } end

local Search = {}
Search.__index = Search

-- A blind search is cut into shards that never overlap. One that learns gets a seed for each.
local function choose_strategy(self)
  local settings = self.settings
  local fits = self.space.size / settings.shard[2] <= settings.trials and settings.trials < math.huge
  self.name = settings.search or fits and "exhaustive" or "genetic"
  self.is_blind = self.name == "exhaustive" or self.name == "random"
  local seed = settings.seed + (self.is_blind and 0 or settings.shard[1] - 1 << 32)
  self.propose = strategies[self.name](self.space, seed, self.ranking)
  self.sweep = strategies.exhaustive(self.space)
  self.batch = settings.batch or self.is_blind and 256 or 16
end

-- When a strategy only repeats itself, a sweep finds what is left of the space, if anything.
function Search:next_candidate()
  local shard, repeats = self.settings.shard, 0
  while repeats % 1024 ~= 1023 or not self.workers:poll() do
    local candidate = (repeats < MOST_REPEATS or self.name == "exhaustive") and self.propose() or nil
    candidate = candidate or self.name ~= "exhaustive" and self.sweep() or nil
    if not candidate then return nil end
    local key = core.hash(key_of(candidate))
    repeats = repeats + 1
    if not self.seen:has(key) and self.space:allows(candidate) then
      if self.name ~= "exhaustive" then self.seen:add(key) end
      self.proposed = self.proposed + 1
      if not self.is_blind or self.proposed % shard[2] == shard[1] - 1 then return candidate end
      repeats = 0
    end
  end
  return nil
end

function Search:rank(candidate, outcome)
  local lacking = outcome.status == "ok" and self.ranking:lacking(outcome.metrics)
  if lacking and self.ranking.baseline then
    outcome = { status = "failed", message = ("there is no metric '%s'"):format(lacking) }
  elseif not self.ranking.baseline then
    if outcome.status ~= "ok" then
      error(("the baseline %s: %s"):format(outcome.status, outcome.message), 0)
    end
    self.misuse = lacking and outcome.metrics
    if lacking then return end
  end
  self.ranking:add { candidate = candidate, status = outcome.status, code = outcome.code,
    message = outcome.message, metrics = outcome.metrics }
end

function Search:keep(candidate, outcome)
  if not self.store then return end
  self.store:append { point = setmetatable(self.space:labels(candidate), { __jsontype = "object" }),
    status = outcome.status, code = outcome.code, message = outcome.message, metrics = outcome.metrics }
end

function Search:evaluate(candidates)
  local outcomes, fresh, done = {}, {}, self.ranking.count
  for _, candidate in ipairs(candidates) do
    local key = key_of(candidate)
    outcomes[candidate], self.stored[key] = self.stored[key], nil
    if outcomes[candidate] then done = done + 1 else fresh[#fresh + 1] = candidate end
  end
  self.workers:evaluate(fresh, function(candidate, outcome)
    outcomes[candidate], self.fresh, done = outcome, self.fresh + 1, done + 1
    self:keep(candidate, outcome)
    if not self.settings.progress then return end
    local best = self.ranking.best[1]
    self.settings.progress { trials = done, budget = self.budget, score = best and best.score or 1 }
  end)
  for _, candidate in ipairs(candidates) do
    if outcomes[candidate] then self:rank(candidate, outcomes[candidate]) end
  end
end

-- Takes the trial if it is new, and lies in the space. Trials with the same code share one
-- outcome, which keeps a long store small.
function Search:take_stored(record)
  local candidate = self.space:candidate(record.point)
  if not candidate or self.stored[key_of(candidate)] or not self.space:allows(candidate) then return end
  -- What made a baseline fail may have passed, and nothing can be done without one.
  if record.status ~= "ok" and key_of(candidate) == key_of(self.space:baseline()) then return end
  record.point = nil
  local outcome = self.workers:recall(candidate, record)
  self.stored[key_of(candidate)], self.stored_order[#self.stored_order + 1] = outcome, key_of(candidate)
end

-- A function that is true the first time that it sees a stored point, in this search's space or not.
local function new_point_filter()
  local known = {}
  return function(point)
    local parts = {}
    for i, name in ipairs(check.sorted_keys(point)) do parts[i] =
      ("%q=%q"):format(name, tostring(point[name])) end
    local key = core.hash(table.concat(parts, ","))
    local was_known = known[key]
    known[key] = true
    return not was_known
  end
end

function Search:run(identity)
  local settings = self.settings
  local crew <close> = workers.new(self.bench, settings)
  self.workers = crew
  local is_new = settings.merge[1] and new_point_filter()
  local store <close> = settings.store and stores.open(settings.store, identity, function(record)
    if is_new then is_new(record.point) end
    self:take_stored(record)
  end) or nil
  self.store = store
  for _, path in ipairs(settings.merge) do
    stores.read(path, identity, function(record)
      if store and is_new(record.point) then store:append(record) end
      self:take_stored(record)
    end)
  end
  self.seen:add(core.hash(key_of(self.space:baseline())))
  self:evaluate { self.space:baseline() }
  while self.ranking.baseline and self.ranking.count < settings.trials and not crew:poll() do
    local candidates = {}
    for i = 1, math.min(self.batch, settings.trials - self.ranking.count) do
      candidates[i] = self:next_candidate()
      if not candidates[i] then break end
    end
    if not candidates[1] then break end
    self:evaluate(candidates)
  end
  if self.misuse then return end
  if not self.ranking.baseline then error("the search was stopped before its baseline was measured", 0) end
  for _, key in ipairs(self.stored_order) do
    if self.stored[key] then self:rank(candidate_of(key), self.stored[key]) end
  end
end

---@class wavekiln.Trial
---@field point table<string, any> the values of the dimensions that are set
---@field options wavekiln.Options
---@field metrics table<string, number>
---@field score number the objective, over the baseline's; lower is better

---@class wavekiln.TuneResult
---@field best wavekiln.Trial
---@field program wavekiln.Program the best one's
---@field baseline wavekiln.Trial
---@field front wavekiln.Trial[]
---@field trials integer
---@field fresh integer the trials that did not come from a store
---@field runs integer those of them whose code had to be run
---@field statuses table<"ok"|"failed"|"wrong"|"hung"|"crashed", integer>
---@field interrupted boolean
local Result = { __name = "wavekiln.TuneResult" }
Result.__index = Result

-- From a result to its search, which scripts do not see.
local searches = setmetatable({}, { __mode = "k" })

local function search_of(result) return searches[check.type(result, Result.__name, "the result")] end

---The text of an options file that gives the best program again, byte for byte.
---@return string? text
---@return string? error if an option holds a function
function Result:options_file()
  local search = search_of(self)
  local notes = { ("The best of %d trials: %.4f of the baseline's %s."):format(self.trials, self.best.score,
    table.concat(search.ranking.metrics, " and ")) }
  for i, dimension in ipairs(search.space) do
    local number = search.ranking.best[1].candidate[i]
    if dimension.is_parameter or dimension.name == "group" and number > 1 then
      notes[#notes + 1] = ("It needs %s = %s."):format(dimension.name, dimension.labels[number])
    end
  end
  local spelt, text = pcall(require "wavekiln.tune_options", self.best.options, notes)
  if not spelt then return nil, text end
  return text
end

---One HTML page that needs no other file.
---@param title? string
---@return string
function Result:report(title)
  local search = search_of(self)
  title = check.type(title or search.bench.kernel or "all kernels", "string", "the title")
  return require "wavekiln.tune_report"(title, search.name, search.ranking)
end

function Search:result()
  local space, ranking = self.space, self.ranking
  local function public(trial)
    return { point = space:point(trial.candidate), options = space:options(trial.candidate),
      metrics = trial.metrics, score = trial.score }
  end
  local program, code = self.bench:compile(ranking.best[1].candidate)
  if code ~= ranking.best[1].code then
    error("the best trial now compiles to other code than was measured; has a value changed its meaning?", 0)
  end
  local result = { best = public(ranking.best[1]), program = program, baseline = public(ranking.baseline),
    front = {}, trials = ranking.count, fresh = self.fresh, runs = self.workers.runs,
    statuses = ranking.statuses, interrupted = self.workers:was_interrupted() }
  for i, trial in ipairs(ranking.front) do result.front[i] = public(trial) end
  searches[result] = self
  return setmetatable(result, Result)
end

-- A misspelt option or a value out of range would otherwise only show as a run of failed trials.
local function check_values(space, bench)
  for i, dimension in ipairs(space) do
    local is_option = not dimension.is_parameter and dimension.name ~= "order"
      and not space.passes[dimension.name]
    for number = 2, is_option and #dimension.labels or 0 do
      local candidate = space:baseline()
      candidate[i] = number
      bench:check_options(candidate)
    end
  end
end

return function(source, given)
  if type(source) ~= "function" then check.type(source, "wavekiln.Module", "the module") end
  local settings = settle(check.type(given == nil and {} or given, "table", "the tuner's settings"))
  local space = spaces.new(settings)
  if space.by_name.group and not settings.launch and not settings.measure then
    check.misuse("the dimension 'group' needs a launch")
  end
  if not space:allows(space:baseline()) then check.misuse("the constraint rules out the baseline") end
  local self = setmetatable({ settings = settings, space = space, ranking = rankings.new(space, settings),
    bench = trials.new(source, space, settings), seen = seen.new(), stored = {}, stored_order = {},
    proposed = 0, fresh = 0, budget = math.min(settings.trials, math.ceil(space.size / settings.shard[2])) },
    Search)
  choose_strategy(self)
  check_values(space, self.bench)
  local identity, problem = self.bench:prepare()
  if not identity then return nil, problem end
  local finished, result = pcall(function()
    self:run(identity)
    return not self.misuse and self:result()
  end)
  if self.misuse then self.ranking:check_metrics(self.misuse) end
  if not finished then return nil, result end
  return result
end
