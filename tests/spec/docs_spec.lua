local system = require "scripts.lib.system"
local wk = require "wavekiln"

local pages = system.lines("echo README.md; ls docs/*.md")
local root = system.lines("pwd")[1]
local build = system.lines { "realpath", arg[-1]:match("(.*)/") }[1]

local function samples(page, language)
  local found = {}
  for sample in system.read(page):gmatch("\n```" .. language .. "\n(.-)```") do found[#found + 1] = sample end
  return found
end

-- Samples run as from the project's root, but what they write goes to a temporary folder.
local function run_sample(interpreter, text)
  local folder <close> = system.temporary_folder()
  system.output { "cp", "-r", root .. "/examples", folder.path }
  system.output { "ln", "-s", build, folder.path .. "/build" }
  local sample = system.write(folder.path .. "/sample", text)
  local path = "PATH=" .. build .. ":" .. os.getenv("PATH")
  return system.output { "env", "-C", folder.path, path, interpreter, sample }
end

local function squeezed(text) return (text:gsub("%s+", " ")) end

describe("the Lua samples", function()
  for _, page in ipairs(pages) do
    local text = table.concat(samples(page, "lua"), "\n")
    if text ~= "" then
      it("of " .. page .. " run, and print what their arrows say", function()
        local output, at = squeezed(run_sample("wavekiln", text)), 1
        for shown in text:gmatch("%-%-> *([^\n]+)") do
          at = select(2, output:find(squeezed(shown), at, true))
          assert(at, ("'%s' is not in: %s"):format(shown, output))
        end
      end)
    end
  end
end)

describe("the shell samples", function()
  for page, folder in pairs {
    ["README.md"] = ".", ["docs/command-line.md"] = ".", ["docs/shaders.md"] = "examples",
  } do
    it("of " .. page .. " succeed", function()
      local text = ("cd %s\n%s"):format(folder, table.concat(samples(page, "sh")))
        :gsub("\nscripts/[^\n]*", "")
      assert.truthy(run_sample({ "bash", "-euo", "pipefail" }, text):find("s_endpgm"))
    end)
  end
end)

describe("the manual", function()
  local function prose(page) return (system.read(page):gsub("\n```.-\n```", ""):gsub("\n    [^\n]*", "")) end

  local function has_heading(page, anchor)
    for heading in ("\n" .. prose(page)):gmatch("\n#+ ([^\n]+)") do
      if heading:lower():gsub("[^%w_ -]", ""):gsub(" ", "-") == anchor then return true end
    end
    return false
  end

  it("has links that lead somewhere", function()
    local broken = {}
    for _, page in ipairs(pages) do
      for file, anchor in prose(page):gsub("`[^`\n]*`", ""):gmatch("%]%(([^)#:]*)#?([^):]*)%)") do
        local path = file == "" and page or (page:match(".*/") or "") .. file
        if not system.exists(path) or anchor ~= "" and not has_heading(path, anchor) then
          broken[#broken + 1] = ("%s: %s#%s"):format(page, file, anchor)
        end
      end
    end
    assert.same({}, broken)
  end)

  local function missing_from(page, names, form)
    local text, missing = system.read(page), {}
    for _, name in ipairs(names) do
      if not text:find(form:format(name), 1, true) then missing[#missing + 1] = name end
    end
    return missing
  end

  it("has every page in the README's table", function()
    assert.same({}, missing_from("README.md", { table.unpack(pages, 2) }, "](%s)"))
  end)

  it("names every command, and everything in the Lua module", function()
    local commands, fields = {}, {}
    for i, command in ipairs(require "wavekiln.commands.main".make_parser()._commands) do
      commands[i] = command._name
    end
    for name in pairs(wk) do fields[#fields + 1] = name end
    assert.same({}, missing_from("docs/command-line.md", commands, "wavekiln %s"))
    assert.same({}, missing_from("docs/lua.md", fields, "`wk.%s"))
  end)
end)
