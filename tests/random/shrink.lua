-- Makes a random program smaller while it still fails. Every edit keeps it well defined.
local pipelines = require "tests.random.pipelines"
local ssa = require "tests.random.ssa"
local types = require "tests.random.types"

local Shrinker = {}
Shrinker.__index = Shrinker

-- Sets `key` in each of the tables, and keeps the change if the failure stays.
function Shrinker:try(tables, key, value)
  local before = {}
  for i, t in ipairs(tables) do before[i], t[key] = t[key], value end
  if self.still_fails() then
    self.progressed = true
    return true
  end
  for i, t in ipairs(tables) do t[key] = before[i] end
  return false
end

-- Tries to delete all of the items, then each half, and so on.
function Shrinker:delete(items)
  if #items == 0 or self:try(items, "deleted", true) or #items == 1 then return end
  local half = #items // 2
  self:delete(table.move(items, half + 1, #items, 1, {}))
  self:delete(table.move(items, 1, half, 1, {}))
end

local function needed_statements(f)
  local order, list = ssa.order(f), {}
  local _, needed = ssa.liveness(order)
  for _, block in ipairs(order) do
    for _, statement in ipairs(block.statements) do
      if needed[statement] then list[#list + 1] = statement end
    end
  end
  return list
end

-- Where a branch could go instead, with no risk of an endless loop.
local function safe_targets(branch)
  if branch.kind == "count" then return { branch.targets[2] } end
  return branch.kind == "jump" and { branch.instead } or branch.targets
end

function Shrinker:straighten(f)
  for _, block in ipairs((ssa.order(f))) do
    local targets = safe_targets(block.branch)
    for i = #targets, 1, -1 do
      if self:try({ block }, "branch", { kind = "jump", targets = { targets[i] } }) then break end
    end
  end
end

local function descendants_of_type(node, type, found)
  for _, operand in ipairs(node.operands or {}) do
    if operand.type == type then
      found[#found + 1] = operand
    else
      descendants_of_type(operand, type, found)
    end
  end
  return found
end

local function simpler_expressions(node)
  local type, choices = node.type, {}
  for _, value in ipairs { 0, 1 } do
    local text = types.constant(type, value)
    if node.text == text then return choices end
    choices[#choices + 1] = { kind = "constant", type = type, text = text }
  end
  if type == types.i32 and node.operands then
    choices[#choices + 1] = { kind = "builtin", type = type, name = "local_id" }
  end
  return descendants_of_type(node, type, choices)
end

function Shrinker:simplify(holder, key)
  for _, simpler in ipairs(simpler_expressions(holder[key])) do
    if self:try({ holder }, key, simpler) then return self:simplify(holder, key) end
  end
  self:simplify_parts(holder[key])
end

function Shrinker:simplify_parts(node)
  if node.value then self:simplify(node, "value") end
  for i in ipairs(node.operands or {}) do self:simplify(node.operands, i) end
end

function Shrinker:shrink_function(f)
  self:delete(needed_statements(f))
  self:straighten(f)
  self:delete(needed_statements(f))
  for _, block in ipairs((ssa.order(f))) do self:simplify_parts(block.branch) end
  for _, statement in ipairs(needed_statements(f)) do self:simplify_parts(statement) end
  for _, parameter in ipairs(f.parameters) do
    if not parameter.deleted then self:delete { parameter } end
  end
end

function Shrinker:shorten_pipeline(options)
  local index = 1
  while options.engine ~= "llvm" do
    local shorter = pipelines.without_step(options.pipeline or "default", options.chip, index)
    if shorter == false then return end
    if not shorter or not self:try({ options }, "pipeline", shorter) then index = index + 1 end
  end
end

function Shrinker:shrink_launch(program, options)
  for _, name in ipairs { "max_vgprs", "max_sgprs", "pipeline" } do
    if options[name] then self:try({ options }, name, nil) end
  end
  if program.groups > 1 then self:try({ program }, "groups", 1) end
  for _, size in ipairs { 1, 2, 4, 32, 64 } do
    if size < program.group and self:try({ program }, "group", size) then break end
  end
end

--- Changes the program and the compile options in place. `still_fails` looks at both as they are then.
return function(program, options, still_fails)
  local shrinker = setmetatable({ still_fails = still_fails }, Shrinker)
  repeat
    shrinker.progressed = false
    shrinker:shrink_launch(program, options)
    shrinker:shrink_function(program.kernel)
    for i = #program.functions, 1, -1 do shrinker:shrink_function(program.functions[i]) end
  until not shrinker.progressed
  shrinker:shorten_pipeline(options)
end
