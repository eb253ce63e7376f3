-- The analyses that turn a random function's variables into SSA values.
local ssa = {}

--- The reachable blocks in reverse post-order, and for each its predecessors, once per edge.
function ssa.order(f)
  local order, predecessors = {}, { [f.blocks[1]] = {} }
  local function visit(block)
    local targets = block.branch.targets
    for i = #targets, 1, -1 do
      local is_new = not predecessors[targets[i]]
      predecessors[targets[i]] = predecessors[targets[i]] or {}
      table.insert(predecessors[targets[i]], block)
      if is_new then visit(targets[i]) end
    end
    table.insert(order, 1, block)
  end
  visit(f.blocks[1])
  return order, predecessors
end

local has_effect_by_kind = { call = true, atomic = true, exchange = true }

local function has_effect(node)
  for _, operand in ipairs(node.operands or {}) do
    if has_effect(operand) then return true end
  end
  return has_effect_by_kind[node.kind]
end

local function add_reads(live, node)
  if node.kind == "variable" then live[node.variable] = true end
  if node.counter then live[node.counter] = true end
  if node.value then add_reads(live, node.value) end
  for _, operand in ipairs(node.operands or {}) do add_reads(live, operand) end
end

local function live_on_entry(block, live_in, needed)
  local live = {}
  for _, target in ipairs(block.branch.targets) do
    for variable in pairs(live_in[target] or {}) do live[variable] = true end
  end
  add_reads(live, block.branch)
  for i = #block.statements, 1, -1 do
    local statement = block.statements[i]
    local is_dead = statement.kind == "assign" and not live[statement.variable]
      and not has_effect(statement.value)
    if not statement.deleted and not is_dead then
      needed[statement] = true
      if statement.kind == "assign" then live[statement.variable] = nil end
      add_reads(live, statement)
    end
  end
  return live
end

--- The set of variables that is live into each block, and the set of statements that matter.
function ssa.liveness(order)
  local live_in, needed = {}, {}
  repeat
    local grew = false
    for i = #order, 1, -1 do
      local before = live_in[order[i]] or {}
      live_in[order[i]] = live_on_entry(order[i], live_in, needed)
      for variable in pairs(live_in[order[i]]) do grew = grew or not before[variable] end
    end
  until not grew
  return live_in, needed
end

--- Finds the phis that merge only one value, and returns the function that gives what a name stands for.
function ssa.resolve_trivial(phis)
  local alias = {}
  local function resolve(name)
    while alias[name] do name = alias[name] end
    return name
  end
  local function only_value(phi)
    local only
    for _, value in ipairs(phi.values) do
      value = resolve(value)
      if value ~= phi.name and only and value ~= only then return nil end
      if value ~= phi.name then only = value end
    end
    return only
  end
  repeat
    local changed = false
    for _, phi in ipairs(phis) do
      if not alias[phi.name] then
        alias[phi.name] = only_value(phi)
        changed = changed or alias[phi.name] ~= nil
      end
    end
  until not changed
  return resolve
end

return ssa
