-- OpenCL's scalar types as piglit's tests spell them: numbers to bytes, and the comparison of results.
local values = {}

local scalars = {
  char = { size = 1, format = "<i1" }, uchar = { size = 1, format = "<I1" },
  short = { size = 2, format = "<i2" }, ushort = { size = 2, format = "<I2" },
  int = { size = 4, format = "<i4" }, uint = { size = 4, format = "<I4" },
  long = { size = 8, format = "<i8" }, ulong = { size = 8, format = "<I8" },
  half = { size = 2, precision = 11, least_exponent = -14 },
  float = { size = 4, format = "<f", precision = 24, least_exponent = -126 },
  double = { size = 8, format = "<d", precision = 53, least_exponent = -1022 },
}
values.scalars = scalars

-- The distance from a finite number to the next larger magnitude of the type.
local function ulp(scalar, number)
  local exponent = (string.unpack("<i8", string.pack("<d", number)) >> 52 & 0x7ff) - 1023
  return 2.0 ^ (math.max(exponent, scalar.least_exponent) - scalar.precision + 1)
end

local HALF_INFINITY = 0x7c00

local function pack_half(number)
  local sign, magnitude = string.pack(">d", number):byte() >> 7 << 15, math.abs(number)
  if magnitude ~= magnitude then return string.pack("<I2", HALF_INFINITY | 0x200) end
  if magnitude >= 65520 then return string.pack("<I2", sign | HALF_INFINITY) end
  local unit = ulp(scalars.half, magnitude)
  local units = math.tointeger(magnitude / unit + 2.0 ^ 52 - 2.0 ^ 52) -- rounds to even
  local binades = math.floor(math.log(unit, 2) + 0.5) + 24
  return string.pack("<I2", sign | (binades << 10) + units)
end

local function unpack_half(bytes, at)
  local bits = string.unpack("<I2", bytes, at)
  local exponent, fraction = bits >> 10 & 31, bits & 1023
  local magnitude = exponent == 31 and (fraction == 0 and math.huge or 0 / 0)
    or exponent == 0 and fraction * 2.0 ^ -24 or (1024 + fraction) * 2.0 ^ (exponent - 25)
  return bits >> 15 == 1 and -magnitude or magnitude
end

local function parse_float(digits)
  return digits:find("^nan") and math.abs(0 / 0) or digits:find("^inf") and math.huge
    or tonumber(digits:find("^%d+$") and digits .. ".0" or digits) + 0.0
end

-- Wraps round, as an unsigned long needs.
local function parse_integer(digits)
  if digits:find("^0x") then return math.tointeger(tonumber(digits)) end
  local value = 0
  for digit in digits:match("^%d+$"):gmatch(".") do value = value * 10 + tonumber(digit) end
  return value
end

function values.pack(scalar, word)
  local sign, digits = word:lower():match("^([-+]?)(.*)")
  local value = (scalar.precision and parse_float or parse_integer)(digits)
  if sign == "-" then value = -value end
  if not scalar.precision then return string.pack("<i8", value):sub(1, scalar.size) end
  return scalar.format and string.pack(scalar.format, value) or pack_half(value)
end

--- `at` counts from 1.
function values.unpack(scalar, bytes, at)
  return scalar.format and string.unpack(scalar.format, bytes, at) or unpack_half(bytes, at)
end

--- A tolerance is `{ amount, in_ulp }`. Any NaN stands for any other.
function values.agree(scalar, got, expected, tolerance)
  if got == expected or got ~= got and expected ~= expected then return true end
  if not scalar.precision then
    return math.ult(got - expected + math.floor(tolerance.amount), 2 * math.floor(tolerance.amount) + 1)
  end
  local allowed = tolerance.amount * (tolerance.in_ulp and ulp(scalar, expected) or 1)
  return math.abs(expected) < math.huge and math.abs(got - expected) <= allowed
end

return values
