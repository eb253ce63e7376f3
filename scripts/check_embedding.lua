-- Uses the library as a long-lived host does, with tests/hardening/checks.c. docs/c-api.md has the figures.
local argparse = require "argparse"
local system = require "scripts.lib.system"
local wk = require "wavekiln"

local CHECKS = { "flips", "threads", "memory", "allocations", "parsers" }

local parser = argparse("scripts/check_embedding.lua", "Checks that Wavekiln is safe to embed.")
parser:argument("checks", "Which; by default all."):args("*"):choices(CHECKS)
parser:flag("--quick", "A few repetitions, and no tree with ThreadSanitizer.")
parser:option("--threads-folder", "Where to build with ThreadSanitizer.", "build-threads")
local given = parser:parse()

local program = arg[-1]
local build = program:match("(.*)/")
local folder <close> = system.temporary_folder()
local passed, failed = 0, 0

local function made(name, command)
  local path = folder.path .. "/" .. name
  system.output { command, "-o", path }
  return path
end

local bitcode = made("kernel.bc", { "clang-22", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-O2", "-g",
  "-fdebug-compilation-dir=.", "-c", "-emit-llvm", "tests/hardening/kernel.cl" })
local spirv = made("shader.spv", { "glslc", "tests/hardening/shader.frag" })
local object = made("kernel.o", { program, "compile", bitcode, "--chip=gfx1100", "--set=output=relocatable" })
local sources = { "examples/saxpy.ll", bitcode, spirv }

local function check(title, tree, ...)
  local status, output, errors = system.run { tree .. "/tests/checks", ... }
  output = output:gsub(folder.path:gsub("%p", "%%%0") .. "/", "")
  io.write(("%-4s %s: %s%s"):format(status == 0 and "ok" or "FAIL", title, output, errors))
  if status == 0 then passed = passed + 1 else failed = failed + 1 print("exit status " .. status) end
end

local checks = {}

function checks.flips()
  for _, path in ipairs { bitcode, spirv, object } do
    check(("%s (%d bytes)"):format(path:match("[^/]*$"), #system.read(path)), build, "flips",
      given.quick and 60 or 2000, path)
  end
end

function checks.threads()
  check("threads", build, "threads", given.quick and 20 or 1000, sources)
  if given.quick then return end
  local tree = given.threads_folder
  system.output { "cmake", "-S", ".", "-B", tree, "-DCMAKE_BUILD_TYPE=None", "-DCMAKE_C_FLAGS=-O1 -g1",
    "-DWK_SANITIZE=thread" }
  system.output { "cmake", "--build", tree, "--parallel", 2, "--target", "checks" }
  check("threads under ThreadSanitizer", tree, "threads", 1000, sources)
end

function checks.memory() check("memory", build, "memory", given.quick and 600 or 50000, sources) end

function checks.allocations()
  check("gfx1100", build, "allocations", "chip=gfx1100\npipeline=thorough\nverify=true", sources)
  check("few registers", build, "allocations", "chip=gfx900\nmax_vgprs=32", bitcode, spirv)
  check("cypress", build, "allocations", "chip=cypress", "examples/mandelbrot.ll")
  check("the llvm engine", build, "allocations", "chip=gfx900\nengine=llvm", "examples/saxpy.ll")
end

-- The fuzz targets, without libFuzzer: a sample for each, with a few bytes changed at random.
function checks.parsers()
  local module = assert(wk.read(bitcode))
  local ir = system.write(folder.path .. "/kernel.ir", assert(module:ir()))
  system.output { build .. "/tests/checks", "flatten", folder.path, ir }
  local samples = {
    { "ir", system.read(ir) },
    { "assembly", assert(assert(wk.load(system.read(object))):asm()) },
    { "elf", system.read(object) },
    { "simulator", system.read(object) },
    { "reply", system.read(folder.path .. "/flat-0") },
    { "signature", "float (<4 x i8>, { i64, [2 x half] } inreg)\nvgpr_args=v[0:7]\npreserved=v21 s[34:47]" },
    { "spirv", system.read(spirv) },
  }
  math.randomseed(1)
  for _, sample in ipairs(samples) do
    local paths = {}
    for i = 1, given.quick and 40 or 1000 do
      local bytes = sample[2]
      for _ = 1, i % 3 + 1 do
        local to, from = math.random(#bytes), math.random(#bytes)
        bytes = bytes:sub(1, to - 1) .. bytes:sub(from, from) .. bytes:sub(to + 1)
      end
      paths[i] = system.write(("%s/%d"):format(folder.path, i), bytes)
    end
    check(sample[1], build, "replay", sample[1], paths)
  end
end

if not given.quick then system.output { "cmake", "--build", build, "--target", "checks" } end
for _, name in ipairs(#given.checks > 0 and given.checks or CHECKS) do checks[name]() end
print(("%d passed, %d failed"):format(passed, failed))
os.exit(failed == 0, true)
