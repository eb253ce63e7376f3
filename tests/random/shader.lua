-- Runs a random kernel as a vertex shader, on the chips that cannot store to global memory.
--
-- A work-item's cells of `out` move to private memory, and leave through a stream at the end.
local write = require "tests.random.write"
local wk = require "wavekiln"

local shader = {}

local CELL_BYTES, GPR_BYTES = write.CELL_BYTES, 16

--- The features that need more than a shader has.
shader.lacks = { "local", "atomics", "barriers" }

-- The kernel as a function of one work-item. Of the constant offsets, only those of slots reach a whole cell.
local function as_function(case)
  local lines, is_input = {}, {}
  local function privately(name)
    return not is_input[name] and "ptr addrspace(5) " .. name
  end
  for line in case.text:gmatch("[^\n]+") do
    if line:find("^define") then is_input = { ["%in"] = true } end
    local result, base, offset =
      line:match("(%S+) = getelementptr inbounds i8, ptr addrspace%(1%) (%S+), i32 (%S+)")
    if is_input[base] then
      is_input[result] = true
    elseif base == "%out" or (tonumber(offset) or 0) >= CELL_BYTES then
      line = line:gsub("%S+$", (tonumber(offset) or 0) // (case.group * case.groups))
    end
    lines[#lines + 1] = line:gsub("ptr addrspace%(1%) (%%%w+)", privately)
      :gsub("call i32 @llvm%.amdgcn%.(work%a+)%.id%.x%(%)", "freeze i32 %%%1")
      :gsub("amdgpu_kernel void @test%(", "internal void @item(")
      :gsub("@%w+%(", "%0i32 %%workitem, i32 %%workgroup, ")
  end
  return table.concat(lines, "\n")
end

function shader.text(case)
  local parameters, lines = { "ptr addrspace(1) %in" }, {}
  for i, size in ipairs(case.sizes) do parameters[i + 1] = ("i%d %%p%d"):format(8 * size, i) end
  for i = 0, case.slots * CELL_BYTES // GPR_BYTES - 1 do
    lines[i + 1] = ([[
  %at# = getelementptr <4 x float>, ptr addrspace(5) %out, i32 #
  %data# = load <4 x float>, ptr addrspace(5) %at#
  call void @llvm.r600.store.stream.output(<4 x float> %data#, i32 BASE, i32 0, i32 15)]])
      :gsub("#", i):gsub("BASE", 4 * i)
  end
  return as_function(case) .. ([[

define amdgpu_vs void @test(i32 %workitem, i32 %workgroup, PARAMETERS) {
  %out = alloca [BYTES x i8], align 16, addrspace(5)
  call void @llvm.memset(ptr addrspace(5) align 16 %out, i8 0, i32 BYTES, i1 false)
  call void @item(i32 %workitem, i32 %workgroup, ptr addrspace(5) %out, PARAMETERS)
OUTPUTS
  ret void
}]]):gsub("%u+", { PARAMETERS = table.concat(parameters, ", "), BYTES = case.slots * CELL_BYTES,
    OUTPUTS = table.concat(lines, "\n") })
end

--- Takes the kernel's launch, and returns what the kernel would leave in `out`, or nil and a fault.
function shader.run(case, program, launch)
  local items = case.group * case.groups
  local function gpr(bytes_of)
    local values = {}
    for item = 0, items - 1 do values[item + 1] = string.pack("c" .. GPR_BYTES, bytes_of(item)) end
    return table.concat(values)
  end
  local args = {
    gpr(function(item) return string.pack("<I4", item % case.group) end),
    gpr(function(item) return string.pack("<I4", item // case.group) end),
    gpr(function() return "" end),
  }
  for i = 3, #launch.args do args[i + 1] = gpr(function() return launch.args[i] end) end
  local stream = wk.buffer(items * case.slots * CELL_BYTES)
  local inputs = { stream0 = stream, buffer17 = launch.args[2] }
  local ran, fault = program:run("test", { grid = { items }, args = args, inputs = inputs })
  if not ran then return nil, fault end
  local bytes, cells = stream:bytes(), {}
  for cell = 0, items * case.slots - 1 do
    local at = (cell % items * case.slots + cell // items) * CELL_BYTES
    cells[cell + 1] = bytes:sub(at + 1, at + CELL_BYTES)
  end
  return table.concat(cells)
end

return shader
