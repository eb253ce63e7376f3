-- Random pipelines that pass the property check, and so must give right code.
local wk = require "wavekiln"

local pipelines = {}

-- The top of some ranges lifts a limit on code growth, which costs time and tests nothing more.
local LARGEST_SETTING = 4096

local function random_value(random, option)
  if option.type == "boolean" then return random:chance(50) end
  if option.type == "choice" then return random:pick(option.choices) end
  local max = math.min(option.max, math.max(option.default, LARGEST_SETTING))
  local usual = random:between(option.min, math.min(max, 2 * option.default + 2))
  return random:pick { option.min, max, usual, usual }
end

local function random_step(random, pass)
  local step = { pass.name }
  for _, option in ipairs(pass.options) do
    if random:chance(35) then step[option.name] = random_value(random, option) end
  end
  return step
end

local function edited(random, pipeline, passes)
  local at, other, pass = random:between(1, #pipeline), random:between(1, #pipeline), random:pick(passes)
  local edit = random:between(1, 10)
  if edit <= 1 then return pipeline:remove(at) end
  if edit <= 3 then return pipeline:move_before(at, other) end
  if edit <= 8 then return pipeline:insert_before(at, random_step(random, pass)) end
  return pipeline:replace(at, random_step(random, passes[pipeline:steps()[at][1]]))
end

-- That order is refused, clearly, for a function that passes integers of over 64 bits.
local function expands_before_abi(pipeline)
  return tostring(pipeline):find("expand.*lower%-abi")
end

--- As text.
function pipelines.draw(random, chip)
  local passes, pipeline = assert(wk.passes(chip)), wk.pipeline(random:pick { "minimal", "thorough" }, chip)
  for _, pass in ipairs(passes) do passes[pass.name] = pass end
  for _ = 1, 60 do
    local candidate = edited(random, pipeline, passes)
    if candidate:check() and not expands_before_abi(candidate) then pipeline = candidate end
  end
  return tostring(pipeline)
end

--- The text of the pipeline without one step; nil if it needs the step, false if it has fewer.
function pipelines.without_step(text, chip, index)
  local pipeline = wk.pipeline(text, chip)
  if index > #pipeline then return false end
  pipeline = pipeline:remove(index)
  return pipeline:check() and tostring(pipeline)
end

return pipelines
