find_package(doctest REQUIRED)
find_package(benchmark REQUIRED)

add_library(test_support STATIC support/rig.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC filterbench_host)
target_compile_definitions(test_support PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BINARY_DIR="${PROJECT_BINARY_DIR}")

filterbench_add_plugin(test_plugins support/test_plugins.cpp)
add_library(not_a_plugin MODULE support/not_a_plugin.cpp)
foreach(library test_plugins not_a_plugin)
  set_target_properties(${library} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/${library})
endforeach()

add_executable(filterbench_tests support/main.cpp)
foreach(suite sdk plugins host)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  target_sources(filterbench_tests PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${suite})
  foreach(source ${sources})
    cmake_path(GET source STEM name)
    add_test(NAME ${suite}/${name} COMMAND filterbench_tests "--source-file=*/${suite}/${name}.cpp")
    set_tests_properties(${suite}/${name} PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 "
      SKIP_REGULAR_EXPRESSION "skipped for want of data")
  endforeach()
endforeach()
set_target_properties(filterbench_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_include_directories(filterbench_tests PRIVATE ${PROJECT_SOURCE_DIR}/plugins)
target_compile_options(filterbench_tests PRIVATE -O1)  # they compile for longer than they run
target_link_libraries(filterbench_tests PRIVATE test_support doctest::doctest)
add_dependencies(filterbench_tests filterbench test_plugins not_a_plugin)

# Every shipped scenario checks itself with "expect".
file(GLOB scenarios CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/scenarios/*.json)
foreach(scenario ${scenarios})
  cmake_path(GET scenario STEM name)
  add_test(NAME scenarios/${name} COMMAND filterbench run ${scenario} --out ${PROJECT_BINARY_DIR}/runs/${name})
endforeach()

file(GLOB sources CONFIGURE_DEPENDS speed/*.cpp)
add_executable(filterbench_benchmarks ${sources})
set_target_properties(filterbench_benchmarks PROPERTIES UNITY_BUILD ON)
target_link_libraries(filterbench_benchmarks PRIVATE test_support benchmark::benchmark_main)
add_dependencies(filterbench_benchmarks filterbench test_plugins)
