-- program:shade, where lavapipe cannot be the judge: pipeline state, misuse, and the example.
local wk = require "wavekiln"
local glslc = require "tests.lavapipe.glslc"
local system = require "scripts.lib.system"

local chips = { "gfx900", "gfx1030", "gfx1100", "gfx1200" }

local function packed(letter, ...) return string.pack("<" .. letter:rep(select("#", ...)), ...) end
local function floats(...) return packed("f", ...) end

local sources = {
  copy = { stage = "compute", text = [[
    layout(local_size_x = 2) in;
    layout(set = 1, binding = 2) buffer Out { vec4 copies[]; };
    layout(binding = 0) uniform sampler2D picture;
    layout(push_constant) uniform Push { uint first; };
    void main() { copies[first + gl_GlobalInvocationID.x] = texelFetch(picture, ivec2(gl_GlobalInvocationID),
      0); }]] },
  place = { stage = "vertex", text = [[
    #extension GL_ARB_shader_viewport_layer_array : require
    #extension GL_EXT_multiview : require
    layout(location = 1) in vec2 place;
    layout(location = 2) out vec4 unread;
    layout(location = 5) out vec4 colour;
    out float gl_ClipDistance[1], gl_CullDistance[1];
    void main() {
      gl_Position = vec4(place, 0, 1), unread = vec4(9), colour = vec4(place.yx, gl_DrawID, gl_ViewIndex);
      gl_Layer = gl_VertexIndex + 4, gl_ViewportIndex = 3;
      gl_ClipDistance[0] = 7, gl_CullDistance[0] = place.x;
    }]] },
  paint = { stage = "fragment", text = [[
    layout(location = 5) flat in vec4 colour;
    layout(location = 0) out vec4 real;
    layout(location = 2) out ivec4 whole;
    void main() {
      real = colour, whole = ivec4(colour * 65536.0);
      gl_SampleMask[0] = 5, gl_FragDepth = colour.y;
    }]] },
  cut = { stage = "fragment", text = [[
    layout(location = 5) flat in vec4 limit;
    layout(location = 0) out vec4 colour;
    void main() {
      colour = vec4(dFdx(gl_FragCoord.x * gl_FragCoord.x));
      if (gl_FragCoord.x > limit.x) discard;
    }]] },
  stencil = { stage = "fragment", text = [[
    layout(location = 5) flat in vec4 limit;
    void main() { if (gl_FragCoord.x > limit.x) discard; }]] },
}
local list = {}
for _, source in pairs(sources) do
  source.text, list[#list + 1] = "#version 460\n" .. source.text, source
end
glslc(list)

local function compile(name, chip, bindings)
  return assert(wk.compile(assert(wk.parse(sources[name].code)), { chip = chip, bindings = bindings }))
end

local function copy_job(out, picture)
  picture = picture or { width = 2, format = "rg8_uscaled", data = "\1\2\3\4" }
  return { sets = { [0] = { [0] = picture }, { [2] = out } }, push_constants = packed("I4", 1) }
end

local function one_pixel(colour)
  return { width = 1, height = 1, varyings = { [5] = { colour, colour, colour } } }
end

for _, chip in ipairs(chips) do
  describe("on " .. chip .. ",", function()
    it("a compute shader reaches what its job binds", function()
      local out = wk.buffer(48)
      assert.equal(1, assert(compile("copy", chip):shade(copy_job(out))).counters.waves)
      assert.equal(floats(0, 0, 0, 0, 1, 2, 0, 1, 3, 4, 0, 1), out:bytes())
    end)

    it("a vertex shader gives its built-in outputs", function()
      local outputs = assert(compile("place", chip):shade {
        vertices = 2, first_vertex = 1, draw_index = 6, view_index = 8,
        vertex_buffers = { [0] = floats(0, 0, 1, 2, 3, 4) },
      }).outputs
      assert.equal(floats(1, 2, 0, 1, 3, 4, 0, 1), outputs.position)
      assert.equal(floats(2, 1, 6, 8, 4, 3, 6, 8), outputs[5])
      assert.equal(packed("I4", 5, 6), outputs.layer)
      assert.equal(packed("I4", 3, 3), outputs.viewport_index)
      assert.equal(floats(7, 3), outputs.distances:sub(33, 40))
    end)

    it("vertex inputs come through a descriptor's format, or in registers", function()
      for format, buffer in pairs {
        descriptor = { data = "--\1\2--\3\4----", stride = 4, format = "rg8_uscaled" },
        registers = { data = "--" .. floats(1, 2, 3, 4), stride = 8 },
      } do
        local inputs = { { location = 1, buffer = 3, offset = 2, format = format } }
        local result = assert(compile("place", chip, { vertex_inputs = inputs })
          :shade { vertices = 2, vertex_buffers = { [3] = buffer } })
        assert.equal(floats(1, 2, 0, 1, 3, 4, 0, 1), result.outputs.position)
      end
    end)

    it("a vertex shader gives only the varyings of the fragment shader that it is linked to", function()
      local varyings = compile("paint", chip, { pack_varyings = true }):reflect().varyings
      local outputs = assert(compile("place", chip, { varyings = varyings })
        :shade { vertices = 1, vertex_buffers = { [0] = floats(1, 2) } }).outputs
      assert.equal(floats(2, 1, 0, 0), outputs[5])
      assert.is_nil(outputs[2])
    end)

    it("discarded pixels are dropped, also when they are all of a wave", function()
      for _, name in ipairs { "cut", "stencil" } do
        for limit, covered in pairs { [0] = "\0\0\0", "\1\0\0", [3] = "\1\1\1" } do
          local job = one_pixel { limit }
          job.width = 3
          assert.equal(covered, assert(compile(name, chip):shade(job)).covered)
        end
      end
    end)

    it("a fragment shader exports in every format", function()
      for format, expected in pairs {
        ["32_abgr"] = { -1, 0.25, 2, 1 }, ["32_r"] = { -1, 0, 0, 0 }, ["32_gr"] = { -1, 0.25, 0, 0 },
        ["32_ar"] = { -1, 0, 0, 1 }, fp16_abgr = { -1, 0.25, 2, 1 }, unorm16_abgr =
          { 0, 16384 / 65535, 1, 1 },
        snorm16_abgr = { -1, 8192 / 32767, 1, 1 },
      } do
        local exports = { { location = 0, format = format }, { location = 2, format = "sint16_abgr" } }
        local result = assert(compile("paint", chip,
          { exports = exports }):shade(one_pixel { -1, 0.25, 2, 1 }))
        assert.equal(floats(table.unpack(expected)), result.outputs[0], format)
        assert.equal(packed("i4", -32768, 16384, 32767, 32767), result.outputs[2])
        assert.same({ floats(0.25), packed("I4", 5) },
          { result.outputs.frag_depth, result.outputs.sample_mask })
      end
    end)
  end)
end

describe("program:shade", function()
  local copy, paint = compile("copy", "gfx1030"), compile("paint", "gfx1030")

  it("gives a pixel on an edge to exactly one of two triangles", function()
    local function covered(...)
      local job = one_pixel { 0, 0, 0, 0 }
      job.width, job.height, job.corners = 3, 3, { ... }
      return assert(paint:shade(job)).covered
    end
    local first, last = { -1, -1, 0, 1 }, { 1, 1, 0, 1 }
    assert.equal("\1\1\1\0\1\1\0\0\1", covered(first, last, { 1, -1, 0, 1 }))
    assert.equal("\0\0\0\1\0\0\1\1\0", covered(first, last, { -1, 1, 0, 1 }))
    assert.equal(("\0"):rep(9), covered(first, last, first))
  end)

  it("names the binding that a shader overruns, or must not change", function()
    assert.matches("at byte 32 of set 1, binding 2, which has 32",
      select(2, copy:shade(copy_job(wk.buffer(32)))))
    assert.matches("set 1, binding 2, which is constant", select(2, copy:shade(copy_job(("\0"):rep(48)))))
  end)

  it("has nothing to launch in a kernel", function()
    local kernel = assert(wk.compile(assert(wk.read("examples/saxpy.ll")), { chip = "gfx900" }))
    assert.matches("SPIR%-V", select(2, kernel:shade {}))
  end)

  local out = wk.buffer(48)
  for message, case in pairs {
    ["set 1, binding 2, and the job has nothing there"] = { copy, copy_job() },
    ["needs 32 bytes, and has 1"] = { copy, copy_job(out, { width = 2, data = "x" }) },
    ["did you mean 'rgba8_unorm'"] = { copy, copy_job(out, { width = 1, format = "rgba8unorm", data = "" }) },
    ["is no array"] = { copy, copy_job(out, { width = 1, layers = 2, format = "r8_uint", data = "xx" }) },
    ["did you mean 'linear'"] =
      { copy, copy_job(out, { width = 1, format = "r8_uint", data = "x", sampler = { filter = "liner" } }) },
    ["has room for 1, and the job has 2"] = { copy, copy_job { out, out } },
    ["4 bytes of push constants, and the job 0"] = { copy, { sets = copy_job(out).sets } },
    ["unknown field 'width' in the job of a compute shader"] = { copy, { width = 4 } },
    ["reads the varying at location 5"] = { paint, { width = 1, height = 1 } },
    ["w of corner 1 must be positive"] = { paint, { width = 1, height = 1, corners = { { 0, 0, 0, 0 } } } },
    ["vertex buffer 0, and the job has nothing"] = { compile("place", "gfx900"), { vertices = 1 } },
  } do
    it("raises '" .. message .. "'", function()
      assert.error_matches(function() case[1]:shade(case[2]) end, message, 1, true)
    end)
  end
end)

describe("examples/render.lua", function()
  local function pixels(path) return (system.output { "pngtopam", path }):match("^P6\n%d+ %d+\n255\n(.*)") end

  it("draws the picture of the README", function()
    local folder <close> = system.temporary_folder()
    system.output { arg[-1], "examples/render.lua", "examples/ripples.frag", folder.path .. "/out.png" }
    local shown, drawn, apart = pixels("docs/ripples.png"), pixels(folder.path .. "/out.png"), 0
    assert.equal(#shown, #drawn)
    for i = 1, #shown do apart = apart + (math.abs(shown:byte(i) - drawn:byte(i)) > 2 and 1 or 0) end
    assert.is_true(apart < #shown / 1000) -- rounding may move a pixel across an outline
  end)

  it("runs a shader over a PNG", function()
    local folder <close> = system.temporary_folder()
    local given = system.write(folder.path .. "/in.png",
      system.output { "pamtopng", system.write(folder.path .. "/in.ppm", "P6\n2 2\n255\nabcdefghijkl") })
    local shader = system.write(folder.path .. "/turn.frag", [[
      #version 450
      layout(location = 0) in vec2 place;
      layout(location = 0) out vec4 colour;
      layout(binding = 3) uniform sampler2D picture;
      void main() { colour = texture(picture, place.yx).bgra; }]])
    system.output { arg[-1], "examples/render.lua", shader, folder.path .. "/out.png", "--image", given,
      "--size=2x2",
      "--chip=gfx900" }
    assert.equal("cbaihgfedlkj", pixels(folder.path .. "/out.png"))
  end)
end)
