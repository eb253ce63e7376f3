-- A project's compile policy: from a file's name to its compile options, or nil if it is not a shader.
local wk = require "wavekiln"

local is_shader = { vert = true, frag = true, comp = true, spv = true, ll = true, bc = true }

local packed = wk.conventions.c:derive { name = "packed", split = wk.split.packed }

return function(name)
  -- Editors keep drafts and backups under names such as .blur.ll.swp, .#blur.ll and blur.ll~.
  if name:find("^%.") or not is_shader[name:match("%.(%w+)$")] then return nil end
  return {
    chip = "gfx1100",
    convention = packed,
    pipeline = name:find("^draft_") and "minimal" or "default",
    time_limit_ms = 60000,
  }
end
