-- What a host may do around the library: finalizers, limits of its own, and its children.
local system = require "scripts.lib.system"
local wk = require "wavekiln"

describe("a host", function()
  it("may call the library from a finalizer while a list is being made", function()
    local function repeated(line, count)
      return assert(wk.assemble((".type f,@function\nf:\n.rept %d\n%s\n.endr\n"):format(count, line), "a.s",
        "gfx900"))
    end
    local listed, other = repeated("v_mov_b32 v1, v2", 3000), repeated("s_mov_b32 s1, s2", 3000)
    local calls, is_over = 0, false
    local function leave_garbage()
      setmetatable({}, {
        __gc = function()
          if is_over then return end
          calls = calls + #{ other:asm(), other:asm() }
          leave_garbage()
        end,
      })
    end
    finally(function() is_over = true end)
    leave_garbage()
    while calls < 20 do
      for _, inst in ipairs(assert(listed:instructions("f"))) do
        assert(inst.text == "v_mov_b32_e32 v1, v2", inst.text)
      end
    end
  end)

  local function succeeds(prefix, script)
    local folder <close> = system.temporary_folder()
    local path = system.write(folder.path .. "/script.lua", 'local wk = require "wavekiln"\n' .. script)
    system.output { prefix, arg[-1], path }
  end

  it("may forbid files of any size", function()
    succeeds({ "prlimit", "--fsize=0" },
      [[assert(wk.compile(wk.read "examples/saxpy.ll", { chip = "gfx900" }))]])
  end)

  it("may leave its children to the system", function()
    succeeds({ "env", "--ignore-signal=CHLD" }, [[
      assert(wk.compile(assert(wk.read "examples/scale.comp"), { chip = "gfx900" }))
      assert(not wk.read("examples/scale.comp", { flags = { "--no-such-flag" } }))]])
  end)
end)
