-- LLVM types and constants. Types are interned, so `==` compares them.
local types = {}

local interned = {}

local function intern(name, kind, bits, count, element)
  if not interned[name] then
    interned[name] = { name = name, kind = kind, bits = bits, count = count }
    interned[name].element = element or interned[name]
  end
  return interned[name]
end

function types.int(bits) return intern("i" .. bits, "int", bits) end

function types.float(bits)
  return intern(({ [16] = "half", [32] = "float", [64] = "double" })[bits], "float", bits)
end

--- `kind` and `bits` of a vector are its element's. With no count, the element itself.
function types.vector(element, count)
  if not count then return element end
  return intern(("<%d x %s>"):format(count, element.name), element.kind, element.bits, count, element)
end

types.i1, types.i32 = types.int(1), types.int(32)

function types.mask_of(type) return types.vector(types.i1, type.count) end

local function power_of_two_from(least, n)
  while least < n do least = least * 2 end
  return least
end

--- The type as memory holds it: integers fill a power of two of bytes.
function types.stored(type)
  if type.kind == "float" then return type end
  return types.vector(types.int(power_of_two_from(8, type.bits)), type.count)
end

--- A power of two of bytes that holds the stored type.
function types.stride(type)
  return power_of_two_from(1, types.stored(type).bits // 8 * (type.count or 1))
end

--- `high` is the bits from 64 up, and extends the sign if absent.
local function integer_text(bits, low, high)
  if bits == 1 then return low & 1 == 1 and "true" or "false" end
  if bits > 64 and high then return ("u0x%x%016x"):format(high & ~(-1 << (bits - 64)), low) end
  local sign = 1 << (math.min(bits, 64) - 1)
  return ("%d"):format(((low & (sign * 2 - 1)) ~ sign) - sign)
end

local function float_text(value)
  if value * 1024 % 1 == 0 and math.abs(value) < 1e6 then
    return (("%.10f"):format(value):gsub("0+$", "0"))
  end
  return ("0x%016X"):format(string.unpack("<i8", string.pack("<d", value)))
end

local function splat(type, text)
  return type.count and ("splat (%s %s)"):format(type.element.name, text) or text
end

--- The number in every element.
function types.constant(type, value)
  return splat(type, type.kind == "int" and integer_text(type.bits, value) or float_text(value))
end

function types.most_negative(type)
  local bits = type.bits
  return splat(type, integer_text(bits, 1 << (bits - 1), bits > 64 and 1 << (bits - 65) or nil))
end

local function random_integer(random, bits)
  local form = random:between(1, 6)
  if form <= 2 then return integer_text(bits, random:between(-17, 65)) end
  if form == 3 then return integer_text(bits, random:between(0, 0xffff)) end
  if form == 4 then return integer_text(bits, random:bits(), random:bits()) end
  local bit = random:between(0, bits - 1)
  if form == 5 then return integer_text(bits, 1 << bit, bit >= 64 and 1 << (bit - 64) or 0) end
  return integer_text(bits, (1 << bit) - 1, bit >= 64 and (1 << (bit - 64)) - 1 or 0)
end

local least_denormal = { [16] = 2.0 ^ -24, [32] = 2.0 ^ -149, [64] = 2.0 ^ -1074 }

local function random_float(random, bits)
  local form = random:between(1, 10)
  if form <= 4 then
    return float_text(random:pick { 0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0 })
  end
  if form == 5 then return float_text(random:pick { math.huge, -math.huge, least_denormal[bits] * 3 }) end
  return float_text(random:between(-2047, 2047) / 2.0 ^ random:between(0, 10))
end

function types.random_constant(random, type)
  local elements = {}
  for i = 1, type.count or 1 do
    elements[i] = (type.kind == "int" and random_integer or random_float)(random, type.bits)
  end
  if not type.count or random:chance(30) then return splat(type, elements[1]) end
  return ("<%s %s>"):format(type.element.name, table.concat(elements, ", " .. type.element.name .. " "))
end

return types
