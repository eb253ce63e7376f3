-- Compiles many shaders with few runs of glslc, which takes longer to start than to compile one.
local system = require "scripts.lib.system"

--- Gives each of the sources, `{ text, stage, optimise?, hlsl?, vulkan? }`, its SPIR-V as `code`.
return function(sources, include_folder)
  local folder <close> = system.temporary_folder()
  local endings, batches, commands = { vertex = "vert", fragment = "frag", compute = "comp" }, {}, {}
  for i, source in ipairs(sources) do
    local flags = system.quote { "--target-env=vulkan" .. (source.vulkan or "1.2"),
      source.optimise and "-O" or "-O0", "-x", source.hlsl and "hlsl" or "glsl" }
    source.file = ("%d.%s"):format(i, endings[source.stage])
    system.write(folder.path .. "/" .. source.file, source.text)
    batches[flags] = (batches[flags] or "") .. " " .. source.file
  end
  for flags, files in pairs(batches) do
    commands[#commands + 1] =
      ("glslc -c -w -I\"$here\"/%s %s%s"):format(system.quote { include_folder or "." },
      flags, files)
  end
  system.output(("here=$PWD; cd %s && %s"):format(system.quote { folder.path },
    table.concat(commands, " && ")))
  for _, source in ipairs(sources) do
    source.code = system.read(("%s/%s.spv"):format(folder.path, source.file))
  end
  return sources
end
