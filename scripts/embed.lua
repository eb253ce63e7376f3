-- Usage: lua5.4 embed.lua OUT.c ARRAY PREFIX FILE.lua...
-- Writes the C array of wk_lua_source in which each FILE is the module PREFIX.FILE.
local out_path, array, prefix = arg[1], arg[2], arg[3]

local function initialiser(path)
  local file <close> = assert(io.open(path, "rb"))
  return (file:read("a"):gsub(".", function(c) return c:byte() .. (c == "\n" and ",\n" or ",") end))
end

local texts, rows = {}, {}
for i = 4, #arg do
  texts[#texts + 1] = ("static const unsigned char text%d[] = {%s};\n"):format(i, initialiser(arg[i]))
  local name = prefix .. "." .. arg[i]:match("([^/]*)%.lua$")
  rows[#rows + 1] = ('{"%s", text%d, sizeof text%d},\n'):format(name, i, i)
end

local out <close> = assert(io.open(out_path, "w"))
assert(out:write('#include "binding.h"\n', table.concat(texts),
  "const wk_lua_source ", array, "[] = {\n", table.concat(rows), "{NULL, NULL, 0}};\n"))
