-- Hands a batch of the tuner's candidates to worker processes, and sees that no code is run twice.
local json = require "dkjson"
local workers = require "wavekiln.workers"

local Crew = {}
Crew.__index = Crew

local function new(bench, given)
  local limits = { jobs = given.jobs or given.measure and 1, timeout = given.timeout,
    seconds = given.seconds }
  return setmetatable({ workers = workers.open(bench:answerer(), limits), bench = bench, outcomes = {},
    runs = 0 }, Crew)
end

function Crew:__close()
  local _ <close> = self.workers
end

--- Whether the time is up or a signal has come.
function Crew:poll() return self.workers:poll() end

function Crew:was_interrupted() return self.workers.stop == "interrupted" end

function Crew:code_key(candidate, code) return code .. self.bench.space:setting(candidate) end

local function is_alike(a, b)
  if a.status ~= b.status or a.message ~= b.message then return false end
  for name, value in pairs(type(a.metrics) == "table" and a.metrics or {}) do
    if type(b.metrics) ~= "table" or b.metrics[name] ~= value then return false end
  end
  return true
end

--- Takes a stored outcome, which spares later candidates with that code from being run. Returns an earlier
--- one in its place if that says the same.
function Crew:recall(candidate, outcome)
  if type(outcome.code) ~= "string" then return outcome end
  local key = self:code_key(candidate, outcome.code)
  if not self.outcomes[key] or not is_alike(outcome, self.outcomes[key]) then self.outcomes[key] = outcome end
  return self.outcomes[key]
end

-- While a candidate's code runs, `batch.runs` has its run, and `batch.running` has that by the code's key.
local function settle(self, batch, candidate, outcome)
  local run = batch.runs[candidate]
  if run then
    outcome.code, batch.running[run.key], self.outcomes[run.key] = run.code, nil, outcome
  end
  batch.report(candidate, outcome)
  for _, sharer in ipairs(run and run.sharers or {}) do batch.report(sharer, outcome) end
end

-- Returns the worker's next message, if the code is new.
local function take_code(self, batch, candidate, code)
  local key = self:code_key(candidate, code)
  if self.outcomes[key] then return settle(self, batch, candidate, self.outcomes[key]) end
  if batch.running[key] then return table.insert(batch.running[key].sharers, candidate) end
  local run = { key = key, code = code, sharers = {} }
  batch.runs[candidate], batch.running[key], self.runs = run, run, self.runs + 1
  return "run"
end

local function spell(candidate) return table.concat(candidate, " ") end

--- Calls `report(candidate, outcome)` for each, in any order, until it must stop.
function Crew:evaluate(candidates, report)
  local batch = { runs = {}, running = {}, report = report }
  self.workers:run(candidates, spell, function(candidate, status, text)
    if status == "answered" and not text:find("^{") then return take_code(self, batch, candidate, text) end
    local outcome = status == "answered" and json.decode(text) or { status = status, message = text }
    return settle(self, batch, candidate, outcome)
  end)
end

return { new = new }
