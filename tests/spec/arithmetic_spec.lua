-- Each LLVM operation, compiled and simulated, gives what the interpreter gives for it.
local wk = require "wavekiln"

local CHIPS = { "gfx900", "gfx1100", "gfx1200" }
local ITEMS, SLOT = 64, 16
local MANTISSA = { half = 10, float = 23, double = 52 }
local FLOAT_BITS = { half = 16, float = 32, double = 64 }

local function bits_of(type) return FLOAT_BITS[type] or tonumber(type:sub(2)) end
local function low_bits(count) return count >= 64 and -1 or (1 << count) - 1 end

local function draw_integer(bits)
  local length = math.random(2) == 1 and bits - math.random(0, 1) or math.random(0, bits)
  local ones, flip = math.random(4) == 1 and -1 or 0, math.random(3) == 1 and -1 or 0
  local low = (math.random(0) | ones) & low_bits(length)
  return low ~ flip, (math.random(0) | ones) & low_bits(math.max(length - 64, 0)) ~ flip
end

local function draw_float(type)
  local precision, bits = MANTISSA[type], FLOAT_BITS[type]
  local top = low_bits(bits - 1 - precision)
  local exponents = { 0, 1, top, top - 1, math.random(0, top), top // 2 + math.random(-3, 7),
    top // 2 + math.random(-3, 7), math.min(top // 2 + math.random(0, 130), top) }
  local mantissa = math.random(5) == 1 and 0 or draw_integer(precision) & low_bits(precision)
  return math.random(0, 1) << bits - 1 | exponents[math.random(#exponents)] << precision | mantissa, 0
end

local function draw_inputs(type)
  local slots = {}
  for i = 1, 3 * ITEMS do
    slots[i] = string.pack("i8i8", (MANTISSA[type] and draw_float or draw_integer)(MANTISSA[type] and type
      or bits_of(type)))
  end
  return table.concat(slots)
end

-- In `code`, T is the type of %x, %y and %z, and R that of %r. A uniform kernel takes one item per group.
local function source(case, uniform)
  local code = case.code:gsub("%f[%w]T%f[%W]", case.type):gsub("%f[%w]R%f[%W]", case.result)
  return ([[
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) noalias %%out, ptr addrspace(4) %%in) %s {
  %%id = call i32 @llvm.amdgcn.%s.id.x()
  %%px = getelementptr [3 x i128], ptr addrspace(4) %%in, i32 %%id, i32 0
  %%py = getelementptr [3 x i128], ptr addrspace(4) %%in, i32 %%id, i32 1
  %%pz = getelementptr [3 x i128], ptr addrspace(4) %%in, i32 %%id, i32 2
  %%x = load %s, ptr addrspace(4) %%px, align 16
  %%y = load %s, ptr addrspace(4) %%py, align 16
  %%z = load %s, ptr addrspace(4) %%pz, align 16
  %s
  %%pr = getelementptr i128, ptr addrspace(1) %%out, i32 %%id
  store %s %%r, ptr addrspace(1) %%pr, align 16
  ret void
}
!0 = !{float 2.5}]]):format(case.flushes and '"denormal-fp-math-f32"="preserve-sign,preserve-sign"' or "",
    uniform and "workgroup" or "workitem", case.type, case.type, case.type, code, case.result)
end

local function is_close(case, wanted, found)
  local precision, bits = MANTISSA[case.result], bits_of(case.result)
  if not precision then return false end
  local infinity = low_bits(bits - 1) & ~low_bits(precision)
  local nans = { wanted & low_bits(bits - 1) > infinity, found & low_bits(bits - 1) > infinity }
  if nans[1] or nans[2] then return nans[1] and nans[2] end
  local ulps = case.ulps or 0
  if case.flushes and ulps > 0 then -- a result that is an ulp too low may be flushed
    wanted, found = wanted & infinity == 0 and wanted | 1 << precision or wanted,
      found & infinity == 0 and found | 1 << precision or found
  end
  return wanted ~ found >= 0 and math.abs(wanted - found) <= ulps
end

local function check(case, chip, uniform)
  local module = assert(wk.parse(source(case, uniform), "k.ll"))
  local inputs = draw_inputs(case.type)
  local function results(runner, method)
    local out = wk.buffer(("\0"):rep(ITEMS * SLOT))
    local launch = { grid = { ITEMS }, group = { uniform and 1 or ITEMS }, args = { out, wk.buffer(inputs) } }
    assert(runner[method](runner, "k", launch))
    return out:bytes()
  end
  local wanted = results(module, "interpret")
  local found = results(assert(wk.compile(module, { chip = chip, verify = true })), "run")
  for at = 1, ITEMS * SLOT, SLOT do
    local a, b = string.unpack("i8", wanted, at), string.unpack("i8", found, at)
    if wanted:sub(at, at + SLOT - 1) ~= found:sub(at, at + SLOT - 1) and not is_close(case, a, b) then
      local x, _, y, _, z = string.unpack("i8i8i8i8i8", inputs, 3 * at - 2)
      error(("%s, %s: %x %x %x gives %x, not %x"):format(chip, uniform and "uniform" or "divergent", x, y, z,
        b, a), 0)
    end
  end
end

local cases = {}

local function add(type, code, case)
  case = case or {}
  case.type, case.result, case.code = type, case.result or type, code
  cases[#cases + 1] = case
end

local function call(name, count)
  return ("%%r = call R @llvm.%s(%s)"):format(name, table.concat({ "T %x", "T %y", "T %z" }, ", ", 1, count))
end

local function each(words) return words:gmatch("%S+") end

for type in each "i8 i16 i24 i32 i48 i64 i128" do
  for op in each "add sub mul" do add(type, "%r = " .. op .. " T %x, %y") end
  for op in each "udiv sdiv urem srem" do
    add(type, "%d = call T @llvm.umax(T %y, T 1) %r = " .. op .. " T %x, %d")
    add(type, "%r = " .. op .. " T %x, 7")
  end
  for op in each "shl lshr ashr" do
    add(type, ("%%n = urem T %%y, %d %%r = %s T %%x, %%n"):format(bits_of(type), op))
  end
  for name in each "smin umax uadd.sat sadd.sat usub.sat ssub.sat" do add(type, call(name, 2)) end
  for name in each "fshl fshr" do add(type, call(name, 3)) end
  for name in each "ctpop bitreverse" do add(type, call(name, 1)) end
  for name in each "ctlz cttz abs" do add(type, "%r = call T @llvm." .. name .. "(T %x, i1 false)") end
  for op in each "ult sle" do add(type, "%c = icmp " .. op .. " T %x, %y %r = select i1 %c, T %z, T %x") end
  for real in each "half float double" do
    for op in each "sitofp uitofp" do add(type, "%r = " .. op .. " T %x to R", { result = real }) end
    for name in each "fptosi.sat fptoui.sat" do add(real, call(name, 1), { result = type }) end
  end
end

for mode in each "half float float-flushing double" do
  local type, flushes = mode:match("^%a+"), mode:find("-") ~= nil
  local function add_float(code, ulps) add(type, code, { flushes = flushes, ulps = ulps }) end
  for op in each "fdiv frem" do add_float("%r = " .. op .. " T %x, %y") end
  for name in each "sqrt round floor rint canonicalize" do add_float(call(name, 1)) end
  for name in each "minnum maxnum minimum maximum" do add_float(call(name, 2)) end
  add_float(call("fma", 3))
  if type ~= "double" then
    for name in each "exp exp2 exp10 log log2 log10" do add_float(call(name, 1), 2) end
  end
  if type == "float" then
    for operands in each "%x,%y 1.0,%y %x,3.0" do
      add_float("%r = fdiv T " .. operands .. ", !fpmath !0", 2)
    end
    add_float(call("sqrt", 1) .. ", !fpmath !0", 1)
  end
end
add("double", "%r = fptrunc T %x to R", { result = "half" })
add("half", "%r = fpext T %x to R", { result = "double" })

describe("compiled arithmetic", function()
  for number, case in ipairs(cases) do
    local mode = case.flushes and ", flushing" or ""
    it(("%s to %s%s: %s"):format(case.type, case.result, mode, case.code), function()
      math.randomseed(number)
      for i, chip in ipairs(CHIPS) do check(case, chip, (number + i) % 2 == 0) end
    end)
  end
end)
