# Turns the Lua data in targets/ into C. A module scripts/tablegen/NAME_tables.lua says which files it
# writes, so adding one needs no change here.
find_program(WK_LUA_PROGRAM NAMES lua5.4 lua54 lua REQUIRED)
find_path(WK_SPIRV_HEADERS spirv/unified1/spirv.core.grammar.json REQUIRED)

set(tablegen ${PROJECT_SOURCE_DIR}/scripts/tablegen.lua)
set(generated_dir ${PROJECT_BINARY_DIR}/generated)
file(GLOB table_modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/scripts/tablegen/*_tables.lua)
file(GLOB_RECURSE table_inputs CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/scripts/tablegen/*.lua ${PROJECT_SOURCE_DIR}/targets/*.lua)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table_modules})

set(WK_GENERATED_SOURCES)
foreach(module IN LISTS table_modules)
  get_filename_component(name ${module} NAME_WE)
  execute_process(COMMAND ${WK_LUA_PROGRAM} ${tablegen} --list ${name}
    OUTPUT_VARIABLE outputs OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\n" ";" outputs "${outputs}")
  list(TRANSFORM outputs PREPEND ${generated_dir}/)
  foreach(output IN LISTS outputs)
    get_filename_component(directory ${output} DIRECTORY)
    file(MAKE_DIRECTORY ${directory})
  endforeach()
  # A file whose text is the same is left alone, so the stamp is what records that the module ran.
  set(stamp ${generated_dir}/${name}.stamp)
  add_custom_command(OUTPUT ${stamp} BYPRODUCTS ${outputs}
    COMMAND ${CMAKE_COMMAND} -E env WK_SPIRV_HEADERS=${WK_SPIRV_HEADERS}
      ${WK_LUA_PROGRAM} ${tablegen} ${generated_dir} ${name}
    COMMAND ${CMAKE_COMMAND} -E touch ${stamp}
    DEPENDS ${tablegen} ${table_inputs}
    COMMENT "Generating ${name}" VERBATIM)
  list(APPEND WK_GENERATED_SOURCES ${stamp} ${outputs})
endforeach()
