local json = require "dkjson"
local new_place = require "tests.support.commands"
local system = require "scripts.lib.system"
local wk = require "wavekiln"

--- A kernel that holds `count` loaded values at once.
local function holding(count, name, lds_bytes)
  local lines = { ("@shared = internal addrspace(3) global [%d x i8] poison"):format(lds_bytes or 4),
    ('define amdgpu_kernel void @"%s"(ptr addrspace(1) %%base) "amdgpu-flat-work-group-size"="64,64" {')
      :format(name or "k"),
    "%id = call i32 @llvm.amdgcn.workitem.id.x()", "%p = getelementptr i32, ptr addrspace(1) %base, i32 %id",
    lds_bytes and "store volatile i32 0, ptr addrspace(3) @shared" or "" }
  for i = 1, count do lines[#lines + 1] = ("%%v%d = load volatile i32, ptr addrspace(1) %%p"):format(i) end
  for i = 1, count do lines[#lines + 1] = ("store volatile i32 %%v%d, ptr addrspace(1) %%p"):format(i) end
  return table.concat(lines, "\n") .. "\nret void\n}\n"
end

local function compiled(text, options) return assert(wk.compile(assert(wk.parse(text)), options)) end

describe("occupancy", function()
  it("says exactly how many registers fewer would gain a wave", function()
    for chip, count in pairs { gfx900 = 68, gfx1100 = 101, gfx1030 = 75 } do
      local function with(options) return compiled(holding(count), options):occupancy("k") end
      local found, vgprs = with { chip = chip }, compiled(holding(count), { chip = chip }):stats("k").vgprs
      assert.same({ "vgprs", 0, 0 }, { found.limit, found.excess_sgprs, found.excess_lds_bytes })
      assert.is_true(with { chip = chip, max_vgprs = vgprs - found.excess_vgprs }.waves > found.waves)
      local short = compiled(holding(count - found.excess_vgprs + 1), { chip = chip })
      assert.equal(found.waves, short:occupancy("k").waves)
    end
  end)

  it("does the same for local memory", function()
    local function with(bytes) return compiled(holding(1, "k", bytes), { chip = "gfx900" }):occupancy("k") end
    local found = with(8000)
    assert.same({ "lds", 2, 10, 0 }, { found.limit, found.waves, found.waves_by_vgprs, found.excess_vgprs })
    assert.equal(3, with(8000 - found.excess_lds_bytes).waves)
    assert.equal(2, with(8001 - found.excess_lds_bytes).waves)
  end)

  it("names every limit, or none", function()
    assert.equal("vgprs+lds", compiled(holding(100, "k", 8000), { chip = "gfx900" }):occupancy("k").limit)
    assert.equal("none", compiled(holding(2), { chip = "gfx900" }):occupancy("k").limit)
  end)
end)

describe("wavekiln stats", function()
  local place
  before_each(function() place = new_place() end)
  after_each(function() place:remove() end)

  local function rows(output, ...)
    local texts = {}
    for i, record in ipairs((assert(json.decode(output)))) do
      local parts = {}
      for _, name in ipairs { ... } do parts[#parts + 1] = record[name] end
      texts[i] = table.concat(parts, " ")
    end
    return texts
  end

  it("goes through folders and chips in order, on any number of cores", function()
    place:write("in/deep/é a.ll", system.read("examples/saxpy.ll"))
    place:write("in/z.ll", system.read("examples/mandelbrot.ll"))
    for _, other in ipairs { "notes.txt", ".old/a.ll", "common.glsl" } do place:write("in/" .. other, "?") end
    system.output { "ln", "-s", "..", place:path("in/deep/up") }
    local function with(jobs)
      return (place:succeeds("stats", "./in/", "in/z.ll", "--chip=gfx900,cypress", "--chip=gfx900", "-j",
        jobs,
        "--format=json"))
    end
    local output = with(1)
    assert.same({ "in/deep/é a.ll gfx900 saxpy", "in/deep/é a.ll cypress saxpy",
      "in/z.ll gfx900 mandelbrot",
      "in/z.ll cypress mandelbrot" }, rows(output, "file", "chip", "kernel"))
    assert.equal(output, with(3))
  end)

  it("goes on past files that are bad, missing, fatal or endless", function()
    place:write("bad.ll", "nonsense")
    for _, name in ipairs { "good", "fatal", "endless" } do place:write(name .. ".ll", holding(1, name)) end
    place:write("options.lua", [[return { after_pass = function(event)
      if event.name == "fatal" then os.exit(3) end
      while event.name == "endless" do os.execute("sleep 60") end
    end }]])
    local status, output, errors = place:run("stats", ".", "absent.ll", "--chip=gfx900",
      "--options=options.lua", "--timeout=4", "--format=json", "-j2")
    assert.same({ 1, { "good" } }, { status, rows(output, "kernel") })
    assert.truthy(errors:find("bad.ll:1: .*endless.ll: the compile hung.*fatal.ll: the compile crashed.*"
      .. "absent.ll: No such file.*4 compiles failed"), errors)
  end)

  it("keeps names as text", function()
    place:write("=1+1.ll", holding(1, [[@SUM(1,\22\1B\FF)]]))
    local function shown(as) return (place:succeeds("stats", ".", "--chip=gfx900", "--format", as)) end
    assert.truthy(shown("csv"):find("\n'=1+1.ll,\"'@SUM(1,\"\"\27ÿ)\",", 1, true))
    assert.truthy(shown("rga"):find(",'=1+1.ll,\"'@SUM(1,\"\"\27ÿ)\"\n", 1, true))
    assert.truthy(shown("table"):find([[@SUM(1,"\x1bÿ)]], 1, true))
    assert.same({ '=1+1.ll @SUM(1,"\27ÿ)' }, rows(shown("json"), "file", "kernel"))
  end)

  it("has the columns of Radeon GPU Analyzer", function()
    local text = holding(9, "k", 512):gsub('"64,64"', '"64,64" !reqd_work_group_size !0')
    place:write("a.ll", text .. "!0 = !{i32 16, i32 2, i32 2}")
    local stats = compiled(place:read("a.ll"), { chip = "gfx1100" }):stats("k")
    assert.equal("DEVICE,SCRATCH_MEM,THREADS_PER_WORKGROUP,WAVEFRONT_SIZE,AVAILABLE_LDS_BYTES,USED_LDS_BYTES,"
      .. "AVAILABLE_SGPRs,USED_SGPRs,SGPR_SPILLS,AVAILABLE_VGPRs,USED_VGPRs,VGPR_SPILLS,"
      .. "CL_WORKGROUP_X_DIMENSION,CL_WORKGROUP_Y_DIMENSION,CL_WORKGROUP_Z_DIMENSION,ISA_SIZE,FILE,KERNEL\n"
      .. ("gfx1100,0,64,32,65536,512,106,%d,0,256,%d,0,16,2,2,%d,a.ll,k\n"):format(stats.sgprs, stats.vgprs,
        stats.code_bytes), (place:succeeds("stats", "a.ll", "--chip=gfx1100", "--format=rga")))
  end)

  it("tells wrong usage from a failed job", function()
    place:fails(1, "there are no shaders", "stats", ".", "--chip=gfx900")
    place:write("a.ll", holding(1))
    place:fails(2, "did you mean 'gfx900'", "stats", ".", "--chip=gfx1100,gfx9000")
    place:fails(2, "did you mean 'wave'", "stats", ".", "--chip=gfx900", "--set=waves=64")
    place:fails(2, "--jobs needs", "stats", ".", "--jobs=0")
    place:fails(2, "needs --baseline", "stats", ".", "--threshold=vgprs=1")
    place:fails(2, "did you mean 'vgprs'", "stats", ".", "--baseline=b", "--threshold=vgpr=1")
    place:fails(2, "NAME=N", "stats", ".", "--baseline=b", "--threshold=vgprs=-1")
  end)

  describe("with a baseline", function()
    before_each(function()
      for _, name in ipairs { "a", "b", "c" } do place:write("in/" .. name .. ".ll", holding(20)) end
      place:succeeds("stats", "in", "--chip=gfx900", "--save=base.json")
    end)

    local function gate(...)
      local words = { "stats", "in", "--baseline=base.json", "--format=json" }
      for i, threshold in ipairs { ... } do words[4 + i] = "--threshold=" .. threshold end
      local status, output = place:run(table.unpack(words))
      return status, output
    end

    it("finds nothing if nothing has changed", function()
      assert.equal("3 compared with the baseline: 3 same\n",
        (place:succeeds("stats", "./in/", "--baseline=base.json", "--threshold=instructions=0")))
    end)

    it("lists what was helped and hurt, and fails only past a threshold", function()
      place:write("in/a.ll", holding(19))
      place:write("in/b.ll", holding(25))
      local status, output = gate("vgprs=4")
      local listed = table.concat(rows(output, "change", "file", "metric", "gate"), ",")
      assert.equal(1, status)
      assert.truthy(listed:find("^helped in/a.ll instructions,.*hurt in/b.ll vgprs fails,hurt in/b.ll waves,"
        .. "total instructions,"), listed)
      for thresholds, expected in pairs { [{}] = 0, [{ "vgprs=5" }] = 0, [{ "vgprs=20%" }] = 1,
        [{ "vgprs=25%" }] = 0, [{ "vgprs=20%", "vgprs=5" }] = 0, [{ "waves=0" }] = 1,
        [{ "total.vgprs=3" }] = 1, [{ "total.vgprs=4" }] = 0, [{ "vector_memory=9" }] = 1 } do
        assert.equal(expected, (gate(table.unpack(thresholds))), table.concat(thresholds, " "))
      end
    end)

    it("notices new and vanished shaders", function()
      os.rename(place:path("in/c.ll"), place:path("in/d.ll"))
      local status, output = gate()
      assert.same({ 0, { "new in/d.ll", "vanished in/c.ll" } }, { status, rows(output, "change", "file") })
      assert.same({ 1, 1, 0 }, { (gate("new=0")), (gate("vanished=0")), (gate("new=1", "vanished=50%")) })
    end)

    it("fails for a shader that no longer compiles, unless that is known", function()
      place:write("in/c.ll", "nonsense")
      local status, output = gate("vanished=0")
      assert.same({ 1, { "failing in/c.ll fails" } }, { status, rows(output, "change", "file", "gate") })
      assert.equal(0, (gate("failing=1", "vanished=0")))
      place:fails(1, "1 compile failed", "stats", "in", "--chip=gfx900", "--save=base.json")
      assert.equal(0, (gate()))
      place:write("in/c.ll", holding(1))
      assert.same({ "fixed in/c.ll" }, rows(select(2, gate("new=0")), "change", "file"))
    end)

    it("keeps to the chip that each module names, if none was given", function()
      for name, chip in pairs { a = "gfx900", b = "gfx1100", c = "gfx1100" } do
        place:write("in/" .. name .. ".ll", (holding(1):gsub('"64,64"', '%0 "target-cpu"="' .. chip .. '"')))
      end
      place:succeeds("stats", "in", "--save=base.json")
      os.remove(place:path("in/c.ll"))
      assert.same({ "vanished in/c.ll gfx1100" }, rows(select(2, gate()), "change", "file", "chip"))
    end)

    it("does not pass when nothing was compared", function()
      place:fails(1, "none of its shaders", "stats", place:path("in"), "--baseline=base.json")
      place:fails(1, "none of its shaders", "stats", "in", "--chip=gfx1100", "--baseline=base.json")
    end)

    it("refuses another version, a damaged file and any other", function()
      local saved = place:read("base.json")
      for message, text in pairs { ["format version 2"] = saved:gsub('"version": 1', '"version": 2'),
        ["is damaged"] = saved:gsub('"vgprs": %d+', '"vgprs": "many"'),
        ["not a baseline"] = saved:sub(1, 200), ["is not a baseline"] = "[]" } do
        place:write("other.json", text)
        place:fails(1, message, "stats", "in", "--baseline=other.json")
      end
    end)
  end)
end)
