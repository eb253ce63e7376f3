-- Draws a random program, which tests/random/write.lua prints as LLVM IR.
--
-- A function is blocks of statements over mutable variables, which start as zero. So deleting a statement, or
-- following only one edge of a branch, leaves a program that is still well defined: that is how one shrinks.
--
-- It ends because every cycle passes a `count` branch, whose counter is reset only in front of its loop.
-- It has no race because a work-item writes only its own memory, apart from commutative atomics and the
-- `exchange` between two barriers, which stands where every work-item arrives.
local Random = require "tests.random.random"
local operations = require "tests.random.operations"
local types = require "tests.random.types"

local i1, i32 = types.i1, types.i32

local generate = {}

-- Each program has a random subset of these, so that rare combinations are not crowded out.
generate.features = {
  "small", "odd", "i64", "wide", "half", "float", "double", "vectors", "division", "intrinsics", "private",
  "local", "global", "flat", "atomics", "barriers", "branches", "loops", "switches", "gotos", "calls",
  "pressure",
}

local MAX_NESTING = 4

local Generator = {}
Generator.__index = Generator

local function append(list, item)
  list[#list + 1] = item
  return item
end

local function filter(list, keeps)
  local kept = {}
  for _, item in ipairs(list) do
    if keeps(item) then append(kept, item) end
  end
  return kept
end

function Generator:enabled(list)
  return filter(list, function(item) return not item.feature or self.has[item.feature] end)
end

-- Where a division or a root is only an estimate, an exact operation with the same operands stands in.
function Generator:name_of(operation)
  local name = self.random:pick(operation.names)
  return self.program.is_r600 and ({ fdiv = "fmul", sqrt = "rint" })[name] or name
end

-- Types.

function Generator:choose_types()
  local random, list = self.random, { i1, i32, i32 }
  local by_feature = {
    { feature = "small", types.int(8), types.int(16) },
    { feature = "odd", types.int(random:between(2, 31)), types.int(random:between(33, 63)) },
    { feature = "i64", types.int(64) },
    { feature = "wide", types.int(128), types.int(random:between(65, 127)) },
    { feature = "half", types.float(16) },
    { feature = "float", types.float(32) },
    { feature = "double", types.float(64) },
  }
  for _, row in ipairs(self:enabled(by_feature)) do table.move(row, 1, #row, #list + 1, list) end
  local elements = filter(list, function(type)
    return type.bits <= 64 and type.bits & (type.bits - 1) == 0
  end)
  for _ = 1, self.has.vectors and 4 or 0 do
    append(list, types.vector(random:pick(elements), random:pick { 2, 2, 3, 4, 4, 5, 8 }))
  end
  self.types = list
end

function Generator:scalar_type(kind)
  return self.random:pick(filter(self.types, function(type) return type.kind == kind and not type.count end))
end

function Generator:type_shaped_like(shape, kind)
  local element = self:scalar_type(kind)
  if not element or shape.count and element.bits > 64 then return nil end
  return types.vector(element, shape.count)
end

function Generator:vector_of(element)
  return self.random:pick(filter(self.types, function(type)
    return type.count and type.element == element
  end))
end

-- Expressions. A `uniform` one reads only what starts out the same in all work-items.

local function constant(type, text) return { kind = "constant", type = type, text = text } end
local function read(variable) return { kind = "variable", type = variable.type, variable = variable } end

local function lane_id() return { kind = "builtin", type = i32, name = "local_id" } end

local function binary(name, a, b)
  return { kind = "operation", operation = operations[1], name = name, type = a.type, operands = { a, b } }
end

function Generator:input(type, uniform)
  local index = constant(i32, tostring(self.random:between(0, 63)))
  if not uniform then index = binary("add", lane_id(), index) end
  return { kind = "load", type = type, region = "input", operands = { index },
    is_tame = self.random:chance(60) }
end

-- With `varying`, a constant is the last resort.
function Generator:leaf(type, uniform, varying)
  local random, f = self.random, self.f
  local variable = random:pick(filter(f.variables, function(v)
    return v.type == type and (v.uniform or not uniform)
  end))
  if variable and (varying or random:chance(65)) then return read(variable) end
  if type == i32 and (varying or random:chance(30)) then
    return { kind = "builtin", type = i32, name = uniform and "group_id" or "local_id" }
  end
  if f.is_kernel and (varying or random:chance(20)) then
    return self:input(type, uniform or random:chance(50))
  end
  return constant(type, types.random_constant(random, type))
end

function Generator:region()
  local regions = { { "private", feature = "private" }, { "global", feature = "global" } }
  if self.f.is_kernel then append(regions, { "local", feature = "local" }) end
  append(regions, { "flat", feature = "flat" })
  local region = self.random:pick(self:enabled(regions))
  return region and region[1]
end

-- The operands that place an access: an index and, for flat memory, a choice of space.
function Generator:address(region)
  local index = self.random:chance(35) and constant(i32, tostring(self.random:between(0, 15)))
    or self:expression(i32, self.random:chance(30), 1)
  return { index, region == "flat" and self:condition(self.random:chance(30)) or nil }
end

function Generator:call(type)
  local callee = self.random:pick(filter(self.program.functions, function(f)
    return f.result_type == type
  end))
  if not callee or self.f.calls_left == 0 then return nil end
  self.f.calls_left = self.f.calls_left - 1
  local operands = {}
  for i, parameter in ipairs(callee.parameters) do
    operands[i] = self:expression(parameter.type, self.random:chance(25), self.random:between(0, 1))
  end
  return { kind = "call", type = type, callee = callee, operands = operands }
end

-- An operation on constants alone only tests the folder, so it is rare.
function Generator:operands(operand_types, uniform, depth)
  local operands, varies = {}, self.random:chance(5)
  for i, type in ipairs(operand_types) do
    operands[i] = self:expression(type, uniform or self.random:chance(20), depth)
    varies = varies or operands[i].kind ~= "constant"
  end
  local i = self.random:between(1, #operands)
  if not varies then operands[i] = self:leaf(operand_types[i], uniform, true) end
  return operands
end

function Generator:operation(type, uniform, depth)
  while true do
    local operation = self.random:weighted(self.operations)
    local node =
      { kind = "operation", operation = operation, name = self:name_of(operation), type = type }
    local operand_types = operation.operands(self, type, node)
    if operand_types then
      node.operands = self:operands(operand_types, uniform, depth - 1)
      return node
    end
  end
end

function Generator:expression(type, uniform, depth)
  if depth <= 0 or self.random:chance(15) then return self:leaf(type, uniform, type == i1) end
  local region = not uniform and self.random:chance(12) and self:region()
  if region then return { kind = "load", type = type, region = region, operands = self:address(region) } end
  if self.f.is_kernel and self.random:chance(4) then
    return { kind = "load", type = type, region = "input",
      operands = { self:expression(i32, uniform, depth - 1) } }
  end
  return self:operation(type, uniform, depth)
end

-- Besides any i1, tests of the work-item's number: they leave whole waves, or single lanes, on one side.
function Generator:condition(uniform)
  if uniform or self.random:chance(65) then return self:expression(i1, uniform, self.random:between(1, 2)) end
  local lane = self.random:chance(50) and lane_id() or binary("add", lane_id(), self:leaf(i32, true))
  return {
    kind = "lane_test", type = i1, operands = { lane }, mask = self.random:pick { 1, 3, 7, 63, 127, 127 },
    bound = self.random:pick { 1, 1, 2, 5, 32, 64 }, predicate = self.random:pick { "ult", "uge" },
  }
end

-- Statements.

function Generator:add(statement)
  append(self.block.statements, statement)
end

function Generator:new_variable(type, uniform)
  self.f.variable_count = self.f.variable_count + 1
  return { name = "v" .. self.f.variable_count, type = type, uniform = uniform }
end

function Generator:new_slot()
  self.program.slots = self.program.slots + 1
  return self.program.slots - 1
end

-- Half of the assignments keep a trace of the old value, so that a wrong one reaches the output.
function Generator:assign(variable, value)
  if self.random:chance(50) then
    value = binary(variable.type.kind == "float" and "fadd" or self.random:pick { "add", "xor", "sub" },
      read(variable), value)
  end
  self:add { kind = "assign", variable = variable, value = value }
end

-- Assigning under divergent control makes a variable divergent, so uniform ones are mostly spared there.
function Generator:assignable(scope, type)
  local takes_uniform = self.random:chance(scope.divergent and 10 or 70)
  return self.random:pick(filter(self.f.variables, function(v)
    return not v.is_counter and (takes_uniform or not v.uniform) and (not type or v.type == type)
  end))
end

local statements = {}

append(statements, { weight = 30, make = function(g, scope)
  local variable = g:assignable(scope)
  if not variable then return end
  g:assign(variable, g:expression(variable.type, variable.uniform, g.random:between(0, 3)))
end })

-- Phis that permute their values need parallel copies.
append(statements, { weight = 3, make = function(g, scope)
  local a = g:assignable(scope)
  local b = a and g:assignable(scope, a.type)
  if not b then return end
  local held = g:new_variable(a.type)
  g:add { kind = "assign", variable = held, value = read(a) }
  g:add { kind = "assign", variable = a, value = read(b) }
  g:add { kind = "assign", variable = b, value = read(held) }
end })

append(statements, { weight = 8, make = function(g)
  local region = g:region()
  if not region then return end
  local value = g:expression(g.random:pick(g.types), g.random:chance(20), 1)
  g:add { kind = "store", region = region, operands = g:address(region), value = value }
end })

append(statements, { weight = 3, make = function(g)
  if g.f.is_kernel then
    g:add { kind = "output", slot = g:new_slot(), value = read(g.random:pick(g.f.variables)) }
  end
end })

local atomic_names = { "add", "sub", "xor", "or", "umax", "max", "min" }

append(statements, { weight = 2, feature = "atomics", make = function(g, scope)
  local name, value = g.random:pick(atomic_names), g:expression(i32, g.random:chance(40), 1)
  local variable, region = g:assignable(scope, i32), g:region()
  if g.f.is_kernel and g.random:chance(50) then
    g:add { kind = "reduce", name = name, slot = g:new_slot(), value = value }
  elseif variable and (region == "global" or region == "local") then
    local operands = { g:address(region)[1], value }
    g:assign(variable, { kind = "atomic", type = i32, name = name, region = region, operands = operands })
  end
end })

append(statements, { weight = 8, feature = "calls", make = function(g, scope)
  local callee = g.random:pick(g.program.functions)
  local variable = callee and g:assignable(scope, callee.result_type)
  local value = variable and g:call(variable.type)
  if value then g:assign(variable, value) end
end })

-- Control flow. A scope has `depth`, `divergent`, and the innermost `loop`.

local function new_block() return { statements = {} } end

function Generator:start(block)
  self.block = append(self.f.blocks, block)
end

function Generator:jump(target, instead)
  self.block.branch = { kind = "jump", targets = { target }, instead = instead }
end

local function inside(scope, uniform, loop)
  return { depth = scope.depth + 1, divergent = scope.divergent or not uniform, loop = loop or scope.loop }
end

function Generator:is_uniform()
  return self.random:chance(self.uniform_percent)
end

function Generator:sequence(scope, count)
  for _ = 1, count or self.random:between(1, 4) do
    local structure = self.f.structures_left > 0 and scope.depth < MAX_NESTING and self.random:chance(40)
      and self.structures[1] and self.random:weighted(self.structures)
    if structure then self.f.structures_left = self.f.structures_left - 1 end
    (structure or self.random:weighted(self.statements)).make(self, scope)
  end
end

-- Branches to `target` or goes on.
function Generator:side_exit(target)
  local rest = new_block()
  local targets = self.random:chance(50) and { target, rest } or { rest, target }
  self.block.branch = { kind = "if", value = self:condition(self:is_uniform()), targets = targets }
  self:start(rest)
  return targets
end

-- Goes on to `again` a few times at most, and then to `done`.
function Generator:count(loop, again, done)
  local limit = self:expression(i32, loop.uniform, self.random:between(0, 1))
  self.block.branch = { kind = "count", counter = loop.counter, value = limit, targets = { again, done } }
end

local structures = {}

append(structures, { weight = 10, feature = "branches", make = function(g, scope)
  local uniform, join = g:is_uniform(), new_block()
  local arms = { new_block(), g.random:chance(50) and new_block() or nil }
  g.block.branch = { kind = "if", value = g:condition(uniform), targets = { arms[1], arms[2] or join } }
  for _, arm in ipairs(arms) do
    g:start(arm)
    g:sequence(inside(scope, uniform))
    g:jump(join)
  end
  g:start(join)
end })

append(structures, { weight = 3, feature = "switches", make = function(g, scope)
  local uniform, join, arms = g:is_uniform(), new_block(), {}
  for i = 1, g.random:between(1, 4) do arms[i] = new_block() end
  local targets = {}
  for i = 1, g.random:between(2, 7) do
    targets[i] = arms[i] or g.random:chance(70) and g.random:pick(arms) or join
  end
  g.block.branch = { kind = "switch", value = g:expression(i32, uniform, 1), targets = targets }
  for i, arm in ipairs(arms) do
    g:start(arm)
    g:sequence(inside(scope, uniform), g.random:between(0, 2))
    g:jump(g.random:chance(25) and arms[i + 1] or join)
  end
  g:start(join)
end })

append(structures, { weight = 8, feature = "loops", make = function(g, scope)
  local loop = { uniform = g:is_uniform(), header = new_block(), exit = new_block(), outer = scope.loop }
  loop.counter, loop.tests_first = g:new_variable(i32, true), g.random:chance(40)
  loop.counter.is_counter = true
  append(g.f.variables, loop.counter)
  g:add { kind = "assign", variable = loop.counter, value = constant(i32, "0") }
  g:jump(loop.header)
  g:start(loop.header)
  if loop.tests_first then
    local body = new_block()
    g:count(loop, body, loop.exit)
    g:start(body)
  end
  g:sequence(inside(scope, loop.uniform, loop), g.random:between(2, 5))
  if loop.tests_first then g:jump(loop.header, loop.exit) else g:count(loop, loop.header, loop.exit) end
  g:start(loop.exit)
end })

-- Breaks out of, or continues, any of the loops around it, perhaps after a few statements.
append(structures, { weight = 8, feature = "loops", make = function(g, scope)
  local loop = scope.loop
  if not loop then return end
  while loop.outer and g.random:chance(30) do loop = loop.outer end
  local path, rest, uniform = new_block(), new_block(), g:is_uniform()
  g.block.branch = { kind = "if", value = g:condition(uniform), targets = { path, rest } }
  g:start(path)
  g:sequence(inside(scope, uniform), g.random:between(0, 2))
  if g.random:chance(65) then
    g:jump(loop.exit)
  elseif loop.tests_first then
    g:jump(loop.header, loop.exit)
  else
    g:count(loop, loop.header, rest)
  end
  g:start(rest)
end })

-- Jumps forward to any block of the section. One that lands inside a loop makes the graph irreducible.
append(structures, { weight = 6, feature = "gotos", make = function(g)
  local unknown = {}
  local targets = g:side_exit(unknown)
  append(g.gotos, { targets = targets, index = targets[1] == unknown and 1 or 2, first = #g.f.blocks })
end })

-- Control enters a section at its first block and leaves at its last.
function Generator:section(structure_count)
  self.gotos, self.f.structures_left = {}, structure_count
  self:sequence({ depth = 0 }, self.random:between(2, 4) + structure_count // 2)
  local last = new_block()
  self:jump(last)
  self:start(last)
  for _, jump in ipairs(self.gotos) do
    jump.targets[jump.index] = self.f.blocks[self.random:between(jump.first + 1, #self.f.blocks)]
  end
end

-- Functions.

function Generator:begin_function(f, variable_count)
  self.f = f
  f.blocks, f.variables, f.variable_count, f.calls_left = {}, {}, 0, f.is_kernel and 5 or 1
  f.flat_region = f.is_kernel and self.random:chance(50) and "local" or "private"
  self:start(new_block())
  for i, parameter in ipairs(f.parameters) do
    local value = { kind = "parameter", type = parameter.type, index = i }
    local variable = append(f.variables, self:new_variable(parameter.type, f.is_kernel))
    self:add { kind = "assign", variable = variable, value = value }
  end
  local uniform_percent = self.random:pick { 15, 35, 70 }
  for i = 1, variable_count do
    local variable = self:new_variable(self.types[i] or self.random:pick(self.types),
      self.random:chance(uniform_percent))
    local value = f.is_kernel and self.random:chance(70) and self:input(variable.type, variable.uniform)
      or self:expression(variable.type, variable.uniform, 2)
    self:add { kind = "assign", variable = append(f.variables, variable), value = value }
  end
end

function Generator:callee(name)
  local random = self.random
  local f = { name = name, parameters = {}, result_type = random:pick(self.types) }
  f.convention = random:pick { "", "internal ", "internal fastcc " }
  for i = 1, random:pick { 0, 1, 2, 3, 5, 8, 20 } do f.parameters[i] = { type = random:pick(self.types) } end
  self:begin_function(f, self.has.pressure and random:between(4, 30) or random:between(2, 5))
  self:section(random:between(0, 3))
  for _, variable in ipairs(f.variables) do
    if random:chance(40) then
      self:add { kind = "store", region = "global", operands = self:address(), value = read(variable) }
    end
  end
  self.block.branch = { kind = "return", value = self:expression(f.result_type, false, 2), targets = {} }
  append(self.program.functions, f)
end

function Generator:exchange()
  local variable = self:assignable({ divergent = true }, i32)
  if not variable then return end
  local value = { kind = "exchange", type = i32, operands = { read(variable) } }
  self:add { kind = "assign", variable = variable, value = value }
end

function Generator:kernel(size)
  local random = self.random
  local f = { name = "test", is_kernel = true, parameters = {} }
  local integers = filter(self.types, function(type)
    return type == types.int(type.bits) and type == types.stored(type) and type.bits <= 64
  end)
  for i = 1, random:between(0, 3) do f.parameters[i] = { type = random:pick(integers) } end
  self:begin_function(f, self.has.pressure and random:between(20, 90) or random:between(3, 14))
  for _ = 1, random:between(1, 3) do
    self:section(random:between(1, size))
    if self.has.barriers then self:exchange() end
  end
  if self.has.branches and random:chance(15) then
    local early = new_block()
    early.branch = { kind = "return", targets = {} }
    self:side_exit(append(f.blocks, early))
  end
  for _, variable in ipairs(f.variables) do
    if random:chance(85) then self:add { kind = "output", slot = self:new_slot(), value = read(variable) } end
  end
  self.block.branch = { kind = "return", targets = {} }
  self.program.kernel = f
end

local feature_percent = { branches = 90, loops = 85, calls = 25, pressure = 30 }

--- `allowed` is a set of features, by default all; `size` bounds the branches and loops of a section.
function generate.program(seed, allowed, size)
  local random = Random.new(seed)
  local g = setmetatable({ random = random, has = {} }, Generator)
  for _, feature in ipairs(generate.features) do
    g.has[feature] = random:chance(feature_percent[feature] or 40) and (not allowed or allowed[feature])
  end
  g.program =
    { functions = {}, slots = 0, group = random:pick { 7, 32, 64, 70, 128 }, groups = random:between(1, 2) }
  g.program.is_r600 = allowed and allowed.r600
  g.operations, g.statements, g.structures = g:enabled(operations), g:enabled(statements),
    g:enabled(structures)
  g.uniform_percent = random:pick { 10, 40, 40, 75 }
  g:choose_types()
  for i = 1, g.has.calls and random:between(1, 3) or 0 do g:callee("f" .. i) end
  g:kernel(size or 10)
  return g.program
end

return generate
