local new_place = require "tests.support.commands"
local system = require "scripts.lib.system"
local wk = require "wavekiln"

local ANNOTATED = { chip = "gfx1100", ["write-stream.annotate"] = true }

-- Line 5 needs far more registers than the others.
local SOURCE = [[
kernel void k(global float16 *data, int count) {
  int i = get_local_id(0);
  float sum = 0; // </td><script>
  for (int n = 0; n < count; n++) {
    if (i < n) { float16 a = data[i + n] * data[i * n]; data[i] = a.sfedcba9876543210 * a; }
    sum += floor(data[n].s0);
  }
  data[i].s1 = sum;
}]]

describe("annotated code", function()
  local place, module
  lazy_setup(function()
    place = new_place()
    module = assert(wk.read(place:write("<b>&.cl", SOURCE)))
  end)
  lazy_teardown(function() place:remove() end)

  local function texts(instructions)
    local list = {}
    for i, inst in ipairs(instructions) do list[i] = inst.text end
    return list
  end

  it("is the same code, and keeps its notes when it is saved", function()
    local plain = assert(assert(wk.compile(module, { chip = "gfx1100" })):instructions("k"))
    local program = assert(wk.compile(module, ANNOTATED))
    assert.same(texts(plain), texts(program:instructions("k")))
    assert.is_nil(plain[1].live_vgprs)
    assert.same(program:instructions("k"), assert(wk.load(program:bytes())):instructions("k"))
  end)

  it("has each instruction's line, and the peak where the registers are needed", function()
    local program = assert(wk.compile(module, ANNOTATED))
    local code, loops = program:instructions("k"), 0
    local peak, rounding = code[1], nil
    for _, inst in ipairs(code) do
      if inst.live_vgprs > peak.live_vgprs then peak = inst end
      if inst.text:find("^v_floor") then rounding = inst end
      loops = loops + (inst.target and inst.target <= inst.offset and 1 or 0)
    end
    assert.same({ 5, 6, 1 }, { peak.line, rounding.line, loops })
    assert.is_true(peak.live_vgprs >= 16 and peak.live_vgprs <= program:stats("k").vgprs)
    assert.is_true(rounding.live_vgprs < 10)
    local last = code[#code]
    assert.same({ "s_endpgm", false, 0 }, { last.text, last.falls_through, last.live_vgprs })
  end)

  it("makes a page whose links all lead somewhere, with names as text", function()
    place:succeeds("report", "<b>&.cl", "--chip=gfx1100")
    local page = place:read("<b>&.cl.html")
    for _, part in ipairs { "<h1>&lt;b&gt;&amp;.cl on gfx1100", "// &lt;/td&gt;&lt;script&gt;", ">peak ",
      'class="edge loop"', 'class="box hot"' } do
      assert.truthy(page:find(part, 1, true), part)
    end
    local beside = page:match("^(.-v_floor.-</tr>)"):match('.*>%d+</td><td class="text">([^<]*)')
    assert.equal("sum += floor(data[n].s0);", beside)
    assert.is_nil(page:find("<script") or page:find("<b>") or page:find("http") or page:find("src="))
    for link in page:gmatch('href="(.-)"') do
      assert.truthy(page:find(('id="%s"'):format(link:sub(2)), 1, true))
    end
  end)

  it("makes one without what the input or the chip cannot tell", function()
    place:write("plain.ll", system.read("examples/mandelbrot.ll"))
    local function page(...) return (place:succeeds("report", "plain.ll", "-o", "-", ...)) end
    assert.truthy(page("--chip=gfx900"):find("Register pressure.*no source lines"))
    assert.truthy(page("--chip=gfx900", "--set=engine=llvm"):find("Control flow.*s_endpgm"))
    assert.truthy(page("--chip=cypress"):find("<pre>.*ALU"))
    place:fails(1, "did you mean 'mandelbrot'", "report", "plain.ll", "--chip=gfx900", "--kernel=mandel")
  end)

  it("takes the text of SPIR-V's sources from the module", function()
    for _, version in ipairs { "vulkan1.0", "vulkan1.3" } do
      place:write("gone.frag", "#version 450\nlayout(location = 0) out float f;\n"
        .. ("// filler\n"):rep(30000) .. "void main() {\n  f = floor(gl_FragCoord.x); }")
      system.output { "glslc", "-g", "--target-env=" .. version, place:path("gone.frag"),
        "-o", place:path("a.spv") }
      os.remove(place:path("gone.frag"))
      local page = place:succeeds("report", "a.spv", "--chip=gfx900", "-o", "-")
      assert.truthy(page:find('>30004</td><td class="text">f = floor(gl_FragCoord.x); }', 1, true))
    end
  end)

  it("shows no file that is not source code", function()
    place:write("private.txt", "one\nnot for the report\n")
    place:write("a.cl", '#line 2 "private.txt"\nkernel void k(global int *p) { *p = 1; }')
    local page = place:succeeds("report", "a.cl", "--chip=gfx900", "-o", "-")
    assert.truthy(page:find("private.txt", 1, true))
    assert.is_nil(page:find("not for the report", 1, true))
  end)
end)
