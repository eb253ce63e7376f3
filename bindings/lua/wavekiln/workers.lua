-- Spreads work over worker processes, which may crash or hang without harm. The tuner and `wavekiln stats`
-- share it.
local core = require "wavekiln.core"

local Workers = {}
Workers.__index = Workers

--- `answer(message)` runs in the workers and returns a string. `limits` may have `jobs`, `timeout` in
--- seconds for one item, and `seconds` for all. While they are open, SIGINT and SIGTERM only set `stop`.
local function open(answer, limits)
  local count = limits.jobs or core.processors()
  local pool, problem = core.open_pool(count)
  if not pool then error(problem, 0) end
  return setmetatable({ pool = pool, count = count, answer = answer, timeout = limits.timeout or math.huge,
    deadline = core.now() + (limits.seconds or math.huge) }, Workers)
end

function Workers:__close()
  local _ <close> = self.pool
end

--- Whether the time is up or a signal has come. `stop` then says which.
function Workers:must_stop()
  if not self.stop and core.now() >= self.deadline then self.stop = "time" end
  return self.stop ~= nil
end

--- As much, while nothing runs.
function Workers:poll()
  if self.pool:wait(0) == "signal" then self.stop = "interrupted" end
  return self:must_stop()
end

local function send(self, tasks, slot, item, message)
  tasks[slot] = message and { item = item, deadline = core.now() + self.timeout } or nil
  if not message then return end
  local sent, problem = self.pool:send(slot, self.answer, message)
  if not sent then error(problem, 0) end
end

local function await_event(self, tasks, take)
  local function conclude(slot, status, text)
    local item = tasks[slot].item
    send(self, tasks, slot, item, take(item, status, text))
  end
  local latest = self.deadline
  for _, task in pairs(tasks) do latest = math.min(latest, task.deadline) end
  local event, slot, text = self.pool:wait(latest - core.now())
  if event == "signal" then
    self.stop = "interrupted"
  elseif event and tasks[slot] then
    conclude(slot, event == "reply" and "answered" or "crashed", text)
  end
  for late = 1, event and 0 or self.count do
    if tasks[late] and core.now() >= tasks[late].deadline then
      self.pool:stop(late)
      conclude(late, "hung", ("no answer in %g seconds"):format(self.timeout))
    end
  end
end

--- Sends `message_of(item)` for each item, and calls `take(item, status, text)` in any order, until it must
--- stop. The status is "answered", "crashed" or "hung". If `take` returns a further message about the item,
--- that goes to the same worker, or to its successor.
function Workers:run(items, message_of, take)
  local tasks, started = {}, 0
  while not self:must_stop() do
    for slot = 1, self.count do
      if not tasks[slot] and items[started + 1] then
        started = started + 1
        send(self, tasks, slot, items[started], message_of(items[started]))
      end
    end
    if not next(tasks) then return end
    await_event(self, tasks, take)
  end
end

return { open = open }
