cmake_minimum_required(VERSION 4.4)
project(my-plugin LANGUAGES CXX)

set(FILTERBENCH_GIT "" CACHE STRING "A git URL to build filterbench from, in place of an installed one")
set(FILTERBENCH_TAG main CACHE STRING "Its branch, tag or commit")
if(FILTERBENCH_GIT)
  include(FetchContent)
  FetchContent_Declare(filterbench GIT_REPOSITORY ${FILTERBENCH_GIT} GIT_TAG ${FILTERBENCH_TAG})
  FetchContent_MakeAvailable(filterbench)
else()
  find_package(filterbench REQUIRED HINTS [[@INSTALLATION@]])
endif()

filterbench_add_plugin(plugin my-plugin.cpp)
set_target_properties(plugin PROPERTIES OUTPUT_NAME my-plugin)

# A link to the program, wherever it came from.
add_custom_target(program ALL
  COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:filterbench::filterbench> filterbench VERBATIM)

enable_testing()
add_test(NAME verify COMMAND filterbench::filterbench verify $<TARGET_FILE:plugin>)
# A filter with a fixed model refuses the systems of that test, and is checked on its own.
set_tests_properties(verify PROPERTIES SKIP_REGULAR_EXPRESSION "nothing could be checked")
add_test(NAME verify-scenario COMMAND filterbench::filterbench verify $<TARGET_FILE:plugin>
  --scenario ${PROJECT_SOURCE_DIR}/scenario.json)
add_test(NAME scenario COMMAND filterbench::filterbench run ${PROJECT_SOURCE_DIR}/scenario.json
  --plugins $<TARGET_FILE:plugin> --out run --fresh)
