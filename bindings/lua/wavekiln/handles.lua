-- What a pass written in Lua sees: a function, its blocks, instructions and values, and a builder.
--
-- A handle is a run of a pass and an id, never a pointer. Its fields are read from the core when they are
-- asked for, so they are never out of date, and a handle that has outlived its run raises an error.
local check = require "wavekiln.check"
local core = require "wavekiln.core"
local match = require "wavekiln.match"

local handles = {}

local ir = core.ir

-- A failure that is no misuse has stopped the compile, which reports it. The pass only has to be left.
local function unless_stopped(run, value, problem, is_misuse)
  if value == nil and problem and not is_misuse then
    run.is_stopped = true
    error(problem, 0)
  end
  return value, problem, is_misuse
end

local function call(run, core_function, ...)
  if not run.token then check.misuse("the handle is stale: its run of the pass '%s' is over", run.pass) end
  return check.result(unless_stopped(run, core_function(run.token, ...)))
end

-- One handle for each id, so that `==` compares them and they serve as keys.
local function handle(run, class, id)
  local known = run.handles[class]
  known[id] = known[id] or setmetatable({ run = run, id = id }, class)
  return known[id]
end

local function id_of(run, given, class, what)
  check.type(given, class.__name, what)
  if given.run ~= run then check.misuse("%s is stale, or belongs to another function", what) end
  return given.id
end

-- `fields` maps each name to true, or to the function that makes its value of the core's description.
local function class_of(name, methods, describe, fields)
  local function unknown(key)
    local names = check.sorted_keys(fields)
    for _, method in ipairs(check.sorted_keys(methods)) do names[#names + 1] = method end
    check.misuse("a %s has no '%s'; did you mean '%s'?", name, key, core.nearest(key, table.unpack(names)))
  end
  return {
    __name = name,
    __index = function(self, key)
      local field = fields[key]
      if not field then return methods[key] or unknown(tostring(key)) end
      local description = call(self.run, describe, self.id)
      if field == true then return description[key] end
      return field(self, description[key], description)
    end,
    __newindex = function(_, key) check.misuse("'%s' of a %s cannot be assigned", tostring(key), name) end,
  }
end

---@class wavekiln.Function
---@field name string
---@field is_kernel boolean
---@field is_machine boolean
---@field blocks wavekiln.Block[] each after its dominators
---@field parameters wavekiln.Value[] the scalars of the parameters; after lower-abi, incoming registers
local Function = {}

---@class wavekiln.Block
---@field index integer from 0, as in the IR's text
---@field loop_depth integer
---@field predecessors wavekiln.Block[] in the order of the phis' sources
---@field successors wavekiln.Block[]
---@field first wavekiln.Instruction
---@field start wavekiln.Instruction the first that is not a phi or the parameters
---@field last wavekiln.Instruction
local Block = {}

---@class wavekiln.Instruction
---@field op string
---@field variant? string the word after the opcode, such as "ult"
---@field space? string of a generic memory access
---@field block wavekiln.Block
---@field previous? wavekiln.Instruction
---@field next? wavekiln.Instruction
---@field result? wavekiln.Value the first
---@field results (wavekiln.Value|false)[]
---@field sources (wavekiln.Value|false)[] false where a machine instruction has none
---@field flags table<string, true>
---@field immediate integer
---@field offset integer
---@field commutes boolean
---@field has_effect boolean
---@field has_modifiers boolean in machine code: negation, clamping and the like
local Instruction = {}

---@class wavekiln.Value
---@field bits integer
---@field constant? integer zero-extended
---@field definition? wavekiln.Instruction
---@field uses integer
---@field is_divergent boolean known after the pass uniformity
---@field bank? "scalar"|"vector" in machine code
local Value = {}

---Inserts in front of one instruction. `builder:add(x, 1)` is short for `builder:build("add", { x, 1 })`.
---@class wavekiln.Builder
---@field [string] fun(self: wavekiln.Builder, ...: wavekiln.Value|number): wavekiln.Value
local Builder = {}

local classes = {}

local function one(class_name)
  return function(self, id) return id ~= 0 and handle(self.run, classes[class_name], id) or nil end
end

local function to_block(self, index) return handle(self.run, classes.block, index) end

local function each(convert)
  return function(self, ids)
    for i, id in ipairs(ids) do ids[i] = convert(self, id) or false end
    return ids
  end
end

local to_instruction, to_value = one("instruction"), one("value")

classes["function"] = class_of("wavekiln.Function", Function, ir.describe_function, {
  name = true, is_kernel = true, is_machine = true,
  blocks = function(self, _, description)
    local blocks = {}
    for i = 1, description.block_count do blocks[i] = to_block(self, i - 1) end
    return blocks
  end,
  parameters = function(self)
    local first = to_block(self, 0).first
    return first.op == "params" and first.results or {}
  end,
})

classes.block = class_of("wavekiln.Block", Block, ir.describe_block, {
  loop_depth = true, first = to_instruction, last = to_instruction,
  predecessors = each(to_block), successors = each(to_block),
  index = function(self) return self.id end,
  start = function(self)
    local inst = self.first
    while inst and (inst.op == "phi" or inst.op == "params") do inst = inst.next end
    return inst
  end,
})

classes.instruction = class_of("wavekiln.Instruction", Instruction, ir.describe_instruction, {
  op = true, variant = true, space = true, flags = true, immediate = true, offset = true, commutes = true,
  has_effect = true, has_modifiers = true, block = to_block, previous = to_instruction, next = to_instruction,
  results = each(to_value), sources = each(to_value),
  result = function(self, _, description) return to_value(self, description.results[1] or 0) end,
})

classes.value = class_of("wavekiln.Value", Value, ir.describe_value, {
  bits = true, constant = true, uses = true, is_divergent = true, bank = true, definition = to_instruction,
})

classes["function"].__tostring = function(self) return call(self.run, ir.text, 0) end
classes.instruction.__tostring = function(self) return call(self.run, ir.text, self.id) end
classes.block.__tostring = function(self) return "b" .. self.id end
classes.value.__tostring = function(self)
  return self.constant and tostring(self.constant) or "%" .. self.id
end

-- Visits the instructions that the blocks have now, less those that are removed meanwhile.
local function visit(run, blocks)
  local list, position = {}, 0
  for _, block in ipairs(blocks) do
    local inst = block.first
    while inst do list[#list + 1], inst = inst, inst.next end
  end
  return function()
    repeat position = position + 1 until not run.removed[list[position] or false]
    return list[position]
  end
end

---@return fun(): wavekiln.Instruction
function Function:instructions() return visit(self.run, self.blocks) end

---@return fun(): wavekiln.Instruction
function Block:instructions() return visit(self.run, { self }) end

local float_formats = { [32] = { "<f", "<I4" }, [64] = { "<d", "<i8" } }

local function constant_id(run, number, bits)
  if math.type(number) == "float" then
    local formats = float_formats[bits] or check.misuse("a float constant has 32 or 64 bits, not %d", bits)
    number = string.unpack(formats[2], string.pack(formats[1], number))
  end
  return call(run, ir.constant, number, bits)
end

---@param number number an integer, which is truncated, or a float, which gives its bits
---@param bits integer
---@return wavekiln.Value
function Function:constant(number, bits)
  check.type(number, "number", "a constant")
  return to_value(self, constant_id(self.run, number, check.integer(bits, 1, 64, "a constant's width")))
end

local function source_id(run, source, bits)
  if type(source) == "number" then return constant_id(run, source, bits) end
  return id_of(run, source, classes.value, "a source")
end

local builder_class = {
  __name = "wavekiln.Builder",
  __index = function(_, operation)
    return Builder[operation] or function(self, ...) return self:build(operation, table.pack(...)) end
  end,
}

---@param instruction wavekiln.Instruction
---@return wavekiln.Builder
function Function:before(instruction)
  local before = id_of(self.run, instruction, classes.instruction, "the instruction")
  return setmetatable({ run = self.run, id = before }, builder_class)
end

-- The sources that have 32 bits whatever the others have. An address never gives its width to a number.
local narrow_source = { shl = 2, lshr = 2, ashr = 2, fshl = 3, fshr = 3, ldexp = 2, fclass = 2, pick = 1 }
local ignored_source = { select = 1, store = 1, atomic = 1, cmpxchg = 1 }

local function width_of_number(run, op, sources, index)
  if run.is_machine or narrow_source[op] == index then return 32 end
  for i, source in ipairs(sources) do
    if type(source) == "table" and narrow_source[op] ~= i and ignored_source[op] ~= i then
      return source.bits
    end
  end
  return 32
end

---Generic instructions are folded, so the result may be a constant or a value that was there.
---@param operation string an instruction's text less its operands, such as "icmp ult"
---@param sources? (wavekiln.Value|number)[] a number is as wide as the other sources, else 32 bits
---@param bits? integer the width of the result, where it differs from the sources'
---@return wavekiln.Value? result the first
function Builder:build(operation, sources, bits)
  local op, ids = check.type(operation, "string", "the operation"):match("%S*"), {}
  sources = check.type(sources or {}, "table", "the sources")
  for i = 1, sources.n or #sources do
    local source = sources[i]
    ids[i] = source_id(self.run, source, type(source) == "number"
      and width_of_number(self.run, op, sources, i))
  end
  bits = bits and check.integer(bits, 1, 0xffff, "the result's width") or 0
  return to_value(self, call(self.run, ir.build, self.id, operation, bits, table.unpack(ids)))
end

---Makes every use of this value, which must be a result, a use of another. Code that is left unused is
---dropped when the pass ends.
---@param replacement wavekiln.Value|number
function Value:replace(replacement)
  call(self.run, ir.replace, self.id, source_id(self.run, replacement, self.bits))
end

---@param index integer from 1
---@param source wavekiln.Value|number
function Instruction:set_source(index, source)
  local old = self.sources[index] or check.misuse("the instruction has no source %s", tostring(index))
  call(self.run, ir.set_source, self.id, index - 1, source_id(self.run, source, old.bits))
end

---Removes an instruction whose results are not used.
function Instruction:remove()
  call(self.run, ir.remove, self.id)
  self.run.removed[self] = true
end

---@param pattern wavekiln.Pattern
---@return table<string, wavekiln.Value>? captures
function Instruction:match(pattern) return match.instruction(self, pattern) end

---@param pattern wavekiln.Pattern
---@return table<string, wavekiln.Value>? captures
function Value:match(pattern) return match.value(self, pattern) end

--- Runs a pass on the function behind the core's token, and verifies the result. Returns what xpcall does.
function handles.run(pass, token)
  local run = { pass = pass.name, token = token, removed = {}, handles = {} }
  for _, class in pairs(classes) do run.handles[class] = {} end
  local finished, problem = xpcall(function()
    local f = handle(run, classes["function"], 0)
    run.is_machine = f.is_machine
    pass.run(f)
    local sound, fault = unless_stopped(run, ir.verify(token))
    if not sound then error(("the pass '%s' broke the code: %s"):format(pass.name, fault), 0) end
  end, function(raised)
    return type(raised) == "string" and debug and debug.traceback(raised, 2) or raised
  end)
  run.token = nil
  return finished or run.is_stopped, problem
end

return handles
