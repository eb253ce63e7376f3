local new_place = require "tests.support.commands"
local system = require "scripts.lib.system"

describe("the shader manual", function()
  local place, samples
  lazy_setup(function()
    place, samples = new_place(), {}
    system.output { "cp", "-r", "examples/shaders", "examples/permutations.lua", place:path("") }
    for sample in system.read("docs/shaders.md"):gmatch("```sh\n(.-)\n```") do
      samples[#samples + 1] = sample
    end
  end)
  lazy_teardown(function() place:remove() end)

  local function shell(script)
    local bin = system.lines { "realpath", arg[-1] }[1]:match("(.*)/")
    return system.run(("set -e; cd %s; PATH=%s:$PATH\n%s"):format(system.quote { place:path("") },
      system.quote { bin }, script))
  end

  it("leads from a source file to a gate that passes, and then fails", function()
    local script = table.concat(samples, "\n")
    local status, output, errors = shell(script)
    assert.equal(0, status, errors)
    assert.truthy(output:find("image_sample.*\nshaders/surface.vert +gfx1100 +main .* "
      .. "compared with the baseline: %d+ same\n"), output)
    assert.truthy(place:read("surface.html"):find("float falloff = ", 1, true))
    local gate = script:match("wavekiln stats shaders %-%-baseline.-vanished=0")
    status, output = shell(gate .. " -D ALPHA_TEST")
    assert.equal(1, status)
    assert.truthy(output:find("\nhurt +shaders/surface.frag +gfx900 +main +instructions [^\n]* fails\n"),
      output)
  end)

  it("has an example that merges just the permutations that cannot differ", function()
    local output = place:succeeds("permutations.lua", "shaders/surface.frag", "gfx900", "LIGHTS=2,4")
    assert.truthy(output:find("16 permutations need 10 programs", 1, true), output)
    for labels in output:gmatch("VGPRs\n(.-)\n%f[%w]") do
      assert.equal(labels:find("LIT=false") and 4 or 1, select(2, labels:gsub("LIT=", "")))
    end
  end)
end)
