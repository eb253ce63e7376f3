# Compiler settings for every target of the project.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE=)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wundef
  -Wwrite-strings -Wpointer-arith -Wformat-security -Werror=implicit-function-declaration)

# Constant folding and the simulator must round every operation once, as written.
add_compile_options(-ffp-contract=off)

# The static libraries hide their internal names with objcopy, which needs machine code.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
if("${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${build_type}}" MATCHES "-flto")
  add_compile_options(-fno-lto)
endif()

if(WK_WERROR)
  add_compile_options(-Werror)
endif()

if(WK_SANITIZE)
  add_compile_options(-fsanitize=${WK_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WK_SANITIZE})
endif()
