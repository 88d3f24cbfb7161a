find_package(doctest REQUIRED)
find_package(benchmark REQUIRED)
find_package(OpenMP COMPONENTS CXX)  # GCC always has it

add_library(test_support STATIC support/rig.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC filterbench_host)
target_compile_definitions(test_support PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BINARY_DIR="${PROJECT_BINARY_DIR}")

set(test_libraries test_plugins plain_filters faulty_plugins broken_filters not_a_plugin other_sdk)
foreach(library ${test_libraries})
  filterbench_add_plugin(${library} support/${library}.cpp)
  target_compile_options(${library} PRIVATE -O1)
  set_target_properties(${library} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/${library})
endforeach()

# A plugin that links a library through another, and builds of the last that the tests swap in.
foreach(build first second first_unmarked second_unmarked)
  add_library(linked_${build} SHARED support/linked_library.cpp)
  string(REGEX MATCH "^[a-z]+" word ${build})
  target_compile_definitions(linked_${build} PRIVATE WORD="${word}")
  set_target_properties(linked_${build} PROPERTIES OUTPUT_NAME linked
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/linked/${build})
  target_link_options(linked_${build} PRIVATE LINKER:--build-id=$<IF:$<STREQUAL:${build},${word}>,sha1,none>)
  list(APPEND test_libraries linked_${build})
endforeach()
add_library(linking SHARED support/linked_library.cpp)
target_link_libraries(linking PRIVATE linked_first)
target_link_libraries(faulty_plugins PRIVATE linking $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
target_link_options(linking PRIVATE LINKER:--enable-new-dtags)  # so that LD_LIBRARY_PATH comes first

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
add_dependencies(filterbench_tests filterbench ${test_libraries})

# Every shipped scenario checks itself with "expect".
file(GLOB scenarios CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/scenarios/*.json)
foreach(scenario ${scenarios})
  cmake_path(GET scenario STEM name)
  add_test(NAME scenarios/${name} COMMAND filterbench run ${scenario} --out ${PROJECT_BINARY_DIR}/runs/${name} --fresh)
endforeach()

foreach(library systems equations filters gains measures controllers problems)
  set(options "")
  if(library STREQUAL equations)
    file(READ support/typed_pendulum.json typed)
    set(options --with "${typed}")
  endif()
  add_test(NAME verify/${library} COMMAND filterbench verify $<TARGET_FILE:filterbench_${library}> ${options})
endforeach()

# Whole journeys of a user. Each is skipped where the programs that it needs are absent.
foreach(journey scaffold.sh tutorial.sh schema.py browser.py)
  cmake_path(GET journey STEM name)
  add_test(NAME journeys/${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/journeys/${journey} $<TARGET_FILE:filterbench>)
  set_tests_properties(journeys/${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS speed/*.cpp)
add_executable(filterbench_benchmarks ${sources})
set_target_properties(filterbench_benchmarks PROPERTIES UNITY_BUILD ON)
target_link_libraries(filterbench_benchmarks PRIVATE test_support benchmark::benchmark_main)
add_dependencies(filterbench_benchmarks filterbench ${test_libraries})

# Always compiled, so that it stays current; scripts/fuzz links it.
add_library(fuzzed_readers OBJECT fuzz/readers.cpp)
target_link_libraries(fuzzed_readers PUBLIC test_support)
target_compile_options(fuzzed_readers PRIVATE -O0)
if(FILTERBENCH_FUZZ)
  add_executable(filterbench_fuzzer)
  target_link_libraries(filterbench_fuzzer PRIVATE fuzzed_readers -fsanitize=fuzzer)
  add_dependencies(filterbench_fuzzer filterbench ${test_libraries})
  target_compile_definitions(filterbench_tests PRIVATE SANITIZED)
  foreach(target filterbench_host filterbench_equations)
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
endif()

# Never built. It shows the templates to clang-tidy; journeys/scaffold.sh builds them as a user would.
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/templates/*/*.cpp)
list(FILTER sources EXCLUDE REGEX "templates/((particle-|proposal-)?filter|smoother)/")  # plain_filters includes these
add_library(templates OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(templates PRIVATE filterbench::sdk)
