-- Prints a random program as LLVM IR.
--
-- The kernel is `test(out, in, ...)`. `out` is slots, each with CELL_BYTES for every work-item: first the
-- work-items' own global memory, then one slot for each output statement.
local ssa = require "tests.random.ssa"
local types = require "tests.random.types"

local write = { CELL_BYTES = 64, INPUT_BYTES = 16384, MAX_GROUP = 128 }

local i32 = types.i32
local CELL_BYTES = write.CELL_BYTES

local Writer = {}
Writer.__index = Writer

function Writer:line(format, ...)
  self.lines[#self.lines + 1] = "  " .. format:format(...)
end

function Writer:value(format, ...)
  self.value_count = self.value_count + 1
  local name = "%t" .. self.value_count
  self:line("%s = %s", name, format:format(...))
  return name
end

function Writer:binary(name, type, a, b) return self:value("%s %s %s, %s", name, type.name, a, b) end
Writer.compare = Writer.binary

function Writer:select(type, condition, a, b)
  return self:value("select %s %s, %s %s, %s %s", types.mask_of(type).name, condition, type.name, a,
    type.name, b)
end

function Writer:cast(name, from, value, to)
  return from == to and value or self:value("%s %s %s to %s", name, from.name, value, to.name)
end

function Writer:intrinsic(name, type, ...)
  return self:value("call %s @llvm.%s(%s)", type.name, name, table.concat({ ... }, ", "))
end

function Writer:without_nan(type, value)
  if type.kind ~= "float" then return value end
  return self:select(type, self:compare("fcmp ord", type, value, value), value, types.constant(type, 3))
end

-- Values that are computed once, at the start of the function, if something needs them.

local GLOBAL, LOCAL, PRIVATE = "ptr addrspace(1)", "ptr addrspace(3)", "ptr addrspace(5)"

local function cleared(w, pointer_type, pointer)
  w:line("call void @llvm.memset(%s align 16 %s, i8 0, i32 %d, i1 false)", pointer_type, pointer, CELL_BYTES)
  return pointer
end

function Writer:offset(pointer_type, base, bytes)
  if bytes == 0 then return base end
  return self:value("getelementptr inbounds i8, %s %s, i32 %s", pointer_type, base, bytes)
end

local prologue = {}

function prologue.local_id(w) return w:intrinsic("amdgcn.workitem.id.x", i32) end
function prologue.group_id(w) return w:intrinsic("amdgcn.workgroup.id.x", i32) end

function prologue.global(w)
  if not w.f.is_kernel then return "%own" end
  local id = w:need("local_id")
  if w.program.groups > 1 then
    id = w:binary("add", i32, id, w:binary("mul", i32, w:need("group_id"), w.program.group))
  end
  return w:offset(GLOBAL, "%out", w:binary("mul", i32, id, CELL_BYTES))
end

function prologue.private(w)
  return cleared(w, PRIVATE, w:value("alloca [%d x i8], align 16, addrspace(5)", CELL_BYTES))
end

prologue["local"] = function(w)
  w.module.globals.cells = write.MAX_GROUP * CELL_BYTES
  return cleared(w, LOCAL, w:offset(LOCAL, "@cells", w:binary("mul", i32, w:need("local_id"), CELL_BYTES)))
end

function Writer:need(name)
  if not self.computed[name] then
    local lines = self.lines
    self.lines = self.prologue
    self.computed[name] = prologue[name](self)
    self.lines = lines
  end
  return self.computed[name]
end

-- Memory.

local pointer_types = { input = GLOBAL, global = GLOBAL, ["local"] = LOCAL, private = PRIVATE, flat = "ptr" }

function Writer:base(region, chooses_global)
  if region == "input" then return "%in" end
  if region ~= "flat" then return self:need(region) end
  local other = self.f.flat_region
  local a = self:value("addrspacecast %s %s to ptr", GLOBAL, self:need("global"))
  local b = self:value("addrspacecast %s %s to ptr", pointer_types[other], self:need(other))
  return self:value("select i1 %s, ptr %s, ptr %s", chooses_global, a, b)
end

-- The typed pointer to an element of the region, whatever the index is.
function Writer:element(region, type, index, chooses_global)
  local stride = types.stride(type)
  local last = (region == "input" and write.INPUT_BYTES or CELL_BYTES) // stride - 1
  local bytes = tonumber(index) and (tonumber(index) & last) * stride
    or self:binary("mul", i32, self:binary("and", i32, index, last), stride)
  return pointer_types[region] .. " "
    .. self:offset(pointer_types[region], self:base(region, chooses_global), bytes)
end

local function alignment(type) return math.min(types.stride(type), 16) end

function Writer:store(type, value, pointer)
  local stored = types.stored(type)
  value = self:cast("zext", type, self:without_nan(type, value), stored)
  self:line("store %s %s, %s, align %d", stored.name, value, pointer, alignment(type))
end

-- Slots are numbered as they are met, so that a shrunk program has few.
function Writer:slot_offset(slot)
  local module = self.module
  if not module.slots[slot] then
    module.slots[slot], module.slot_count = module.slot_count, module.slot_count + 1
  end
  return module.slots[slot] * self.program.group * self.program.groups * CELL_BYTES
end

function Writer:barrier()
  self:line('fence syncscope("workgroup") release')
  self:line("call void @llvm.amdgcn.s.barrier()")
  self:line('fence syncscope("workgroup") acquire')
end

-- Expressions. Each gets the values of its operands.

local expressions = {}

function expressions.constant(_, node) return node.text end
function expressions.parameter(_, node) return "%p" .. node.index end
function expressions.builtin(w, node) return w:need(node.name) end
function expressions.operation(w, node, ...) return node.operation.write(w, node, ...) end

function expressions.variable(w, node)
  return w.values[node.variable] or types.constant(node.type, 0)
end

function expressions.lane_test(w, node, lane)
  return w:compare("icmp " .. node.predicate, i32, w:binary("and", i32, lane, node.mask), node.bound)
end

-- Random bits are nearly always a huge or a tiny float, so a tame one is made from a small integer.
function expressions.load(w, node, ...)
  local type = node.type
  local is_tame = type.kind == "float" and node.is_tame
  local stored = is_tame and types.vector(types.int(8), type.count) or types.stored(type)
  local pointer = w:element(node.region, stored, ...)
  local value = w:value("load %s, %s, align %d", stored.name, pointer, alignment(stored))
  return w:cast(is_tame and "sitofp" or "trunc", stored, value, type)
end

function expressions.atomic(w, node, index, value)
  return w:value("atomicrmw %s %s, i32 %s monotonic", node.name, w:element(node.region, i32, index), value)
end

function expressions.exchange(w, _, value)
  w.module.globals.mailboxes = write.MAX_GROUP * 4
  local function mailbox(id) return w:offset(LOCAL, "@mailboxes", w:binary("shl", i32, id, 2)) end
  w:line("store i32 %s, %s %s", value, LOCAL, mailbox(w:need("local_id")))
  w:barrier()
  local received =
    w:value("load i32, %s %s", LOCAL, mailbox(w:binary("sub", i32, w.program.group - 1, w:need("local_id"))))
  w:barrier()
  return received
end

function expressions.call(w, node, ...)
  local callee, arguments = node.callee, { GLOBAL .. " " .. w:need("global") }
  w.module.called[callee] = true
  for i, value in ipairs { ... } do
    local parameter = callee.parameters[i]
    if not parameter.deleted then arguments[#arguments + 1] = parameter.type.name .. " " .. value end
  end
  return w:value("call %s%s @%s(%s)", callee.convention:match("fastcc ") or "", node.type.name, callee.name,
    table.concat(arguments, ", "))
end

function Writer:operands(node)
  local values = {}
  for i, operand in ipairs(node.operands or {}) do values[i] = self:expression(operand) end
  return table.unpack(values)
end

function Writer:expression(node)
  if node.kind == "parameter" and self.f.parameters[node.index].deleted then
    return types.constant(node.type, 0)
  end
  return expressions[node.kind](self, node, self:operands(node))
end

-- Statements. Each gets the value of its `value`.

local statements = {}

function statements.assign(w, statement, value)
  w.values[statement.variable] = value
end

function statements.store(w, statement, value)
  local type = statement.value.type
  w:store(type, value, w:element(statement.region, type, w:operands(statement)))
end

function statements.output(w, statement, value)
  local pointer = w:offset(GLOBAL, w:need("global"), w:slot_offset(statement.slot))
  w:store(statement.value.type, value, GLOBAL .. " " .. pointer)
end

function statements.reduce(w, statement, value)
  local pointer = w:offset(GLOBAL, "%out", w:slot_offset(statement.slot))
  w:value("atomicrmw %s %s %s, i32 %s monotonic", statement.name, GLOBAL, pointer, value)
end

-- Branches. Each gets the labels of its targets and the value of its `value`.

local branches = {}

function branches.jump(w, _, labels) w:line("br %s", labels[1]) end

branches["if"] = function(w, _, labels, value) w:line("br i1 %s, %s, %s", value, labels[1], labels[2]) end

branches["return"] = function(w, branch, _, value)
  w:line("ret %s", value and branch.value.type.name .. " " .. value or "void")
end

function branches.switch(w, _, labels, value)
  local cases = {}
  for i = 2, #labels do cases[i - 1] = ("i32 %d, %s"):format(i - 2, labels[i]) end
  w:line("switch i32 %s, %s [ %s ]", w:binary("and", i32, value, 7), labels[1], table.concat(cases, "  "))
end

function branches.count(w, branch, labels, value)
  local limit = tonumber(value) and tonumber(value) & 3 or w:binary("and", i32, value, 3)
  local count = w.values[branch.counter] or "0"
  w.values[branch.counter] = w:binary("add", i32, count, 1)
  branches["if"](w, branch, labels, w:compare("icmp ule", i32, count, limit))
end

-- Functions. A block that follows a plain jump, and has no other way in, is printed as part of the one
-- before.

local function sorted_variables(set)
  local list = {}
  for variable in pairs(set) do list[#list + 1] = variable end
  table.sort(list, function(a, b) return a.name < b.name end)
  return list
end

function Writer:enter(block, predecessors, live)
  local from = predecessors[1]
  self.values = {}
  if #predecessors == 1 then
    for variable in pairs(live) do self.values[variable] = self.values_out[from][variable] end
  end
  self.printed_in[block] = self:continues(from, block) and self.printed_in[from]
    or { label = self.labels[block], lines = {}, phis = {} }
  local printed = self.printed_in[block]
  if not self:continues(from, block) then self.printed[#self.printed + 1] = printed end
  for _, variable in ipairs(#predecessors > 1 and sorted_variables(live) or {}) do
    local phi =
      { name = ("%%%s.%s"):format(variable.name, printed.label), variable = variable, from = predecessors }
    printed.phis[#printed.phis + 1], self.phis[#self.phis + 1] = phi, phi
    self.values[variable] = phi.name
  end
  self.lines = printed.lines
end

function Writer:continues(from, block)
  return from and from.branch.kind == "jump" and #self.predecessors[block] == 1
end

function Writer:block(block, needed)
  for _, statement in ipairs(block.statements) do
    if needed[statement] then
      statements[statement.kind](self, statement, self:expression(statement.value))
    end
  end
  local branch, labels = block.branch, {}
  for i, target in ipairs(branch.targets) do labels[i] = "label %" .. self.labels[target] end
  if not self:continues(block, branch.targets[1]) then
    branches[branch.kind](self, branch, labels, branch.value and self:expression(branch.value))
  end
  self.values_out[block] = self.values
end

function Writer:phi_text(phi)
  local incoming = {}
  for i, from in ipairs(phi.from) do
    incoming[i] = ("[ %s, %%%s ]"):format(phi.values[i], self.printed_in[from].label)
  end
  return ("  %s = phi %s %s"):format(phi.name, phi.variable.type.name, table.concat(incoming, ", "))
end

function Writer:body()
  for _, phi in ipairs(self.phis) do
    phi.values = {}
    for i, from in ipairs(phi.from) do
      phi.values[i] = self.values_out[from][phi.variable] or types.constant(phi.variable.type, 0)
    end
  end
  local resolve, lines = ssa.resolve_trivial(self.phis), {}
  local function add(more) table.move(more, 1, #more, #lines + 1, lines) end
  for i, printed in ipairs(self.printed) do
    add { printed.label .. ":" }
    if i == 1 then add(self.prologue) end
    for _, phi in ipairs(printed.phis) do
      if resolve(phi.name) == phi.name then add { self:phi_text(phi) } end
    end
    add(printed.lines)
  end
  return (table.concat(lines, "\n"):gsub("%%v%d+%.b%d+", resolve))
end

local function heading(f)
  local parameters =
    { f.is_kernel and GLOBAL .. " %out, " .. GLOBAL .. " noalias readonly %in" or GLOBAL .. " %own" }
  for i, parameter in ipairs(f.parameters) do
    if not parameter.deleted then parameters[#parameters + 1] = parameter.type.name .. " %p" .. i end
  end
  local front = f.is_kernel and "amdgpu_kernel void" or f.convention .. f.result_type.name
  return ('define %s @%s(%s) %s"amdgpu-flat-work-group-size"="1,%d"'):format(front, f.name,
    table.concat(parameters, ", "), f.is_kernel and "" or "noinline ", write.MAX_GROUP)
end

local function function_text(program, module, f)
  local order, predecessors = ssa.order(f)
  local live_in, needed = ssa.liveness(order)
  local w = setmetatable({
    program = program, module = module, f = f, predecessors = predecessors, value_count = 0, prologue = {},
    computed = {}, labels = {}, printed = {}, printed_in = {}, values_out = {}, phis = {},
  }, Writer)
  for i, block in ipairs(order) do w.labels[block] = "b" .. i end
  for _, block in ipairs(order) do
    w:enter(block, predecessors[block], live_in[block])
    w:block(block, needed)
  end
  return ("%s {\n%s\n}\n"):format(heading(f), w:body())
end

--- The text, and how many slots `out` needs.
function write.program(program)
  local module = { globals = {}, called = {}, slots = {}, slot_count = 1 }
  local parts = { function_text(program, module, program.kernel) }
  for i = #program.functions, 1, -1 do
    local f = program.functions[i]
    if module.called[f] then parts[#parts + 1] = function_text(program, module, f) end
  end
  for _, name in ipairs { "cells", "mailboxes" } do
    local size = module.globals[name]
    parts[#parts + 1] = size
      and ("@%s = internal addrspace(3) global [%d x i8] poison, align 16\n"):format(name, size)
  end
  local text = table.concat(parts, "\n")
  if not program.is_r600 then return 'target triple = "amdgcn-amd-amdhsa"\n\n' .. text, module.slot_count end
  text = text:gsub("(define [^\n]*) {\n", '%1 "denormal-fp-math-f32"="preserve-sign" {\n')
  return 'target triple = "r600--"\n\n' .. text, module.slot_count
end

return write
