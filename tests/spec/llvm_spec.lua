-- Reading LLVM's formats, and the llvm engine.
local system = require "scripts.lib.system"
local wk = require "wavekiln"

local kernel = [[
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
  %y = mul i32 %x, 3
  store i32 %y, ptr addrspace(1) %out
  ret void
}
]]

local function fails_with(part, result, problem)
  assert.is_nil(result)
  assert(tostring(problem):find(part, 1, true), ("'%s' lacks '%s'"):format(problem, part))
end

local function parse(text) return assert(wk.parse(text, "k.ll")) end

-- What one of LLVM's tools makes of the text.
local function through(tool, text, ...)
  local folder <close> = system.temporary_folder()
  system.write(folder.path .. "/in", text)
  system.output { tool, { ... }, folder.path .. "/in", "-o", folder.path .. "/out" }
  return system.read(folder.path .. "/out")
end

describe("reading LLVM IR", function()
  it("gives the same for text, text from Windows, and bitcode", function()
    local expected = parse(kernel):ir()
    assert.equal(expected, parse("\xef\xbb\xbf" .. kernel:gsub("\n", "\r\n")):ir())
    assert.equal(expected, parse(through("llvm-as-22", kernel)):ir())
  end)

  it("takes AMDGPU's data layout whatever the module says", function()
    local text = "define void @f(ptr addrspace(3) %p) { store i64 0, ptr addrspace(3) %p ret void }"
    for _, layout in ipairs { "", 'target datalayout = "e-p3:64:64-i64:32"\n' } do
      assert.matches(":32 = params\n.*memory%(local align 8%)", parse(layout .. text):ir())
    end
    assert.matches(":32, %%%d+:32 = params", parse('target triple = "r600--"\n' .. kernel):ir())
  end)

  it("names the line of a syntax error", function()
    fails_with("k.ll:3: expected instruction opcode", wk.parse(kernel:gsub("store", "stoar"), "k.ll"))
  end)

  it("names the function that is invalid, even if the module claims debug information", function()
    local invalid = kernel:gsub("i32 %%x, 3", "i32 %%y, 3")
    local debug_flag = '!llvm.module.flags = !{!0}\n!0 = !{i32 2, !"Debug Info Version", i32 3}'
    for _, flags in ipairs { "", debug_flag } do
      fails_with("k.ll: in function 'k': invalid IR: Only PHI nodes", wk.parse(invalid .. flags, "k.ll"))
    end
  end)

  it("survives damaged bitcode", function()
    local bitcode = through("llvm-as-22", kernel)
    fails_with("k.bc: damaged bitcode", wk.parse(bitcode:sub(1, #bitcode // 2), "k.bc"))
    math.randomseed(1)
    local refused = 0
    for _ = 1, 200 do
      local at = math.random(5, #bitcode)
      local damaged = bitcode:sub(1, at - 1) .. string.char(math.random(0, 255)) .. bitcode:sub(at + 1)
      local module, problem = wk.parse(damaged, "k.bc")
      if not module then
        assert.matches("^k%.bc", tostring(problem))
        refused = refused + 1
      end
    end
    assert.is_true(refused > 20)
    assert.equal(parse(kernel):ir(), parse(bitcode):ir())
  end)
end)

describe("the llvm engine", function()
  local function compile(text, options)
    options.engine, options.output = "llvm", "relocatable"
    return wk.compile(parse(text), options)
  end

  local function llc(text, ...) return through("llc-22", text, "-O2", "-filetype=obj", ...) end

  local function code_of(object)
    local folder <close> = system.temporary_folder()
    local file, code = folder.path .. "/object", folder.path .. "/code"
    system.write(file, object)
    system.output { "llvm-objcopy-22", "--dump-section", ".text=" .. code, file }
    return system.read(code)
  end

  it("makes llc's code", function()
    for _, target in ipairs {
      { "gfx900", "amdhsa", "amdgcn-amd-amdhsa" },
      { "gfx1200", "amdpal", "amdgcn-amd-amdpal" },
      { "tahiti", "none", "amdgcn--" },
    } do
      local chip, os, triple = table.unpack(target)
      local program = assert(compile(kernel, { chip = chip, os = os }))
      local expected = llc(kernel, "-mtriple=" .. triple, "-mcpu=" .. chip)
      assert(code_of(program:bytes()) == code_of(expected), chip)
    end
  end)

  it("puts the options before the triple and the attributes", function()
    for _, chip in ipairs { "gfx1030", "gfx1100" } do
      local attributes = ('"target-cpu"="%s" "target-features"="+wavefrontsize32" {'):format(chip)
      local text = 'target triple = "amdgcn-mesa-mesa3d"\n' .. kernel:gsub("{", attributes)
      local program = assert(compile(text, { chip = "gfx1100", os = "amdhsa", wave = 64 }))
      local expected = llc(kernel, "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-mattr=+wavefrontsize64")
      assert(code_of(program:bytes()) == code_of(expected), chip)
      assert.matches('.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"', program:asm(), 1, true)
      assert.matches(".amdhsa_wavefront_size32 0", program:asm(), 1, true)
    end
  end)

  it("keeps to a register budget", function()
    local hungry = [[
      define amdgpu_kernel void @k(ptr addrspace(1) %p) {
        %x = load volatile <64 x i32>, ptr addrspace(1) %p
        store volatile <64 x i32> %x, ptr addrspace(1) %p
        ret void
      }]]
    assert.is_true(assert(compile(hungry, { chip = "gfx900" })):stats("k").vgprs > 40)
    assert.is_true(assert(compile(hungry, { chip = "gfx900", max_vgprs = 40 })):stats("k").vgprs <= 40)
  end)

  it("runs LLVM's passes first, if asked", function()
    local roundabout = kernel:gsub("%%y = mul i32 %%x, 3",
      "%%a = mul i32 %%x, 5\n%%b = shl i32 %%x, 1\n%%y = sub i32 %%a, %%b")
    local options = { chip = "gfx900", llvm_passes = "function(instcombine)" }
    assert(assert(compile(roundabout, options)):bytes() == assert(compile(kernel, options)):bytes())
    fails_with("unknown pass name 'nonesuch'", compile(kernel, { chip = "gfx900", llvm_passes = "nonesuch" }))
  end)

  it("returns LLVM's errors, fatal or not, and goes on", function()
    local too_much = "@g = addrspace(3) global [100000 x i8] poison\n"
      .. kernel:gsub("%(1%) %%out\n", "(3) @g\n")
    fails_with("k.ll: local memory (100000) exceeds limit", compile(too_much, { chip = "gfx900" }))
    local too_new = kernel:gsub("mul i32 %%x, 3",
      "call i32 @llvm.amdgcn.sdot4(i32 %%x, i32 %%x, i32 0, i1 0)")
    fails_with("k.ll: Cannot select", compile(too_new, { chip = "gfx900" }))
    assert(compile(too_new, { chip = "gfx906" }))
  end)
end)
