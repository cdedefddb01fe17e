# The test programs. tests/run builds and runs them.
add_executable(tenon_lua_tests harness/lua_tests.c)
set_target_properties(tenon_lua_tests PROPERTIES OUTPUT_NAME lua_tests)
target_compile_definitions(tenon_lua_tests PRIVATE "RUNNER=\"${CMAKE_CURRENT_SOURCE_DIR}/harness/lua_tests.lua\"")
target_link_libraries(tenon_lua_tests PRIVATE tenon_host)

add_custom_target(runtime_tests)
file(GLOB runtime_tests CONFIGURE_DEPENDS runtime/*_test.c)
foreach(source IN LISTS runtime_tests)
    get_filename_component(name "${source}" NAME_WE)
    add_executable(${name} "${source}")
    target_link_libraries(${name} PRIVATE tenon_runtime cmocka -Wl,--as-needed ${job_libraries} m)
    add_dependencies(runtime_tests ${name})
endforeach()
