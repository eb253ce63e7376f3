-- Usage: job.lua SAXPY.ll. Compiles and runs the kernel, then tunes it, which needs the other Lua modules.
local wk = require "wavekiln"

local module = assert(wk.read(arg[1]))
local program = assert(wk.compile(module, { chip = "gfx1100" }))
local x, y = wk.buffer(string.pack("ffff", 1, 2, 3, 4)), wk.buffer(string.pack("ffff", 10, 20, 30, 40))
assert(program:run("saxpy", { grid = { 4 }, args = { y, x, 2.0, 3 } }))
assert(y:bytes() == string.pack("ffff", 12, 24, 36, 40), "saxpy gave a wrong result")

assert(assert(wk.tune(module, { options = { chip = "gfx1100" }, trials = 2, jobs = 1 })).trials == 2)
