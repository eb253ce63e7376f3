local system = require "scripts.lib.system"

describe("the Lua samples", function()
  for page, printed in pairs {
    ["README.md"] = "2.0\t4.0\t6.0\t8.0",
    ["docs/tuning.md"] = "18 trials",
    ["docs/conventions.md"] = "64\ts[16:17] mask\t0\n1234\n",
    ["docs/pipelines.md"] = "uniformity",
  } do
    it("of " .. page .. " run", function()
      local folder <close> = system.temporary_folder()
      local outputs = {}
      for sample in system.read(page):gmatch("```lua\n(.-)```") do
        outputs[#outputs + 1] = system.output { arg[-1], system.write(folder.path .. "/sample.lua", sample) }
      end
      assert.truthy(table.concat(outputs):find(printed, 1, true))
    end)
  end
end)
