-- The GDS, ordered counters and global wave sync, in LLVM's code and in ours.
local assembly = require "tests.support.assembly"
local lanes = require "tests.support.lanes"
local wk = require "wavekiln"

local KERNEL = [[
define amdgpu_kernel void @k(ptr addrspace(1) %%out) "amdgpu-gds-size"="64" {
entry:
  %%item = call i32 @llvm.amdgcn.workitem.id.x()
  %%group = call i32 @llvm.amdgcn.workgroup.id.x()
  %%size = call i32 @llvm.amdgcn.wavefrontsize()
  %%quotient = udiv i32 %%item, %%size
  %%wave = call i32 @llvm.amdgcn.readfirstlane(i32 %%quotient)
  %%is_first = icmp eq i32 %%wave, 0
  %%lane = urem i32 %%item, %%size
  %s
  %%first = mul i32 %%group, 2
  %%number = add i32 %%first, %%wave
  %%slot = getelementptr i32, ptr addrspace(1) %%out, i32 %%number
  store i32 %%r, ptr addrspace(1) %%slot
  ret void
}]]

local function four_dwords(buffer) return { table.unpack({ ("I4I4I4I4"):unpack(buffer:bytes()) }, 1, 4) } end

-- Two groups of two waves each leave one value.
local function run(chip, engine, code)
  local wave, out = lanes.target(chip).wave, wk.buffer(32)
  local program = assert(wk.compile(assert(wk.parse(KERNEL:format(code), "test.ll")),
    { chip = chip, engine = engine, verify = true }))
  local ok, problem = program:run("k", { grid = { 4 * wave }, group = { 2 * wave }, args = { out } })
  return ok and four_dwords(out) or tostring(problem)
end

local function gives(what, chips, code, wanted)
  it(what, function()
    for chip in chips:gmatch "%S+" do
      for _, engine in ipairs { "llvm", "native" } do
        local found = run(chip, engine, code)
        if type(wanted) == "string" then
          assert.matches(wanted, found)
        else
          assert.are.same(wanted, found, chip .. " " .. engine)
        end
      end
    end
  end)
end

-- Long enough for the other wave to have its turn first.
local FIRST_WAVE_DAWDLES = [[
  %rounds = select i1 %is_first, i32 9000, i32 1
  br label %loop
loop:
  %n = phi i32 [0, %entry], [%next, %loop]
  call void @llvm.amdgcn.s.sleep(i32 1)
  %next = add i32 %n, 1
  %more = icmp ult i32 %next, %rounds
  br i1 %more, label %loop, label %done
done:
]]

describe("the GDS", function()
  local function adding_at(address)
    return ([[%%old = atomicrmw add ptr addrspace(2) inttoptr (i32 %d to ptr addrspace(2)), i32 1 monotonic
      %%r = call i32 @llvm.amdgcn.readfirstlane(i32 %%old)]]):format(address)
  end
  gives("starts at zero and lasts through the launch", "gfx700 gfx900", adding_at(8), { 0, 64, 128, 192 })
  it("serves only the first lane on gfx11", function()
    local data = wk.buffer(512)
    local body = "s_mov_b32 m0, 64; v_mov_b32 v6, 1; ds_add_u32 v3, v6 gds; ds_load_b32 v2, v3 gds; \z
      s_waitcnt lgkmcnt(0)"
    assert(assembly.kernels({ body }, "gfx1100"):run("k1", { grid = { 32 }, args = { data } }))
    assert.are.same({ 1, 0 }, { lanes.dword(data:bytes(), 0), lanes.dword(data:bytes(), 4) })
  end)
  gives("ends where m0 says", "gfx900", adding_at(64), "past the 64 bytes of the GDS")
  gives("counts lanes", "gfx1030", "%r = call i32 @llvm.amdgcn.ds.append(ptr addrspace(2) null, i1 0)",
    { 0, 32, 64, 96 })
  gives("has registers for stream output", "gfx1100",
    [[%sum = call i32 @llvm.amdgcn.ds.add.gs.reg.rtn(i32 7, i32 16)
    %r = call i32 @llvm.amdgcn.ds.sub.gs.reg.rtn(i32 2, i32 16)]], { 7, 12, 17, 22 })

  local function ordered(name, index)
    return FIRST_WAVE_DAWDLES .. ([[%%step = add i32 %%wave, 5
      %%r = call i32 @llvm.amdgcn.ds.ordered.%s(ptr addrspace(2) null, i32 %%step, i32 0, i32 0, i1 0,
        i32 %d, i1 1,
        i1 1)]]):format(name, index)
  end
  gives("counts in the order of the waves", "gfx900", ordered("add", 1), { 0, 5, 11, 16 })
  gives("exchanges in the order of the waves", "gfx1030 gfx1100", ordered("swap", 1 << 24 | 4),
    { 0, 5, 6, 5 })
end)

describe("global wave sync", function()
  -- The first wave counts the groups late, and the second must see that.
  local function handing_over(setup, first, second)
    return ([[%s
      %%counter = getelementptr i32, ptr addrspace(1) %%out, i32 4
      br i1 %%is_first, label %%give, label %%take
    give:
      %%count = add i32 %%group, 1
      store volatile i32 %%count, ptr addrspace(1) %%counter
      call void @llvm.amdgcn.ds.gws.%s
      br label %%join
    take:
      call void @llvm.amdgcn.ds.gws.%s
      br label %%join
    join:
      %%r = load volatile i32, ptr addrspace(1) %%counter]]):format(setup .. FIRST_WAVE_DAWDLES, first,
        second)
  end
  local CHIPS, BOTH_SEE_IT = "gfx803 gfx900 gfx1030", { 1, 1, 2, 2 }
  gives("waits at a semaphore", CHIPS, handing_over("", "sema.v(i32 3)", "sema.p(i32 3)"), BOTH_SEE_IT)
  gives("releases several", "gfx900", handing_over("", "sema.br(i32 1, i32 3)", "sema.p(i32 3)"), BOTH_SEE_IT)
  gives("releases all that wait", "gfx900", handing_over("", "sema.release.all(i32 3)", "sema.p(i32 3)"),
    BOTH_SEE_IT)
  gives("waits at a barrier", CHIPS, handing_over([[call void @llvm.amdgcn.ds.gws.init(i32 1, i32 2)
    call void @llvm.amdgcn.s.barrier()]], "barrier(i32 1, i32 2)", "barrier(i32 1, i32 2)"), BOTH_SEE_IT)
  gives("reports a wave that nothing releases", "gfx900", handing_over("", "sema.v(i32 4)", "sema.p(i32 3)"),
    "ds_gws_sema_p.*no other wave of its group lets it go on")
end)

describe("the simulator", function()
  local function computes(chip, body, given)
    local data = wk.buffer(("I4I4I4I4"):pack(table.unpack(given)))
    assert(assembly.kernels({ body }, chip):run("k1", { grid = { 1 }, args = { data } }))
    return four_dwords(data)
  end

  it("adds in order only where the ids match", function()
    local body = "v_mov_b32 v6, v4; v_mov_b32 v7, v5; s_wait_storecnt 0;" ..
      ("global_atomic_ordered_add_b64 v[2:3], \z
      v1, v[6:7], s[2:3] th:TH_ATOMIC_RETURN; s_wait_loadcnt 0;"):rep(3)
    assert.are.same({ 4, 107, 3, 7 }, computes("gfx1200", body, { 3, 100, 3, 7 }))
  end)

  it("exchanges only the marked dwords", function()
    local body = "ds_write_b64 v1, v[2:3]; ds_condxchg32_rtn_b64 v[6:7], v1, v[4:5]; \z
      ds_read_b64 v[2:3], v1; s_waitcnt lgkmcnt(0)"
    assert.are.same({ 1, 5, 4, 0x80000005 }, computes("gfx900", body, { 1, 2, 4, 0x80000005 }))
  end)

  it("sums masked differences at four places", function()
    assert.are.same({ 10 + 2, 20 + 2, 30 + 4, 40 + 6 }, computes("gfx900", "v_mov_b32 v12, 0x04030201; \z
      v_mov_b32 v13, 0x070605; v_mov_b32 v14, 0x03000002; v_mqsad_u32_u8 v[8:11], v[12:13], v14, v[2:5]; \z
      v_mov_b32 v2, v8; v_mov_b32 v3, v9; v_mov_b32 v4, v10; v_mov_b32 v5, v11", { 10, 20, 30, 40 }))
  end)

  it("swaps rows between two registers", function()
    local data = wk.buffer(1024)
    local body = "v_mov_b32 v2, v0; v_add_u32 v3, 100, v0; v_mov_b32 v4, v2; v_mov_b32 v5, v3; s_nop 1; \z
      v_permlane16_swap_b32 v2, v3; v_permlane32_swap_b32 v4, v5"
    assert(assembly.kernels({ body }, "gfx950"):run("k1", { grid = { 64 }, args = { data } }))
    local function lane(number)
      return { table.unpack({ ("I4I4I4I4"):unpack(data:bytes(), 16 * number + 1) }, 1, 4) } end
    assert.are.same({ { 1, 17, 1, 33 }, { 133, 149, 117, 149 } }, { lane(1), lane(49) })
  end)

  it("lets a kernel store to a variable whose address it has just loaded", function()
    local module = assert(wk.parse([[@count = addrspace(1) global i32 5
      define amdgpu_kernel void @k(ptr addrspace(1) %out) {
        store volatile i32 6, ptr addrspace(1) @count
        %now = load volatile i32, ptr addrspace(1) @count
        store i32 %now, ptr addrspace(1) %out
        ret void
      }]], "test.ll"))
    for _, output in ipairs { "loadable", "relocatable" } do
      local out = wk.buffer(16)
      local program = assert(wk.compile(module, { chip = "gfx900", engine = "llvm", output = output }))
      assert(program:run("k", { grid = { 1 }, args = { out } }))
      assert.are.equal(6, four_dwords(out)[1])
    end
  end)

  it("tells the barrier's state", function()
    assert.are.equal(0x11, computes("gfx1200", "s_get_barrier_state s8, -1; s_wait_kmcnt 0; v_mov_b32 v2, s8",
      { 0, 0, 0, 0 })[1])
  end)

  it("stops a wave that halts", function()
    local _, problem = assembly.kernels({ "s_sethalt 1" }, "gfx900"):run("k1",
      { grid = { 1 }, args = { wk.buffer(16) } })
    assert.matches("the wave halts", tostring(problem))
  end)
end)
