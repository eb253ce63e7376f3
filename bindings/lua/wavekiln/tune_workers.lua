-- Hands a batch of the tuner's candidates to worker processes, and gathers what becomes of them.
local core = require "wavekiln.core"
local json = require "dkjson"

local Workers = {}
Workers.__index = Workers

local function new(bench, given)
  local count = given.jobs or given.measure and 1 or core.processors()
  local pool, problem = core.open_pool(count)
  if not pool then error(problem, 0) end
  return setmetatable({ pool = pool, count = count, bench = bench, answer = bench:answerer(), outcomes = {},
    timeout = given.timeout, deadline = core.now() + (given.seconds or math.huge), runs = 0 }, Workers)
end

function Workers:__close()
  local _ <close> = self.pool
end

function Workers:code_key(candidate, code) return code .. self.bench.space:setting(candidate) end

--- Spares later candidates with the same code from being run.
function Workers:remember(candidate, outcome)
  if self.bench.runs and outcome.code then self.outcomes[self:code_key(candidate, outcome.code)] = outcome end
end

--- Whether the time is up or a signal has come. `stop` then says which.
function Workers:must_stop()
  if not self.stop and core.now() >= self.deadline then self.stop = "time" end
  return self.stop ~= nil
end

--- As much, between batches.
function Workers:poll()
  if self.pool:wait(0) == "signal" then self.stop = "interrupted" end
  return self:must_stop()
end

local function send(self, slot, message)
  local sent, problem = self.pool:send(slot, self.answer, message)
  if not sent then error(problem, 0) end
end

-- A task is a candidate in a worker. While its code runs, `sharers` lists the others that have that code.
local function settle(self, batch, slot, outcome)
  local task = batch.tasks[slot]
  batch.tasks[slot] = nil
  if task.key then
    outcome.code, batch.running[task.key] = task.code, nil
    self:remember(task.candidate, outcome)
  end
  batch.report(task.candidate, outcome)
  for _, candidate in ipairs(task.sharers or {}) do batch.report(candidate, outcome) end
end

local function take_code(self, batch, slot, code)
  local task = batch.tasks[slot]
  local key = self:code_key(task.candidate, code)
  if self.outcomes[key] then return settle(self, batch, slot, self.outcomes[key]) end
  if batch.running[key] then
    table.insert(batch.running[key].sharers, task.candidate)
    batch.tasks[slot] = nil
    return
  end
  task.key, task.code, task.sharers, batch.running[key], self.runs = key, code, {}, task, self.runs + 1
  send(self, slot, "run")
end

local function await_event(self, batch)
  local latest = self.deadline
  for _, task in pairs(batch.tasks) do latest = math.min(latest, task.deadline) end
  local event, slot, text = self.pool:wait(latest - core.now())
  if event == "signal" then
    self.stop = "interrupted"
  elseif event == "death" and batch.tasks[slot] then
    settle(self, batch, slot, { status = "crashed", message = text })
  elseif event == "reply" and text:find("^{") then
    settle(self, batch, slot, (json.decode(text)))
  elseif event == "reply" then
    take_code(self, batch, slot, text)
  end
  for late, task in pairs(batch.tasks) do
    if not event and core.now() >= task.deadline then
      self.pool:stop(late)
      local message = ("no answer in %g seconds"):format(self.timeout)
      settle(self, batch, late, { status = "hung", message = message })
    end
  end
end

--- Calls `report(candidate, outcome)` for each, in any order, until it must stop.
function Workers:evaluate(candidates, report)
  local batch, started = { tasks = {}, running = {}, report = report }, 0
  while not self:must_stop() do
    for slot = 1, self.count do
      if not batch.tasks[slot] and candidates[started + 1] then
        started = started + 1
        batch.tasks[slot] = { candidate = candidates[started], deadline = core.now() + self.timeout }
        send(self, slot, table.concat(candidates[started], " "))
      end
    end
    if not next(batch.tasks) then return end
    await_event(self, batch)
  end
end

return { new = new }
