-- Brings the tables of docs/support.md up to date with targets/. Run it from the project's root.
package.path = "./?.lua;scripts/?.lua;" .. package.path

local PAGE = "docs/support.md"

local old <close> = assert(io.open(PAGE))
local text = require("scripts.lib.support").refreshed(old:read("a"))
local new <close> = assert(io.open(PAGE, "w"))
assert(new:write(text))
