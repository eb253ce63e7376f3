-- Runs a case on the simulator, and compares what it leaves with what lavapipe left.
local wk = require "wavekiln"

local compare = {}

-- A copy with buffers of its own, which `copies` lists by their originals.
local function copied(value, copies)
  if type(value) == "userdata" then copies[value] = copies[value] or wk.buffer(value:bytes()) end
  if type(value) ~= "table" then return copies[value] or value end
  local copy = {}
  for key, field in pairs(value) do copy[key] = copied(field, copies) end
  return copy
end

--- A result like the oracle's, or nil and the cause.
function compare.simulate(program, case)
  local copies = {}
  local result, problem = program:shade(copied(case.job, copies))
  if not result then return nil, problem end
  result.memory = {}
  for original, copy in pairs(copies) do result.memory[original] = copy:bytes() end
  return result
end

--- lavapipe's result for a case, as if it were that of `like`: the same shader with other values.
function compare.rekeyed(case, like)
  local result = { outputs = case.expected.outputs, covered = case.expected.covered, memory = {} }
  for i, buffer in ipairs(like.expected.buffers) do
    result.memory[buffer] = case.expected.memory[case.expected.buffers[i]]
  end
  return result
end

local function as_float(bits) return (string.unpack("<f", string.pack("<I4", bits))) end

local function is_near(expected, got, relative, absolute)
  return expected == got or math.abs(expected - got) <= absolute + relative * math.abs(expected)
end

--- Counts the values that were compared, and of them those that `differ`, with `first` describing one.
--- Where lavapipe has no finite number, Vulkan defines none, and the value counts as `undefined`.
local Tally = {}
Tally.__index = Tally

function Tally:note(same, what, index, expected, got)
  self.compared = self.compared + 1
  if same then return end
  self.differ = self.differ + 1
  self.places[what .. " " .. index] = true
  self.first = self.first or ("%s, at %s: lavapipe has %s, and we have %s"):format(what, index, expected, got)
end

function Tally:dword(what, index, expected_bytes, got_bytes, exact)
  local expected, got = string.unpack("<I4", expected_bytes, 4 * index + 1),
    string.unpack("<I4", got_bytes, 4 * index + 1)
  local exponent = expected >> 23 & 0xff
  if not exact and exponent == 0xff then
    self.undefined = self.undefined + 1
  elseif exact or expected == got then
    self:note(expected == got, what, index, expected, got)
  else
    expected, got = as_float(expected), as_float(got)
    self:note(is_near(expected, got, self.relative, self.absolute), what, index, expected, got)
  end
end

-- `first` and `count` pick dwords of each item.
function Tally:output(key, expected, got, first, count, exact)
  local what, want, have = "output " .. key, expected.outputs[key], got.outputs[key]
  local items = expected.covered and #expected.covered or #expected.outputs.point_size // 4
  -- A shader may declare an output and never write it, which lavapipe shows as zeros.
  have = have or ("\0"):rep(#want)
  for item = 0, items - 1 do
    if not expected.covered or expected.covered:byte(item + 1) & got.covered:byte(item + 1) == 1 then
      for i = first, first + count - 1 do
        self:dword(what, item * (#want // items // 4) + i, want, have, exact)
      end
    end
  end
end

function Tally:outputs(shader, expected, got)
  for pixel = 1, expected.covered and not shader.early_tests and #expected.covered or 0 do
    local want, have = expected.covered:byte(pixel), got.covered:byte(pixel)
    -- With no outputs, which pixels survive is the whole result.
    if want ~= have or not shader.outputs[1] and want == 1 then
      self:note(want == have, "coverage", pixel - 1, want, have)
    end
  end
  for _, output in ipairs(shader.outputs) do
    self:output(output.location, expected, got, output.component, output.components,
      output.kind ~= "float" or output.bits == 64)
  end
  local builtins = shader.outputs.builtins
  if builtins.position then self:output("position", expected, got, 0, 4) end
  if builtins.frag_depth then self:output("frag_depth", expected, got, 0, 1) end
  if got.outputs.point_size then self:output("point_size", expected, got, 0, 1) end
  if got.outputs.distances then
    self:output("distances", expected, got, 0, math.max(builtins.clip_distance or 0, 1))
  end
end

local function is_small_integer(bytes, index)
  local exponent = string.unpack("<I4", bytes, 4 * index + 1) >> 23
  return exponent == 0 and string.unpack("<I4", bytes, 4 * index + 1) ~= 0 or exponent == 0x1ff
end

-- Vulkan lets a conversion to a narrow format round either way.
function Tally:texels(what, format, before, expected, got)
  local width = tonumber(format:match("^%a+(%d+)_")) // 8
  local slack = format:find("int$") and 0 or 1
  for start = 1, #expected, width do
    local old, want, have = string.unpack("<I" .. width, before, start),
    string.unpack("<I" .. width, expected, start),
      string.unpack("<I" .. width, got, start)
    if want ~= old or have ~= old then
      self:note((want - have + slack) % (1 << 8 * width) <= 2 * slack, what, (start - 1) // width, want, have)
    end
  end
end

-- Only what either side has changed counts. A buffer's small integers must be equal.
function Tally:memory(what, format, before, expected, got)
  if expected == before and got == before then return end
  if format and (format:find("^%a+8_") or format:find("^%a+16_")) then
    return self:texels(what, format, before, expected, got)
  end
  for index = 0, #expected // 4 - 1 do
    local start, finish = 4 * index + 1, 4 * index + 4
    local old = before:sub(start, finish)
    if expected:sub(start, finish) ~= old or got:sub(start, finish) ~= old then
      self:dword(what, index, expected, got, format and not format:find("32_float$") or self.exact_memory
        or not format and (is_small_integer(expected, index) or is_small_integer(got, index)))
    end
  end
end

local RECORD_BYTES, EXACT = 32, 0xffff
local UNWRITTEN = ("\0"):rep(RECORD_BYTES)

-- The records of shaders/harness.glsl. lavapipe may be off by the tolerance too, in the other direction.
function Tally:record(expected, got, start)
  local absolute, ulps, line = string.unpack("<fI2I2", expected, start + 16)
  local what, index = "line " .. line, start // RECORD_BYTES
  local own_line = string.unpack("<I2", got, start + 22)
  if line ~= own_line then self:note(false, "the line of a record", index, line, own_line) end
  for i = 0, 3 do
    local format = ulps == EXACT and "<i4" or "<f"
    local want, have = string.unpack(format, expected, start + 4 * i),
      string.unpack(format, got, start + 4 * i)
    self:note(want == have or ulps ~= EXACT and is_near(want, have, 2 * ulps * 2 ^ -23, 2 * absolute), what,
      4 * index + i, want, have)
  end
end

function Tally:records(expected, got)
  for start = 1, #expected, RECORD_BYTES do
    local record = expected:sub(start, start + RECORD_BYTES - 1)
    if record ~= got:sub(start, start + RECORD_BYTES - 1) then
      self:record(expected, got, start)
    elseif record ~= UNWRITTEN then
      self.compared = self.compared + 4
    end
  end
end

--- `settings` has the `relative` and `absolute` tolerance of floats, `exact_memory` if buffers have none, and
--- the buffer of `records` if there is one.
function compare.results(case, expected, got, settings)
  local tally = setmetatable({ compared = 0, differ = 0, undefined = 0, places = {},
    relative = settings.relative,
    absolute = settings.absolute, exact_memory = settings.exact_memory }, Tally)
  local names, formats = {}, {}
  for _, binding in ipairs(case.shader.bindings) do
    for _, resource in ipairs(case.job.sets[binding.set][binding.binding]) do
      names[resource.data or 0] = ("set %d, binding %d"):format(binding.set, binding.binding)
      formats[resource.data or 0] = resource.format
    end
  end
  for _, buffer in ipairs(expected.buffers) do
    names[buffer] = names[buffer] or "the memory behind a pointer"
    if buffer == settings.records then
      tally:records(expected.memory[buffer], got.memory[buffer])
    else
      tally:memory(names[buffer], formats[buffer], buffer:bytes(), expected.memory[buffer],
        got.memory[buffer])
    end
  end
  if case.shader.stage ~= "compute" then tally:outputs(case.shader, expected, got) end
  return tally
end

return compare
