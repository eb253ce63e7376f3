-- The tuner's search space: a list of dimensions, each with labelled values of which the first is the
-- baseline.
--
-- A candidate is a list of value numbers, one for each dimension. Scripts see it as a point, from names to
-- values, and the store as labels, from names to text.
local check = require "wavekiln.check"
local core = require "wavekiln.core"
local wk = require "wavekiln"

local Space = {}
Space.__index = Space

local MOST_REORDERED, FEWEST_IN_GROUP, MOST_IN_GROUP = 6, 32, 256

-- Those of them that the chip's back end has make the default space.
local usual_choices = {
  max_vgprs = { 24, 32, 48, 64, 96, 128 },
  ["inline.threshold"] = { 100, 10000 },
  ["promote-allocas.indexed_cells"] = { 0, 64 },
  unroll = true,
  ["unroll.size"] = { 256, 4096 },
  ["simplify.siblings"] = { 0, 64, 256 },
  ["simplify.scalar_bases"] = true,
  ["merge-memory.gap"] = { 0, 14 },
  ["hoist.least"] = { 1 },
  ["hoist.values"] = { 0, 32 },
  ["if-convert.cost"] = { 0, 32, 96 },
  sink = true,
  ["sink.growth"] = { 2 },
  ["schedule.fetch_clause"] = { 4, 8 },
  ["schedule.reorder"] = true,
  ["schedule.strategy"] = true,
  ["schedule.waves"] = { 2, 4, 6, 8 },
  ["schedule.window"] = { 8, 256 },
  ["allocate.rematerialise"] = true,
  ["tidy-masks.skip_length"] = { 0, 32, 128 },
}

local function has_both_wave_sizes(name)
  for _, chip in ipairs(wk.chips()) do
    if chip.name == name then return chip.wave32 and chip.wave64 end
  end
  return false
end

-- The wave size can change what a kernel computes, so it is tried only where results are compared.
local function default_choices(self, compares_results)
  local choices = {}
  for name, values in pairs(usual_choices) do
    local pass, option = name:match("^([^.]*)%.?(.*)$")
    local is_there = self.passes[pass] and (option == "" or self.pass_options[name]) or name == "max_vgprs"
    if is_there and self.fixed[name] == nil then choices[name] = values end
  end
  if compares_results and not self.fixed.wave and has_both_wave_sizes(self.fixed.chip) then
    choices.wave = { 64 }
  end
  return choices
end

local function label_of(value)
  if type(value) ~= "table" or getmetatable(value) then return tostring(math.tointeger(value) or value) end
  local labels = {}
  for i, element in ipairs(value) do labels[i] = label_of(element) end
  return table.concat(labels, type(value[1]) == "number" and "x" or " ")
end

local function range_of(option)
  if option.type == "boolean" then return { not option.default } end
  local values = table.move(option.choices or {}, 1, #(option.choices or {}), 1, {})
  if option.type == "integer" then
    local value = option.min
    while value < option.max do values[#values + 1], value = value, math.max(2 * value, value + 1) end
    values[#values + 1] = option.max
  end
  for i = #values, 1, -1 do
    if values[i] == option.default then table.remove(values, i) end
  end
  return values
end

local function index_of(steps, place)
  local name, nth = place:match("^(.-)#(%d+)$")
  local left = tonumber(nth) or 1
  for i, step in ipairs(steps) do
    left = left - (step[1] == (name or place) and 1 or 0)
    if left == 0 then return i end
  end
  return nil
end

-- The orders of the passes at these places, but for the one that the pipeline has.
local function other_orders(pipeline, given)
  local steps, places, orders = pipeline:steps(), {}, { {} }
  for i = 1, check.integer(#given, 2, MOST_REORDERED, "the number of passes in `order`") do
    places[i] = check.type(given[i], "string", "a pass in `order`")
    pipeline:remove(places[i]) -- raises an error if there is no such place
  end
  table.sort(places, function(a, b) return index_of(steps, a) < index_of(steps, b) end)
  for count, place in ipairs(places) do
    local longer = {}
    for _, order in ipairs(orders) do
      for at = count, 1, -1 do
        longer[#longer + 1] = table.move(order, 1, count - 1, 1, {})
        table.insert(longer[#longer], at, place)
      end
    end
    orders = longer
  end
  table.remove(orders, 1)
  return orders
end

-- The shapes of 32 to 256 work-items whose sides are powers of two that divide the grid.
local function other_groups(launch)
  if type(launch) ~= "table" then check.misuse("`group = true` needs a launch that is a table") end
  local shapes, groups = { { size = 1 } }, {}
  for axis, extent in ipairs(check.type(launch.grid, "table", "the grid")) do
    local longer = {}
    for _, shape in ipairs(shapes) do
      local side = 1
      while extent % side == 0 and shape.size * side <= MOST_IN_GROUP do
        longer[#longer + 1] = table.move(shape, 1, axis - 1, 1, { size = shape.size * side, [axis] = side })
        side = 2 * side
      end
    end
    shapes = longer
  end
  for _, shape in ipairs(shapes) do
    local is_wanted = shape.size >= FEWEST_IN_GROUP and label_of(shape) ~= label_of(launch.group or {})
    groups[#groups + 1] = is_wanted and { table.unpack(shape) } or nil
  end
  return groups
end

local function pipeline_of(options) return wk.pipeline(options.pipeline or "default", options.chip) end

local function values_for(self, name, given)
  if given ~= true then
    check.type(given, "table", ("the values of '%s'"):format(name))
    if name ~= "order" then return given end
    return other_orders(pipeline_of(self.fixed), given)
  end
  if self.passes[name] then return { not index_of(pipeline_of(self.fixed):steps(), name) } end
  if self.pass_options[name] then return range_of(self.pass_options[name]) end
  check.misuse("'%s' is no pass or option of one, and so needs a list of values; did you mean '%s'?",
    name, core.nearest(name, table.unpack(check.sorted_keys(self.pass_options))))
end

local function add_dimension(self, name, values, is_parameter)
  if self.by_name[name] then check.misuse("'%s' is both in `space` and in `parameters`", name) end
  local dimension = { name = name, is_parameter = is_parameter, values = {}, labels = {}, numbers = {} }
  local function add(label, value)
    if dimension.numbers[label] then
      check.misuse("'%s' has two values called '%s'; give them as { name = value, ... }", name, label)
    end
    local number = #dimension.labels + 1
    dimension.labels[number], dimension.values[number], dimension.numbers[label] = label, value, number
  end
  if not is_parameter then add("unset", nil) end
  if values[1] == nil then
    for _, label in ipairs(check.sorted_keys(values, name)) do add(label, values[label]) end
  end
  for _, value in ipairs(values) do
    if type(value) == "function" then check.misuse("give the functions of '%s' as { name = value }", name) end
    add(label_of(value), value)
  end
  if next(values) == nil then check.misuse("'%s' has no values", name) end
  self[#self + 1], self.by_name[name], self.size = dimension, dimension, self.size * #dimension.labels
end

local function new(given)
  local self = setmetatable({ fixed = given.options, constraint = given.constraint, size = 1.0, by_name = {},
    passes = {}, pass_order = {}, pass_options = {} }, Space)
  for i, pass in ipairs(assert(wk.passes(given.options.chip))) do
    self.passes[pass.name], self.pass_order[i] = i, pass.name
    for _, option in ipairs(pass.options) do self.pass_options[pass.name .. "." .. option.name] = option end
  end
  local choices = {}
  if not given.space or given.space[1] == "default" then choices = default_choices(self, given.launch) end
  for name, values in pairs(given.space or {}) do
    if name ~= 1 or values ~= "default" then choices[name] = values end
  end
  for _, name in ipairs(check.sorted_keys(choices, "`space`")) do
    local is_any_group = name == "group" and choices[name] == true
    local values = is_any_group and other_groups(given.launch) or values_for(self, name, choices[name])
    if values[1] or not is_any_group then add_dimension(self, name, values, false) end
  end
  for _, name in ipairs(check.sorted_keys(given.parameters or {}, "`parameters`")) do
    add_dimension(self, name, check.type(given.parameters[name], "table", name), true)
  end
  return self
end

function Space:baseline()
  local candidate = {}
  for i = 1, #self do candidate[i] = 1 end
  return candidate
end

function Space:point(candidate)
  local point = {}
  for i, dimension in ipairs(self) do point[dimension.name] = dimension.values[candidate[i]] end
  return point
end

function Space:allows(candidate) return not self.constraint or self.constraint(self:point(candidate)) end

--- What is unset is left out, so a store stays valid when dimensions are added.
function Space:labels(candidate)
  local labels = {}
  for i, dimension in ipairs(self) do
    if dimension.is_parameter or candidate[i] > 1 then
      labels[dimension.name] = dimension.labels[candidate[i]]
    end
  end
  return labels
end

--- Nil for labels that lie outside this space.
function Space:candidate(labels)
  local candidate = {}
  for name in pairs(labels) do
    if not self.by_name[name] then return nil end
  end
  for i, dimension in ipairs(self) do
    candidate[i] = dimension.numbers[labels[dimension.name] or "unset"]
    if not candidate[i] then return nil end
  end
  return candidate
end

--- Text that is the same for candidates whose modules and launches are.
function Space:setting(candidate)
  local numbers = {}
  for i, dimension in ipairs(self) do
    if dimension.is_parameter or dimension.name == "group" then numbers[#numbers + 1] = candidate[i] end
  end
  return table.concat(numbers, " ")
end

local function reordered(pipeline, order)
  local steps, from, to = pipeline:steps(), {}, {}
  for i, place in ipairs(order) do
    from[i] = index_of(steps, place) or check.misuse("the pipeline has no '%s' to reorder", place)
    to[i] = from[i]
  end
  table.sort(to)
  for i = 1, #order do pipeline = pipeline:replace(to[i], steps[from[i]]) end
  return pipeline
end

-- A pass that is missing goes behind the one that the built-in pipelines would run before it.
local function with_pass(self, pipeline, name, is_wanted)
  local steps = pipeline:steps()
  if index_of(steps, name) then return is_wanted and pipeline or pipeline:remove(name) end
  if not is_wanted then return pipeline end
  for earlier = self.passes[name] - 1, 1, -1 do
    local index = index_of(steps, self.pass_order[earlier])
    if index then return pipeline:insert_after(index, name) end
  end
  return pipeline:insert_before(1, name)
end

local function settle_pipeline(self, options, order, switches)
  local pipeline = pipeline_of(options)
  if order then pipeline = reordered(pipeline, order) end
  for _, switch in ipairs(switches) do pipeline = with_pass(self, pipeline, switch.name, switch.value) end
  options.pipeline = pipeline
end

-- The option of a pass that does not run has no effect, which is no mistake in a search.
local function drop_idle_settings(self, options, names)
  local key = tostring(options.pipeline or "default")
  self.steps_for = self.steps_for or setmetatable({}, { __mode = "v" })
  local steps = self.steps_for[key] or pipeline_of(options):steps()
  self.steps_for[key] = steps
  for _, name in ipairs(names) do
    if not index_of(steps, name:match("^[^.]*")) then options[name] = nil end
  end
end

--- The compile options of a candidate.
function Space:options(candidate)
  local options, special, switches, settings = {}, {}, {}, {}
  for name, value in pairs(self.fixed) do options[name] = value end
  for i, dimension in ipairs(self) do
    local name, value = dimension.name, dimension.values[candidate[i]]
    if name == "order" or name == "split" or name == "group" or dimension.is_parameter then
      special[name] = not dimension.is_parameter and value or nil
    elseif value ~= nil and self.passes[name] then
      switches[#switches + 1] = { name = name, value = value }
    elseif value ~= nil then
      options[name], settings[#settings + 1] = value, self.pass_options[name] and name
    end
  end
  if special.split then
    local policy = type(special.split) == "string" and wk.split[special.split] or special.split
    options.convention = (options.convention or wk.conventions.c):derive { split = policy }
  end
  if special.order or switches[1] or type(options.pipeline) == "table" then
    settle_pipeline(self, options, special.order, switches)
  end
  if settings[1] then drop_idle_settings(self, options, settings) end
  return options
end

return { new = new }
