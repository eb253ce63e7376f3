-- The operations of random expressions. Each has one defined result for any operands.
--
-- `operands(g, type, node)` gives the types of the operands for a result of `type`, or nil if there is no
-- such operation; it may note further choices in `node`. `write(w, node, ...)` prints the operation.
--
-- A float may hold any NaN, so whatever could reveal which one first turns it into a number.
local types = require "tests.random.types"

local operations = {}

local constant = types.constant

local function define(operation)
  operations[#operations + 1] = operation
end

local function same(count, kind, condition)
  return function(_, type)
    if type.kind ~= kind or condition and not condition(type) then return nil end
    return { table.unpack({ type, type, type }, 1, count) }
  end
end

local function wider_than_a_bit(type) return type.bits > 1 end

local function instruction(w, node, a, b) return w:binary(node.name, node.type, a, b) end

local function intrinsic(w, node, ...)
  local operands = {}
  for i, value in ipairs { ... } do operands[i] = node.type.name .. " " .. value end
  return w:intrinsic(node.name, node.type, table.unpack(operands))
end

-- Integers.

define { weight = 30, names = { "add", "sub", "xor", "add", "xor", "and", "or", "mul" },
  operands = same(2, "int"), write = instruction }

local function below_width(w, type, amount)
  if type.bits & (type.bits - 1) == 0 then
    return w:binary("and", type, amount, constant(type, type.bits - 1))
  end
  local fits = w:compare("icmp ult", type, amount, constant(type, type.bits))
  return w:select(type, fits, amount, constant(type, 1))
end

define { weight = 6, names = { "shl", "lshr", "ashr" }, operands = same(2, "int", wider_than_a_bit),
  write = function(w, node, a, b) return instruction(w, node, a, below_width(w, node.type, b)) end }

define { weight = 6, names = { "shl", "lshr", "ashr" },
  operands = function(g, type, node)
    node.amount = g.random:between(0, type.bits - 1)
    return type.kind == "int" and { type } or nil
  end,
  write = function(w, node, a) return instruction(w, node, a, constant(node.type, node.amount)) end }

define { weight = 2, feature = "division", names = { "udiv", "urem", "sdiv", "srem" },
  operands = same(2, "int", wider_than_a_bit),
  write = function(w, node, a, b)
    local type, mask = node.type, types.mask_of(node.type)
    local undefined = w:compare("icmp eq", type, b, constant(type, 0))
    if node.name:find("^s") then
      local least = w:compare("icmp eq", type, a, types.most_negative(type))
      local overflows = w:binary("and", mask, least, w:compare("icmp eq", type, b, constant(type, -1)))
      undefined = w:binary("or", mask, undefined, overflows)
    end
    return instruction(w, node, a, w:select(type, undefined, constant(type, 1), b))
  end }

define { weight = 2, feature = "division", names = { "udiv", "urem", "sdiv", "srem" },
  operands = function(g, type, node)
    node.divisor = g.random:between(2, 127) * g.random:pick { 1, 1, -1 }
    return type.kind == "int" and type.bits >= 8 and { type } or nil
  end,
  write = function(w, node, a) return instruction(w, node, a, constant(node.type, node.divisor)) end }

define { weight = 4, feature = "intrinsics", operands = same(2, "int", wider_than_a_bit), write = intrinsic,
  names = { "smin", "smax", "umin", "umax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat" } }

define { weight = 2, feature = "intrinsics", names = { "fshl", "fshr" },
  operands = same(3, "int", wider_than_a_bit), write = intrinsic }

define { weight = 2, feature = "intrinsics", names = { "ctpop", "bitreverse" },
  operands = same(1, "int", wider_than_a_bit), write = intrinsic }

define { weight = 1, feature = "intrinsics", names = { "bswap" },
  operands = same(1, "int", function(type) return type.bits % 16 == 0 end), write = intrinsic }

define { weight = 2, feature = "intrinsics", names = { "ctlz", "cttz", "abs" },
  operands = same(1, "int", wider_than_a_bit),
  write = function(w, node, a)
    return w:intrinsic(node.name, node.type, node.type.name .. " " .. a, "i1 false")
  end }

define { weight = 2, feature = "intrinsics", names = { "uadd", "usub", "sadd", "ssub", "umul", "smul" },
  operands = function(g, type)
    local from = g:scalar_type("int")
    return type == types.i1 and from.bits > 1 and { from, from } or nil
  end,
  write = function(w, node, a, b)
    local from = node.operands[1].type.name
    local pair = { name = ("{%s, i1}"):format(from) }
    local both = w:intrinsic(node.name .. ".with.overflow", pair, from .. " " .. a, from .. " " .. b)
    return w:value("extractvalue %s %s, 1", pair.name, both)
  end }

-- Floats.

define { weight = 24, names = { "fadd", "fsub", "fmul" }, operands = same(2, "float"), write = instruction }
define { weight = 2, feature = "division", names = { "fdiv" }, operands = same(2, "float"),
  write = instruction }
define { weight = 5, names = { "fma" }, operands = same(3, "float"), write = intrinsic }
define { weight = 3, names = { "fabs" }, operands = same(1, "float"), write = intrinsic }

define { weight = 3, names = { "fneg" }, operands = same(1, "float"),
  write = function(w, node, a) return w:value("fneg %s %s", node.type.name, a) end }

define { weight = 4, feature = "intrinsics", names = { "floor", "ceil", "trunc", "rint", "round", "sqrt" },
  operands = same(1, "float"), write = intrinsic }

define { weight = 1, feature = "intrinsics", names = { "copysign" }, operands = same(2, "float"),
  write = function(w, node, a, b) return intrinsic(w, node, a, w:without_nan(node.type, b)) end }

-- Either zero may win, and adding +0 makes both +0.
define { weight = 3, feature = "intrinsics", names = { "minnum", "maxnum" }, operands = same(2, "float"),
  write = function(w, node, a, b)
    local result = intrinsic(w, node, w:without_nan(node.type, a), w:without_nan(node.type, b))
    return w:binary("fadd", node.type, result, constant(node.type, 0))
  end }

-- Comparisons and conversions.

local function compared(kind)
  return function(g, type)
    local from = type.element == types.i1 and g:type_shaped_like(type, kind)
    return from and { from, from } or nil
  end
end

local function comparison(prefix)
  return function(w, node, a, b) return w:compare(prefix .. node.name, node.operands[1].type, a, b) end
end

define { weight = 70, names = { "eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge" },
  operands = compared("int"), write = comparison("icmp ") }

define { weight = 25, operands = compared("float"), write = comparison("fcmp "),
  names = { "oeq", "one", "olt", "ole", "ogt", "oge", "ord", "ueq", "une", "ult", "ule", "ugt", "uge",
    "uno" } }

define { weight = 6, names = { "select" },
  operands = function(g, type) return { g.random:pick { types.i1, types.mask_of(type) }, type, type } end,
  write = function(w, node, condition, a, b)
    local type = node.type.name
    return w:value("select %s %s, %s %s, %s %s", node.operands[1].type.name, condition, type, a, type, b)
  end }

local function converted(from_kind, to_kind)
  return function(g, type)
    local from = type.kind == to_kind and g:type_shaped_like(type, from_kind)
    return from and from ~= type and { from } or nil
  end
end

local function conversion(narrowing)
  return function(w, node, a)
    local from = node.operands[1].type
    return w:cast(from.bits > node.type.bits and narrowing or node.name, from, a, node.type)
  end
end

define { weight = 14, names = { "zext", "sext" }, operands = converted("int", "int"),
  write = conversion("trunc") }
define { weight = 5, names = { "fpext" }, operands = converted("float", "float"),
  write = conversion("fptrunc") }
define { weight = 8, names = { "sitofp", "uitofp" }, operands = converted("int", "float"),
  write = conversion() }

define { weight = 2, feature = "intrinsics", names = { "fptosi.sat", "fptoui.sat" },
  operands = converted("float", "int"),
  write = function(w, node, a)
    return w:intrinsic(node.name, node.type, node.operands[1].type.name .. " " .. a)
  end }

define { weight = 4, names = { "fptosi", "fptoui" }, operands = converted("float", "int"),
  write = function(w, node, a)
    local from = node.operands[1].type
    local magnitude = w:intrinsic("fabs", from, from.name .. " " .. a)
    local limit = constant(from, 2.0 ^ math.min(node.type.bits - 1, from.bits == 16 and 15 or 127))
    local fits = w:compare("fcmp olt", from, magnitude, limit)
    local safe = w:select(from, fits, node.name == "fptoui" and magnitude or a, constant(from, 0))
    return w:cast(node.name, from, safe, node.type)
  end }

define { weight = 4, names = { "bitcast" },
  operands = function(g, type)
    local choices = {}
    for _, from in ipairs(g.types) do
      local same_size = from.bits * (from.count or 1) == type.bits * (type.count or 1)
      if same_size and from ~= type then choices[#choices + 1] = from end
    end
    return choices[1] and { g.random:pick(choices) }
  end,
  write = function(w, node, a)
    local from = node.operands[1].type
    return w:cast("bitcast", from, w:without_nan(from, a), node.type)
  end }

-- Vectors. An index is an operand, or else the constant `node.index`.

local function with_index(g, node, vector, operands)
  node.index = g.random:between(0, vector.count - 1)
  if g.random:chance(25) then operands[#operands + 1] = types.i32 end
  return operands
end

local function index_into(w, node, vector, index)
  return index and w:binary("urem", types.i32, index, vector.count) or node.index
end

define { weight = 5, feature = "vectors", names = { "extractelement" },
  operands = function(g, type, node)
    local vector = not type.count and g:vector_of(type)
    return vector and with_index(g, node, vector, { vector }) or nil
  end,
  write = function(w, node, a, index)
    local vector = node.operands[1].type
    return w:value("extractelement %s %s, i32 %s", vector.name, a, index_into(w, node, vector, index))
  end }

define { weight = 10, feature = "vectors", names = { "insertelement" },
  operands = function(g, type, node)
    return type.count and with_index(g, node, type, { type, type.element })
  end,
  write = function(w, node, a, element, index)
    local vector = node.type
    return w:value("insertelement %s %s, %s %s, i32 %s", vector.name, a, vector.element.name, element,
      index_into(w, node, vector, index))
  end }

define { weight = 8, feature = "vectors", names = { "shufflevector" },
  operands = function(g, type, node)
    if not type.count then return nil end
    local from = g:vector_of(type.element) or type
    node.order = {}
    for i = 1, type.count do node.order[i] = "i32 " .. g.random:between(0, 2 * from.count - 1) end
    return { from, from }
  end,
  write = function(w, node, a, b)
    local from = node.operands[1].type.name
    return w:value("shufflevector %s %s, %s %s, <%d x i32> <%s>", from, a, from, b, #node.order,
      table.concat(node.order, ", "))
  end }

return operations
