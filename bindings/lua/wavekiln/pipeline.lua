-- Pipelines as values. A method never changes its pipeline: it returns a changed copy.
--
-- Inside, a step is `{ name, text }`, where the text is the core's spelling, or a pass written in Lua.
local check = require "wavekiln.check"
local core = require "wavekiln.core"
local options = require "wavekiln.options"

local pipeline = {}

---A pass's name, the same with options as in `{ "unroll", limit = 4 }`, or a pass written in Lua.
---@alias wavekiln.Step string|table|wavekiln.Pass

---Every run of a pass ("simplify"), one of them ("simplify#2"), or the step at an index.
---@alias wavekiln.Place string|integer

---`#pipeline` is the number of steps, and `tostring` gives the text that the option `pipeline` takes.
---@class wavekiln.Pipeline
local Pipeline = { __name = "wavekiln.Pipeline" }
Pipeline.__index = Pipeline

local function settings_text(name, settings, first)
  local parts = { first }
  for _, option in ipairs(check.sorted_keys(settings, "a pass's options")) do
    local value = settings[option]
    parts[#parts + 1] = ("%s=%s"):format(option, math.tointeger(value) or value)
  end
  return ("%s(%s)"):format(name, table.concat(parts, " "))
end

local function parse(text, chip)
  local steps, refusal = options.call(core.pipeline_steps, nil, { chip = chip, pipeline = text })
  for i, step in ipairs(steps or check.misuse("%s", refusal)) do
    steps[i] = { name = step:match("^[^(]*"), text = step }
  end
  return steps
end

local function text_of(step)
  if type(step) ~= "table" then return check.type(step, "string", "a step") end
  local settings = {}
  for key, value in pairs(step) do settings[key] = value end
  settings[1] = nil
  return settings_text(check.type(step[1], "string", "a step's pass"), settings)
end

local function append_all(list, more) return table.move(more, 1, #more, #list + 1, list) end

local function to_steps(list, chip)
  local steps = {}
  for _, step in ipairs(list) do
    append_all(steps, check.type_of(step) == "wavekiln.Pass" and { step }
      or parse(text_of(step) .. ",", chip))
  end
  return steps
end

function pipeline.new(source, chip)
  if getmetatable(source) == Pipeline then return source end
  local steps = type(source) == "string" and parse(source, chip)
    or to_steps(check.type(source, "table", "a pipeline"), chip)
  return setmetatable({ list = steps, chip = chip, exceptions = {} }, Pipeline)
end

local function changed(self, field, value)
  local copy = {}
  for key, old in pairs(self) do copy[key] = old end
  copy[field] = value
  return setmetatable(copy, Pipeline)
end

-- The set of indices that the place stands for, and how many they are.
local function locate(self, place)
  check.type(self, "wavekiln.Pipeline", "the pipeline")
  if type(place) == "number" then return { [check.integer(place, 1, #self.list, "an index")] = true }, 1 end
  local name, nth = check.type(place, "string", "a place"):match("^(.-)#(%d+)$")
  local found, count, seen, names = {}, 0, 0, {}
  for i, step in ipairs(self.list) do
    names[i], seen = step.name, seen + (step.name == (name or place) and 1 or 0)
    if step.name == (name or place) and (not nth or seen == tonumber(nth)) then
      found[i], count = true, count + 1
    end
  end
  if count > 0 then return found, count end
  if seen > 0 then check.misuse("the pipeline has no '%s'; did you mean '%s#%d'?", place, name, seen) end
  if not names[1] then check.misuse("the pipeline is empty") end
  check.misuse("the pipeline has no '%s'; did you mean '%s'?", place,
    core.nearest(place, table.unpack(names)))
end

local function locate_one(self, place)
  local found, count = locate(self, place)
  if count > 1 then
    check.misuse("the pipeline has '%s' %d times; say which, as in '%s#1'", place, count, place)
  end
  return found
end

-- Puts the steps that `replacement(step, index)` returns in the place of each step that was found.
local function rewrite(self, found, replacement)
  local steps = {}
  for i, step in ipairs(self.list) do append_all(steps, found[i] and replacement(step, i) or { step }) end
  return changed(self, "list", steps)
end

---@param place wavekiln.Place which must be one step
---@param ... wavekiln.Step
---@return wavekiln.Pipeline
function Pipeline:insert_before(place, ...)
  local found, added = locate_one(self, place), to_steps({ ... }, self.chip)
  return rewrite(self, found, function(step) return append_all(added, { step }) end)
end

---@param place wavekiln.Place which must be one step
---@param ... wavekiln.Step
---@return wavekiln.Pipeline
function Pipeline:insert_after(place, ...)
  local found, added = locate_one(self, place), to_steps({ ... }, self.chip)
  return rewrite(self, found, function(step) return append_all({ step }, added) end)
end

---@param place wavekiln.Place
---@param ... wavekiln.Step
---@return wavekiln.Pipeline
function Pipeline:replace(place, ...)
  local found, added = locate(self, place), to_steps({ ... }, self.chip)
  return rewrite(self, found, function() return added end)
end

---@param place wavekiln.Place
---@return wavekiln.Pipeline
function Pipeline:remove(place)
  return self:replace(place)
end

---Runs the steps at the place several times in a row.
---@param place wavekiln.Place
---@param times integer
---@return wavekiln.Pipeline
function Pipeline:repeated(place, times)
  return rewrite(self, locate(self, place), function(step)
    local steps = {}
    for i = 1, check.integer(times, 0, 1000, "the number of times") do steps[i] = step end
    return steps
  end)
end

local function move(self, place, destination, goes_after)
  local from, to = next(locate_one(self, place)), next(locate_one(self, destination))
  if from == to then return self end
  return rewrite(self, { [from] = true, [to] = true }, function(step, index)
    if index == from then return {} end
    return goes_after and { step, self.list[from] } or { self.list[from], step }
  end)
end

---@param place wavekiln.Place which must be one step
---@param destination wavekiln.Place likewise
---@return wavekiln.Pipeline
function Pipeline:move_before(place, destination)
  return move(self, place, destination, false)
end

---@param place wavekiln.Place which must be one step
---@param destination wavekiln.Place likewise
---@return wavekiln.Pipeline
function Pipeline:move_after(place, destination)
  return move(self, place, destination, true)
end

---Sets options of the steps at the place, and keeps their others.
---@param place wavekiln.Place
---@param settings table<string, boolean|integer|string>
---@return wavekiln.Pipeline
function Pipeline:set(place, settings)
  return rewrite(self, locate(self, place), function(step)
    if not step.text then check.misuse("'%s' is written in Lua, and has no options", step.name) end
    check.type(settings, "table", "a pass's options")
    return parse(settings_text(step.name, settings, step.text:match("%((.*)%)")), self.chip)
  end)
end

---Gives one function a pipeline of its own, which must have the same passes over the whole module.
---@param name string
---@param own wavekiln.Pipeline|string|wavekiln.Step[]
---@return wavekiln.Pipeline
function Pipeline:for_function(name, own)
  local exceptions = {}
  for other, steps in pairs(self.exceptions) do exceptions[other] = steps end
  exceptions[check.type(name, "string", "a function's name")] = pipeline.new(own, self.chip).list
  return changed(self, "exceptions", exceptions)
end

---Runs an LLVM pass pipeline, such as "default<O2>", before the first step.
---@param passes? string
---@return wavekiln.Pipeline
function Pipeline:with_llvm(passes)
  return changed(self, "llvm_passes", passes and check.type(passes, "string", "an LLVM pipeline"))
end

local function typed(text)
  if text == "true" or text == "false" then return text == "true" end
  return math.tointeger(text) or text
end

---The steps, each as `{ name, option = value, ... }` with the options that differ from their defaults, or
---as the pass itself if it is written in Lua. `wk.pipeline` takes such a list.
---@return wavekiln.Step[]
function Pipeline:steps()
  local steps = {}
  for i, step in ipairs(self.list) do
    steps[i] = step.text and { step.name } or step
    for option, value in (step.text or ""):gmatch("([^( ]+)=([^ )]+)") do steps[i][option] = typed(value) end
  end
  return steps
end

local function spell(steps, lua_passes)
  local texts = {}
  for i, step in ipairs(steps) do
    texts[i] = step.text or step.name
    if not step.text and lua_passes then lua_passes[#lua_passes + 1] = step end
  end
  return #texts > 0 and table.concat(texts, ", ") or " "
end

---The compile options that stand for the pipeline. They are strings, and so can be stored, but for a list
---`passes` if any is written in Lua.
---@return wavekiln.Options
function Pipeline:options()
  local lua_passes = {}
  local plain = { pipeline = spell(self.list, lua_passes), llvm_passes = self.llvm_passes }
  for _, name in ipairs(check.sorted_keys(self.exceptions)) do
    plain["pipeline@" .. name] = spell(self.exceptions[name], lua_passes)
  end
  plain.passes = lua_passes[1] and lua_passes
  return plain
end

---Whether the steps are in a possible order and end with an object. `wk.compile` raises an error if not.
---@return true? ok
---@return string? reason which names the pass and the property
function Pipeline:check()
  return options.call(core.pipeline_check, nil, { chip = self.chip, pipeline = self })
end

function Pipeline:__len() return #self.list end
function Pipeline:__tostring() return spell(self.list) end

return pipeline
