-- Keeps docs/support.md true.
package.path = "scripts/?.lua;" .. package.path

local support = require "scripts.lib.support"
local system = require "scripts.lib.system"
local wk = require "wavekiln"

local page = system.read("docs/support.md")

describe("docs/support.md", function()
  it("has the tables that scripts/support.lua writes", function()
    local refreshed, count = support.refreshed(page)
    assert.equal(3, count)
    assert(refreshed == page, "run lua5.4 scripts/support.lua")
  end)

  local calls = {
    ["llvm.amdgcn.loop"] = "i1 $(i64 0)",
    ["llvm.amdgcn.s.barrier.join"] = "void $(ptr addrspace(3) null)",
    ["llvm.amdgcn.image.bvh8.intersect.ray"] = [[{ <10 x i32>, <3 x float>, <3 x float> } $(i64 0, float 0.0,
      i8 0, <3 x float> zeroinitializer, <3 x float> zeroinitializer, i32 0, <4 x i32> zeroinitializer)]],
    ["llvm.amdgcn.tanh"] = "float $(float 1.0)",
  }
  for name in page:match("## Not supported(.-)\n## "):gmatch("\n| `([%w._]+)` |") do
    it("is right that " .. name .. " is refused by name", function()
      local text = ("define void @f() { call %s ret void }"):format((calls[name]:gsub("%$", "@" .. name)))
      local program, message = wk.compile(assert(wk.parse(text, "test.ll")), { chip = "gfx1200" })
      assert.is_nil(program)
      assert.truthy(message:find(name .. " is not supported", 1, true))
    end)
  end
end)
