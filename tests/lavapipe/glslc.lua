-- Compiles many shaders with few runs of glslc, which takes longer to start than to compile one.
local cache = require "tests.lavapipe.cache"
local system = require "scripts.lib.system"

--- Gives each of the sources, `{ text, stage, optimise?, hlsl?, vulkan? }`, its SPIR-V as `code`.
return function(sources)
  local folder <close> = system.temporary_folder()
  local path_of, batches, paths = cache.open(system.output { "glslc", "--version" }), {}, {}
  for i, source in ipairs(sources) do
    local flags = system.quote { "--target-env=vulkan" .. (source.vulkan or "1.2"),
      source.optimise and "-O" or "-O0", "-x", source.hlsl and "hlsl" or "glsl" }
    local ending = source.stage == "vertex" and "vert" or source.stage:sub(1, 4)
    paths[i] = path_of(flags .. ending .. source.text)
    if not system.exists(paths[i]) then
      batches[flags] = batches[flags] or {}
      batches[flags][system.write(("%s/%d.%s"):format(folder.path, i, ending), source.text)] = paths[i]
    end
  end
  for flags, batch in pairs(batches) do
    local files = {}
    for file in pairs(batch) do files[#files + 1] = file end
    system.output(("cd %s && glslc -c -w %s %s"):format(system.quote { folder.path }, flags,
      system.quote(files)))
    for file, path in pairs(batch) do cache.store(path, system.read(file .. ".spv"), folder.path) end
  end
  for i, source in ipairs(sources) do source.code = system.read(paths[i]) end
  return sources
end
