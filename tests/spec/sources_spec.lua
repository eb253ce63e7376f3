local new_place = require "tests.support.commands"
local system = require "scripts.lib.system"
local wk = require "wavekiln"

local AWKWARD = [[-a "b" 'é' $(x) \n]]

describe("reading", function()
  local place
  before_each(function() place = new_place() end)
  after_each(function() place:remove() end)

  local function refused(part, path, given)
    local module, problem = wk.read(path, given)
    assert.is_nil(module)
    assert.truthy(problem:find(part, 1, true), problem)
  end

  describe("OpenCL C", function()
    local KERNEL = [[
      #include "scale.h"
      kernel void k(global int *out) {
        int i = get_global_id(0) - get_global_offset(0);
        out[i] = scale(get_global_id(0)) + 1000 * get_work_dim() + ADDED + ON;
        out[i] += (int)rint(hypot(3.0f * i, 4.0f * i)) + get_global_size(0) / get_num_groups(0);
      }]]

    for _, target in ipairs { { "gfx1100" }, { "gfx900", "mesa3d" }, { "tahiti" }, { "cypress" } } do
      it("gives right values on " .. table.concat(target, " "), function()
        local header = place:write(AWKWARD .. "/include/scale.h", "int scale(int x) { return 100 * x; }")
        local given = { includes = { header:match("(.*)/") }, defines = { "ADDED=(3 + 4)", ON = true },
          chip = target[1], os = target[2] }
        local module = assert(wk.read(place:write(AWKWARD .. "/k.cl", KERNEL), given))
        local program, out = assert(wk.compile(module)), wk.buffer(16)
        assert(program:run("k", { grid = { 4, 1 }, group = { 2, 1 }, offset = { 5, 0 }, args = { out } }))
        assert.is_nil(program:asm():find("swappc"))
        assert.same({ 2510, 2615, 2720, 2825, 17 }, { string.unpack("i4i4i4i4", out:bytes()) })
      end)
    end

    it("relays clang's errors and warnings", function()
      refused("bad.cl:2:3: error: use of undeclared identifier 'oops'",
        place:write("bad.cl", "kernel void k() {\n  oops; }"))
      place:write("@warns.cl", "#warning careful\nkernel void k() {}")
      local _, errors = place:succeeds("compile", "@warns.cl", "--chip=gfx900")
      assert.truthy(errors:find("warns.cl:1:2: warning: careful", 1, true), errors)
    end)
  end)

  describe("GLSL and HLSL", function()
    local function group_size(path, given)
      local program = assert(wk.compile(assert(wk.read(path, given)), { chip = "gfx1100" }))
      return assert(program:reflect()).group_size
    end

    local GLSL = [[#version 450
      #extension GL_GOOGLE_include_directive : require
      #include "depth.h"
      layout(local_size_x = WIDTH, local_size_y = 1 + TALL, local_size_z = DEPTH) in;
      void main() {}]]
    local HLSL = '#include "depth.h"\n[numthreads(WIDTH, 1 + TALL, DEPTH)] void start() {}'

    it("take defines and include paths, wherever the files are", function()
      local folder = place:write(AWKWARD .. "/include/depth.h", "#define DEPTH 3\n"):match("(.*)/")
      local function given(more)
        more.defines, more.includes = { WIDTH = 8, TALL = true }, { folder }
        return more
      end
      for name, case in pairs {
        ["a.comp"] = { GLSL, {} }, ["a.comp.glsl"] = { GLSL, {} }, ["a.txt"] = { GLSL, { stage = "comp" } },
        ["a.cs.hlsl"] = { HLSL, { entry = "start" } },
        ["b.comp"] = { HLSL, { entry = "start", language = "hlsl" } },
      } do
        assert.same({ 8, 2, 3 }, group_size(place:write(AWKWARD .. "/" .. name, case[1]), given(case[2])))
      end
      local output = place:succeeds("stats", "--chip=gfx900", "--format=rga", "-DWIDTH=4", "-D", "TALL",
        "--include=" .. AWKWARD .. "/include", "--", AWKWARD .. "/a.comp")
      assert.truthy(output:find(",4,2,3,", 1, true), output)
    end)

    it("keep the true names of such files, in errors and in line information", function()
      local header = place:write(AWKWARD .. "/a.h", "float f(float x) {\n return floor(x); }\n")
      local path = place:write(AWKWARD .. '/"a".frag', [[#version 450
        #include "a.h"
        layout(location = 0) out float o;
        void main() { o = sin(f(gl_FragCoord.x)) WRONG; }]])
      refused(path .. ":4: error", path)
      local module = assert(wk.read(path, { defines = { WRONG = "" } }))
      local places, options = {}, { chip = "gfx900", ["write-stream.annotate"] = true }
      for _, inst in ipairs(assert(wk.compile(module, options)):instructions("main")) do
        places[inst.text:match("^v_(%l+)") or ""] = inst.file and inst.file .. ":" .. inst.line
      end
      assert.same({ header .. ":2", path .. ":4" }, { places.floor, places.sin })
    end)

    it("are not what SPIR-V is, whatever its name", function()
      place:write("a.comp", "#version 450\nlayout(local_size_x = 5) in; void main() {}")
      system.output { "glslc", place:path("a.comp"), "-o", place:path("b.comp") }
      assert.same({ 5, 1, 1 }, group_size(place:path("b.comp")))
    end)

    it("give glslc's errors, and the reader's", function()
      refused("a.frag:3: error: 'oops' : undeclared identifier",
        place:write("a.frag", "#version 450\nvoid main() {\n oops; }"))
      refused("a.hlsl", place:write("a.hlsl", "void main() {}"))
      place:write("a.geom",
        "#version 450\nlayout(points) in; layout(points, max_vertices = 1) out; void main() {}")
      place:fails(1, "eometry", "compile", "a.geom", "--chip=gfx900")
    end)
  end)

  it("says which tool is missing", function()
    place:write("a.cl", "")
    place:write("a.frag", "")
    place:fails(1, "a.frag: GLSL and HLSL need glslc, which was not found",
      { "PATH=/absent" }, "compile", "a.frag")
    place:fails(1, "a.cl: OpenCL C needs clang-22", { "PATH=/absent" }, "compile", "a.cl")
    place:fails(1, "needs libclc's amdgcn-amd-amdhsa.bc", { "WAVEKILN_LIBCLC=/absent" }, "compile", "a.cl")
    place:fails(1, "cannot run ./a.cl: Permission denied", { "WAVEKILN_GLSLC=./a.cl" }, "compile", "a.frag")
    place:fails(1, "a.frag: false ended with status 1", { "WAVEKILN_GLSLC=false" }, "compile", "a.frag")
  end)

  it("raises an error for misuse", function()
    local path = place:write("a.frag", "")
    for part, given in pairs { ["did you mean 'defines'"] = { define = {} }, ["'frag'"] = { stage = "frog" },
      ["macro's name"] = { defines = { "-o x" } }, ["must be a string"] = { includes = { 3 } } } do
      assert.truthy(select(2, pcall(wk.read, path, given)):find(part, 1, true), part)
    end
  end)
end)
