-- What the tuner remembers of its trials: the leaders, the Pareto front, and summaries for the report.
-- None of it grows with the number of trials, but for the front.
local check = require "wavekiln.check"
local core = require "wavekiln.core"

local Ranking = {}
Ranking.__index = Ranking

local LEADERS, MOST_SAMPLES = 16, 1000

-- Of every other metric, less is better.
local more_is_better = { waves = true, resident_waves = true, dual_issues = true }

local function weights_of(given)
  local objective = given.objective or given.pareto or given.measure and "measured"
    or given.launch and "cycles" or { "instructions", "waves" }
  local weights = {}
  for key, value in pairs(type(objective) == "string" and { objective } or objective) do
    if math.type(key) == "integer" then key, value = value, 1 end
    if type(value) ~= "number" or value <= 0 or value ~= value then
      check.misuse("the weight of '%s' must be a number above 0", tostring(key))
    end
    weights[check.type(key, "string", "a metric")] = value
  end
  if not next(weights) then check.misuse("the objective is empty") end
  return weights
end

local function new(space, given)
  local self = setmetatable({ space = space, weights = weights_of(given), count = 0, statuses = {},
    problems = {}, best = {}, front = {}, improvements = {}, samples = {}, stride = 1, effects = {} },
    Ranking)
  self.metrics = check.sorted_keys(self.weights)
  self.follows_front = given.pareto ~= nil
  self.axes = given.pareto or self.metrics[2] and self.metrics
    or { self.metrics[1], self.metrics[1] == "code_bytes" and "vgprs" or "code_bytes" }
  if #self.axes < 2 then check.misuse("`pareto` needs at least two metrics") end
  for i, dimension in ipairs(space) do
    self.effects[i] = {}
    for number = 1, #dimension.labels do self.effects[i][number] = { trials = 0, good = 0, sum = 0 } end
  end
  return self
end

--- The name of a metric that is wanted and that `metrics` lacks, or nil.
function Ranking:lacking(metrics)
  for _, names in ipairs { self.metrics, self.axes } do
    for _, name in ipairs(names) do
      if type(metrics[name]) ~= "number" then return name end
    end
  end
  return nil
end

function Ranking:check_metrics(metrics)
  local name = self:lacking(metrics)
  if not name then return end
  if name == "cycles" then check.misuse("the metric 'cycles' needs a launch") end
  check.misuse("there is no metric '%s'; did you mean '%s'?", name,
    core.nearest(name, table.unpack(check.sorted_keys(metrics))))
end

-- 1 at the baseline, and lower if better.
local function ratio(name, value, base)
  if more_is_better[name] then value, base = base, value end
  return base == 0 and 1 + value or 1 + (value - base) / math.abs(base)
end

local function score(self, metrics)
  local sum, total = 0, 0
  for _, name in ipairs(self.metrics) do
    sum = sum + self.weights[name] * ratio(name, metrics[name], self.baseline.metrics[name])
    total = total + self.weights[name]
  end
  return sum / total
end

-- A total order, so that the winner does not depend on the order of the trials. Fewer changes win a tie.
local function is_better(a, b)
  if a.score ~= b.score then return a.score < b.score end
  if a.changes ~= b.changes then return a.changes < b.changes end
  for i, number in ipairs(a.candidate) do
    if number ~= b.candidate[i] then return number < b.candidate[i] end
  end
  return false
end

local function dominates(self, a, b)
  local is_equal = true
  for _, name in ipairs(self.axes) do
    local x, y = a.metrics[name], b.metrics[name]
    if x ~= y and (x > y) ~= (more_is_better[name] or false) then return false end
    is_equal = is_equal and x == y
  end
  return not is_equal or is_better(a, b)
end

local function add_to_front(self, trial)
  local kept = { trial }
  for _, other in ipairs(self.front) do
    if dominates(self, other, trial) then return end
    if not dominates(self, trial, other) then kept[#kept + 1] = other end
  end
  table.sort(kept, is_better)
  self.front = kept
end

-- One trial for each score, or the leaders would soon all be the same code.
local function add_to_best(self, trial)
  local best, at = self.best, 1
  while best[at] and best[at].score < trial.score do at = at + 1 end
  if best[at] and best[at].score == trial.score then
    if is_better(trial, best[at]) then best[at] = trial end
    return
  end
  table.insert(best, at, trial)
  best[LEADERS + 1] = nil
  if at == 1 then self.improvements[#self.improvements + 1] = trial end
end

-- Every `stride`th trial, with the stride doubled whenever there are too many.
local function add_to_samples(self, trial)
  if trial.number % self.stride ~= 0 then return end
  self.samples[#self.samples + 1] = trial
  if #self.samples < MOST_SAMPLES then return end
  local thinned = {}
  for i = 2, #self.samples, 2 do thinned[i // 2] = self.samples[i] end
  self.samples, self.stride = thinned, 2 * self.stride
end

--- The first trial is the baseline, and must be good.
function Ranking:add(trial)
  self.count = self.count + 1
  self.statuses[trial.status] = (self.statuses[trial.status] or 0) + 1
  self.baseline = self.baseline or trial
  trial.number, trial.changes = self.count, 0
  trial.score = trial.status == "ok" and score(self, trial.metrics) or nil
  for i, number in ipairs(trial.candidate) do
    local effect = self.effects[i][number]
    trial.changes, effect.trials = trial.changes + (number > 1 and 1 or 0), effect.trials + 1
    if trial.score then
      effect.good, effect.sum = effect.good + 1, effect.sum + trial.score
      effect.best = math.min(effect.best or trial.score, trial.score)
    end
  end
  if not trial.score then
    self.problems[trial.status] = self.problems[trial.status] or trial
    return
  end
  add_to_best(self, trial)
  add_to_front(self, trial)
  add_to_samples(self, trial)
end

--- The trials that a search should build on, the best first.
function Ranking:leaders()
  if not self.follows_front then return self.best end
  return table.move(self.front, 1, #self.front, #self.best + 1, table.move(self.best, 1, #self.best, 1, {}))
end

return { new = new }
