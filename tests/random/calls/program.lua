-- A random chain of calls, as LLVM IR, with what it must compute.
--
-- Each work-item has a row of memory: input bytes, the first of which are the same in every row, and then
-- outputs. All that the code does is carry inputs and constants through parameters, results and registers
-- that live across calls into outputs, so the expected bytes need no compiler and no interpreter.
local types = require "tests.random.calls.types"

local program = { GROUP = { 8, 9 }, GROUPS = 2, UNIFORM_BYTES = 128, INPUT_BYTES = 640 }

local QUIET_HALF = 0x200

local Body = {}
Body.__index = Body

function Body:line(format, ...)
  self.lines[#self.lines + 1] = "  " .. format:format(...)
end

function Body:value(format, ...)
  local name = "%t" .. #self.lines
  self:line("%s = " .. format, name, ...)
  return name
end

function Body:address(offset)
  return self:value("getelementptr inbounds i8, ptr addrspace(1) %%row, i64 %d", offset)
end

local function container_bits(scalar) return scalar.bits <= 32 and 32 or scalar.bits <= 64 and 64 or 128 end

-- The low bits of some bytes, zero-extended to the scalar's container.
local function truncated(bytes, scalar)
  local whole, rest = scalar.bits // 8, scalar.bits % 8
  local kept =
    bytes:sub(1, whole) .. (rest > 0 and string.char(bytes:byte(whole + 1) & (1 << rest) - 1) or "")
  return kept .. ("\0"):rep(container_bits(scalar) // 8 - #kept)
end

-- A scalar's `expect(row)` gives its bytes in that work-item.
function Body:load_input(scalar, is_uniform, qualifier)
  local first, last = program.UNIFORM_BYTES, program.INPUT_BYTES
  if is_uniform then first, last = 0, first end
  local offset, width = 4 * self.random:between(first // 4, last // 4 - 4), container_bits(scalar)
  local ssa =
    self:value("load %s i%d, ptr addrspace(1) %s, align 4", qualifier or "", width, self:address(offset))
  if is_uniform and self.case.rules.for_llc then
    -- llc cannot pass an inreg argument that it has loaded into a VGPR.
    local dwords = ("<%d x i32>"):format(width // 32)
    if width > 32 then ssa = self:value("bitcast i%d %s to %s", width, ssa, dwords) end
    ssa = self:value("call %s @llvm.amdgcn.readfirstlane(%s %s)", width > 32 and dwords or "i32",
      width > 32 and dwords or "i32", ssa)
    if width > 32 then ssa = self:value("bitcast %s %s to i%d", dwords, ssa, width) end
  end
  if width > scalar.bits then ssa = self:value("trunc i%d %s to i%d", width, ssa, scalar.bits) end
  -- Chips without 16-bit arithmetic pass a half as a float, which would make a signalling NaN quiet.
  local is_half = scalar.text == "half"
  if is_half then ssa = self:value("or i16 %s, %d", ssa, QUIET_HALF) end
  if scalar.cast then
    local cast = scalar.cast == "pointer" and "inttoptr" or "bitcast"
    ssa = self:value("%s i%d %s to %s", cast, scalar.bits, ssa, scalar.text)
  end
  return ssa, function(row)
    local bytes = truncated(row.input:sub(offset + 1, offset + 16), scalar)
    return is_half and string.pack("<I4", string.unpack("<I4", bytes) | QUIET_HALF) or bytes
  end
end

function Body:make_scalar(scalar, is_uniform)
  if not (scalar.is_integer and self.random:chance(15)) then return self:load_input(scalar, is_uniform) end
  local constant = self.random:pick { 0, 1, 5, 64, self.random:bits() >> 1 } & (1 << scalar.bits - 1) - 1
  local bytes = truncated(string.pack("<i16", constant), scalar)
  return tostring(constant), function() return bytes end
end

-- A value of any type, and what is expected of each of its leaves.
function Body:make(type, is_uniform)
  local whole, vector, expects = "zeroinitializer", nil, {}
  for i, leaf in ipairs(type.leaves) do
    local ssa, expect = self:make_scalar(leaf.type, is_uniform)
    local member = leaf.vector or leaf.type
    expects[i] = expect
    if leaf.vector then
      vector = leaf.lane > 0 and vector or "poison"
      vector =
        self:value("insertelement %s %s, %s %s, i32 %d", member.text, vector, leaf.type.text, ssa, leaf.lane)
      ssa = leaf.lane == #member.leaves - 1 and vector
    end
    if ssa and leaf.path[1] then
      whole = self:value("insertvalue %s %s, %s %s, %s", type.text, whole, member.text, ssa,
        table.concat(leaf.path, ", "))
    elseif ssa then
      whole = ssa
    end
  end
  return whole, expects
end

-- An output that the work-items for which `self.reached(row)` is positive must write.
function Body:new_output(what, size, expect)
  local case, reached, zeros = self.case, self.reached, ("\0"):rep(size)
  case.outputs[#case.outputs + 1] = {
    what = self.name .. ": " .. what,
    offset = case.row_bytes,
    expect = function(row) return reached(row) > 0 and expect(row) or zeros end,
  }
  case.row_bytes = case.row_bytes + size
  return self:address(case.row_bytes - size)
end

function Body:record(what, type, whole, expects)
  for i, leaf in ipairs(type.leaves) do
    local ssa, scalar, width = whole, leaf.type, container_bits(leaf.type)
    if leaf.path[1] then
      ssa = self:value("extractvalue %s %s, %s", type.text, ssa, table.concat(leaf.path, ", "))
    end
    if leaf.vector then ssa = self:value("extractelement %s %s, i32 %d", leaf.vector.text, ssa, leaf.lane) end
    if scalar.cast then
      local cast = scalar.cast == "pointer" and "ptrtoint" or "bitcast"
      ssa = self:value("%s %s %s to i%d", cast, scalar.text, ssa, scalar.bits)
    end
    if width > scalar.bits then ssa = self:value("zext i%d %s to i%d", scalar.bits, ssa, width) end
    local address = self:new_output(("%s (%s), leaf %d"):format(what, type.text, i), width // 8, expects[i])
    self:line("store i%d %s, ptr addrspace(1) %s, align 4", width, ssa, address)
  end
end

function Body:record_number(what, ssa, number)
  self:record(what, types.i32, ssa, { function(row) return string.pack("<I4", number(row)) end })
end

-- Values that stay in VGPRs and SGPRs until the returned function records them.
function Body:hold_values()
  local held = {}
  for i = 1, self.random:pick { 0, 1, 3, 6, 14, 30 } do
    local is_uniform = self.random:chance(40)
    local ssa, expect = self:load_input(types.i32, is_uniform, "volatile")
    held[i] =
      { is_uniform and self:value("call i32 @llvm.amdgcn.readfirstlane.i32(i32 %s)", ssa) or ssa, expect }
  end
  return function()
    for i, each in ipairs(held) do self:record("held value " .. i, types.i32, each[1], { each[2] }) end
  end
end

function Body:record_inputs()
  for _, input in ipairs { { "workitem.id.x", "x" }, { "workitem.id.y", "y" },
    { "workgroup.id.x", "group" } } do
    if self.random:chance(30) then
      local ssa = self:value("call i32 @llvm.amdgcn.%s()", input[1])
      self:record_number(input[1], ssa, function(row) return row[input[2]] end)
    end
  end
  if not self.random:chance(20) then return end
  local hidden = self:value("call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()")
  -- Under HSA it counts the groups, and elsewhere the grid's dimensions.
  local first = self:value("load i32, ptr addrspace(4) %s", hidden)
  local expected = self.case.rules.os == "amdhsa" and program.GROUPS or #program.GROUP
  self:record_number("the first hidden argument", first, function() return expected end)
end

-- A small number from the input.
function Body:load_choice(mask, is_uniform)
  local ssa, expect = self:load_input(types.i32, is_uniform)
  return self:value("and i32 %s, %d", ssa, mask), function(row) return expect(row):byte() & mask end
end

-- Signatures.

local function random_parameter(random, rules)
  local type = types.random(random, rules.for_llc)
  if random:chance(6) then
    return { type = type, byval = true, text = ("ptr addrspace(5) byval(%s) align 16"):format(type.text) }
  end
  local inreg = rules.inreg and random:chance(rules.inreg_percent)
  local extension = type.is_integer and random:pick { "", "", " signext", " zeroext" } or ""
  return { type = type, inreg = inreg, text = type.text .. extension .. (inreg and " inreg" or "") }
end

local function random_signature(random, rules)
  rules.inreg_percent = random:pick { 0, 25, 25, 90 }
  -- The list has a flat address, which old chips cannot make without HSA's or Mesa's help.
  local signature =
    { extras = {}, variadic = rules.os ~= "none" and random:chance(10), result_attributes = "" }
  for i = 1, random:pick { 0, 1, 2, 3, 4, 6, 9 } do signature[i] = random_parameter(random, rules) end
  if random:chance(20) then
    local filler, inreg = types.array(types.i32, random:between(10, 36)), rules.inreg and random:chance(40)
    table.insert(signature, 1, { type = filler, inreg = inreg, text = filler.text
      .. (inreg and " inreg" or "") })
  end
  signature.row_index = random:between(1, #signature + 1)
  table.insert(signature, signature.row_index, { is_row = true, text = types.pointer.text })
  for i = 1, signature.variadic and random:between(0, 4) or 0 do
    signature.extras[i] = { type = types.promoted(random) }
  end
  signature.result = random:chance(85) and types.random(random, rules.for_llc)
  if random:chance(8) then signature.result = types.array(types.i32, random:between(28, 36)) end
  signature.uniform_result = signature.result and not rules.for_llc and random:chance(20)
  local extension =
    signature.result and signature.result.is_integer and random:pick { "", "signext ", "zeroext " }
  signature.result_attributes = (extension or "") .. (signature.uniform_result and "inreg " or "")
  return signature
end

local function result_text(signature)
  return signature.result_attributes .. (signature.result and signature.result.text or "void")
end

local function parameter_list(signature, spell)
  local texts = {}
  for i, parameter in ipairs(signature) do texts[i] = spell(parameter, i) end
  texts[#texts + 1] = signature.variadic and "..." or nil
  return table.concat(texts, ", ")
end

-- Calls.

local define_function

function Body:make_arguments(signature)
  local arguments = {}
  for i, parameter in ipairs(signature) do
    local ssa = "%row"
    if not parameter.is_row then ssa, parameter.expects = self:make(parameter.type, parameter.inreg) end
    if parameter.byval then
      local slot = ("%%slot%d"):format(i)
      self.allocas[#self.allocas + 1] = ("  %s = alloca %s, align 16, addrspace(5)"):format(slot,
        parameter.type.text)
      self:line("store %s %s, ptr addrspace(5) %s", parameter.type.text, ssa, slot)
      ssa = slot
    end
    arguments[i] = parameter.text .. " " .. ssa
  end
  for _, extra in ipairs(signature.extras) do
    local ssa
    ssa, extra.expects = self:make(extra.type)
    arguments[#arguments + 1] = extra.type.text .. " " .. ssa
  end
  return table.concat(arguments, ", ")
end

-- Defines the callee, and returns the call's result with what is expected of it.
function Body:call(signature, is_tail)
  local name, kind =
    "f" .. self.depth + 1, self.random:pick { "direct", "direct", "direct", "uniform", "divergent" }
  local arguments, target, chooses_twin = self:make_arguments(signature), "@" .. name, nil
  if kind ~= "direct" then
    local choice
    choice, chooses_twin = self:load_choice(1, kind == "uniform")
    target =
      self:value("select i1 %s, ptr @%s_twin, ptr @%s", self:value("icmp ne i32 %s, 0", choice), name, name)
  end
  local expects = define_function(self, name, signature, chooses_twin)
  local types_only = parameter_list(signature, function(p) return p.byval and "ptr addrspace(5)"
    or (p.type or types.pointer).text end)
  local call = ("%scall %s (%s) %s(%s)"):format(is_tail and "tail " or "", result_text(signature),
    types_only, target, arguments)
  if signature.result then return self:value("%s", call), expects end
  self:line("%s", call)
end

-- Once in every lane, in some lanes, or a different number of times in each.
function Body:call_under_control()
  local signature, outer = random_signature(self.random, self.case.rules), self.reached
  local control = self.random:pick { "always", "if", "if", "loop", "loop" }
  local trips, trips_in
  if control ~= "always" then
    trips, trips_in = self:load_choice(control == "if" and 1 or 3)
    self.reached = function(row) return outer(row) * trips_in(row) end
    self:line("br i1 %s, label %%call, label %%after\ncall:", self:value("icmp ne i32 %s, 0", trips))
  end
  if control == "loop" then self:line("%%left = phi i32 [ %s, %%entry ], [ %%next, %%call ]", trips) end
  local result, expects = self:call(signature)
  if result then self:record("the result", signature.result, result, expects) end
  if control == "if" then self:line("br label %%after\nafter:") end
  if control == "loop" then
    self:line("%%next = sub i32 %%left, 1")
    self:line("br i1 %s, label %%call, label %%after\nafter:", self:value("icmp ne i32 %%next, 0"))
  end
  self.reached = outer
end

function Body:record_parameters(signature)
  for i, parameter in ipairs(signature) do
    local ssa = "%p" .. i
    if parameter.byval then ssa = self:value("load %s, ptr addrspace(5) %s", parameter.type.text, ssa) end
    if not parameter.is_row then self:record("parameter " .. i, parameter.type, ssa, parameter.expects) end
  end
  if not signature.variadic then return end
  self.allocas[#self.allocas + 1] = "  %list = alloca ptr, addrspace(5)"
  self:line("call void @llvm.va_start.p5(ptr addrspace(5) %%list)")
  local next_extra = self:value("load ptr, ptr addrspace(5) %%list")
  for i, extra in ipairs(signature.extras) do
    local ssa = self:value("load %s, ptr %s, align 4", extra.type.text, next_extra)
    self:record("variadic argument " .. i, extra.type, ssa, extra.expects)
    next_extra = self:value("getelementptr %s, ptr %s, i32 1", extra.type.text, next_extra)
  end
  self:line("call void @llvm.va_end.p5(ptr addrspace(5) %%list)")
end

local function new_body(case, name, depth, reached)
  local fields = { case = case, random = case.random, name = name, depth = depth, reached = reached }
  fields.lines, fields.allocas = {}, {}
  return setmetatable(fields, Body)
end

function Body:text()
  return "entry:\n" .. table.concat(self.allocas, "\n") .. "\n" .. table.concat(self.lines, "\n")
end

function Body:finish_function(signature)
  local calls_on, release = self.depth < self.case.depth, self:hold_values()
  local result, expects
  if calls_on and self.random:chance(30) then
    release()
    local onward = random_signature(self.random, self.case.rules)
    for _, field in ipairs { "result", "uniform_result", "result_attributes" } do
      onward[field] = signature[field]
    end
    result, expects = self:call(onward, true)
  else
    if calls_on then self:call_under_control() end
    release()
    if signature.result then result, expects = self:make(signature.result, signature.uniform_result) end
  end
  self:line("ret %s", result and signature.result.text .. " " .. result or "void")
  return expects
end

-- With `chooses_twin`, there are two functions that differ in the mark that they leave.
function define_function(caller, name, signature, chooses_twin)
  local body = new_body(caller.case, name, caller.depth + 1, caller.reached)
  local counter =
    body:new_output("the number of calls", 4, function(row) return string.pack("<I4", body.reached(row)) end)
  local count = body:value("add i32 %s, 1", body:value("load i32, ptr addrspace(1) %s", counter))
  body:line("store i32 %s, ptr addrspace(1) %s", count, counter)
  body:record_number("the mark", "MARK", function(row) return chooses_twin and chooses_twin(row) + 1 or 1 end)
  body:record_parameters(signature)
  body:record_inputs()
  local entry =
    { name = name, depth = body.depth, row_index = signature.row_index, is_target = chooses_twin ~= nil }
  caller.case.functions[body.depth] = entry
  local expects = body:finish_function(signature)
  local parameters =
    parameter_list(signature, function(p, i) return p.text .. (p.is_row and " %row" or " %p" .. i) end)
  entry.declarations, entry.definitions = "", ""
  for mark, each in ipairs { name, chooses_twin and name .. "_twin" } do
    local head = ("%s @%s(%s)"):format(result_text(signature), each, parameters)
    entry.declarations = entry.declarations .. "declare hidden " .. head .. "\n"
    entry.definitions = ("%sdefine LINKAGE %s noinline {\n%s\n}\n"):format(entry.definitions, head,
      (body:text():gsub("MARK", mark)))
  end
  return expects
end

local KERNEL = [[
define amdgpu_kernel void @test(ptr addrspace(1) %%rows) "amdgpu-flat-work-group-size"="1,128" {
start:
  %%x = call i32 @llvm.amdgcn.workitem.id.x()
  %%y = call i32 @llvm.amdgcn.workitem.id.y()
  %%group = call i32 @llvm.amdgcn.workgroup.id.x()
  %%line = mul i32 %%y, %d
  %%block = mul i32 %%group, %d
  %%local = add i32 %%line, %%x
  %%item = add i32 %%block, %%local
  %%row = getelementptr [%d x i8], ptr addrspace(1) %%rows, i32 %%item
%s
  br label %%entry
entry:
%s
  ret void
}
]]

--- `rules` says whether `inreg` parameters may be drawn, whether the code is `for_llc`, and its `os`.
--- The result has the `kernel`'s text, the `functions` from the outermost in, the `outputs`, and `row_bytes`.
function program.random(random, rules)
  local case =
    { random = random, rules = rules, functions = {}, outputs = {}, row_bytes = program.INPUT_BYTES }
  case.depth = random:pick { 1, 1, 2, 2, 3 }
  local body = new_body(case, "test", 0, function() return 1 end)
  local release = body:hold_values()
  body:call_under_control()
  release()
  case.kernel = KERNEL:format(program.GROUP[1], program.GROUP[1] * program.GROUP[2], case.row_bytes,
    table.concat(body.allocas, "\n"), table.concat(body.lines, "\n"))
  return case
end

return program
