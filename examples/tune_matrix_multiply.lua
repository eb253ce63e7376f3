-- Tunes a tiled matrix multiply:  wavekiln examples/tune_matrix_multiply.lua [CHIP [TRIALS [REPORT.html]]]
--
-- The script's own parameters shape the kernel's IR, and are searched together with compile options.
local wk = require "wavekiln"

local chip, trials, report_path = arg[1] or "gfx1100", tonumber(arg[2]) or 60, arg[3]
local N = 32

-- A group of `tile` x `tile / rows` work-items computes a tile of C = A x B, with `rows` results for each
-- work-item. A line that starts with * is repeated for each row #.
local KERNEL = [=[
target triple = "amdgcn-amd-amdhsa"
@a.tile = addrspace(3) global [TILE x [TILE x float]] poison, align 16
@b.tile = addrspace(3) global [TILE x [TILE x float]] poison, align 16

define amdgpu_kernel void @multiply(GLOBAL noalias %c, GLOBAL noalias %a, GLOBAL noalias %b) {
entry:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %group.x = call i32 @llvm.amdgcn.workgroup.id.x()
  %group.y = call i32 @llvm.amdgcn.workgroup.id.y()
  %left = mul nsw i32 %group.x, TILE
  %top = mul nsw i32 %group.y, TILE
  %column = add nsw i32 %left, %x
  %first = mul nsw i32 %y, ROWS
* %y# = add nsw i32 %first, #
* %row# = add nsw i32 %top, %y#
  br label %fill

fill:
  %start = phi i32 [0, %entry], [%next.start, %advance]
* %so.far# = phi float [0.0, %entry], [%next.sum#, %advance]
  %a.column = add nsw i32 %start, %x
* %b.row# = add nsw i32 %start, %y#
* %a.from# = getelementptr inbounds [SIZE x float], GLOBAL %a, i32 %row#, i32 %a.column
* %b.from# = getelementptr inbounds [SIZE x float], GLOBAL %b, i32 %b.row#, i32 %column
* %a.new# = load float, GLOBAL %a.from#
* %b.new# = load float, GLOBAL %b.from#
* %a.to# = getelementptr inbounds [TILE x float], LOCAL @a.tile, i32 %y#, i32 %x
* %b.to# = getelementptr inbounds [TILE x float], LOCAL @b.tile, i32 %y#, i32 %x
* store float %a.new#, LOCAL %a.to#
* store float %b.new#, LOCAL %b.to#
  BARRIER
  br label %product

product:
  %k = phi i32 [0, %fill], [%next.k, %product]
* %sum# = phi float [%so.far#, %fill], [%next.sum#, %product]
  %b.at = getelementptr inbounds [TILE x float], LOCAL @b.tile, i32 %k, i32 %x
  %b.k = load float, LOCAL %b.at
* %a.at# = getelementptr inbounds [TILE x float], LOCAL @a.tile, i32 %y#, i32 %k
* %a.k# = load float, LOCAL %a.at#
* %next.sum# = call float @llvm.fma.f32(float %a.k#, float %b.k, float %sum#)
  %next.k = add nsw i32 %k, 1
  %more.k = icmp slt i32 %next.k, TILE
  br i1 %more.k, label %product, label %advance

advance:
  BARRIER
  %next.start = add nsw i32 %start, TILE
  %more = icmp slt i32 %next.start, SIZE
  br i1 %more, label %fill, label %done

done:
* %c.at# = getelementptr inbounds [SIZE x float], GLOBAL %c, i32 %row#, i32 %column
* store float %next.sum#, GLOBAL %c.at#
  ret void
}
]=]

local function module_for(point)
  local text = KERNEL:gsub("\n%*([^\n]*)", function(line)
    local lines = {}
    for row = 0, point.rows - 1 do lines[row + 1] = "\n " .. line:gsub("#", row) end
    return table.concat(lines)
  end):gsub("%u%u+", {
    TILE = point.tile, ROWS = point.rows, SIZE = N, GLOBAL = "ptr addrspace(1)", LOCAL = "ptr addrspace(3)",
    BARRIER = [[fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire]],
  })
  return wk.parse(text, "multiply.ll")
end

local function matrix(element)
  local floats = {}
  for i = 0, N * N - 1 do floats[i + 1] = string.pack("f", element(i // N, i % N)) end
  return table.concat(floats)
end

local function a(row, column) return (row + 2 * column) % 7 - 3 end
local function b(row, column) return (3 * row + column) % 5 - 2 end

local function launch_for(point)
  return { grid = { N, N // point.rows }, group = { point.tile, point.tile // point.rows },
    args = { wk.buffer(4 * N * N), wk.buffer(matrix(a)), wk.buffer(matrix(b)) } }
end

local result = assert(wk.tune(module_for, {
  options = { chip = chip },
  parameters = { tile = { 16, 8, 32 }, rows = { 1, 2, 4, 8 } },
  space = { unroll = true, ["unroll.size"] = { 4096 }, ["schedule.strategy"] = true, max_vgprs = { 32, 64 } },
  constraint = function(point) return point.tile * point.tile // point.rows >= 32 end,
  launch = launch_for,
  search = "local",
  trials = trials,
}))

-- The tuner has compared the winner with the baseline. This compares it with the definition.
local launch = launch_for(result.best.point)
assert(result.program:run("multiply", launch))
assert(launch.args[1]:bytes() == matrix(function(row, column)
  local sum = 0
  for k = 0, N - 1 do sum = sum + a(row, k) * b(k, column) end
  return sum
end), "the product is wrong")

for _, name in ipairs { "baseline", "best" } do
  local point, metrics = result[name].point, result[name].metrics
  print(("%-8s tile %2d, rows %d, %-11s %3d VGPRs, %6d estimated cycles"):format(name, point.tile, point.rows,
    point.unroll and "unrolled," or "rolled,", metrics.vgprs, metrics.cycles))
end
print(("%d trials, %d of them run; the product is right"):format(result.trials, result.runs))

if report_path then assert(wk.write(report_path, result:report())) end
