# In a project that cross-compiles, the generator is built apart, for this machine.
# Each job then carries the runtime as source, so nothing else of Tenon needs the project's compiler.
include(ExternalProject)
set(TENON_HOST_C_COMPILER cc CACHE STRING "The compiler for Tenon's generator, when cross-compiling")

set(native "${PROJECT_BINARY_DIR}/native")
ExternalProject_Add(tenon_native
    SOURCE_DIR "${PROJECT_SOURCE_DIR}" BINARY_DIR "${native}"
    CMAKE_ARGS -DCMAKE_TOOLCHAIN_FILE= -DCMAKE_C_COMPILER=${TENON_HOST_C_COMPILER} -DCMAKE_C_FLAGS=
               -DCMAKE_EXE_LINKER_FLAGS= "-DCMAKE_RUNTIME_OUTPUT_DIRECTORY=$<1:${native}>"
    BUILD_ALWAYS ON BUILD_BYPRODUCTS "${native}/tenon" INSTALL_COMMAND "")

add_executable(Tenon::tenon IMPORTED GLOBAL)
set_target_properties(Tenon::tenon PROPERTIES IMPORTED_LOCATION "${native}/tenon")
add_dependencies(Tenon::tenon tenon_native)
