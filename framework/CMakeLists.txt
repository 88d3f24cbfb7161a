find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS filesystem program_options)
find_package(cereal REQUIRED)
find_package(date REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(NLopt REQUIRED)
find_package(TBB REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)

add_library(filterbench_host STATIC)
# Folders joined by + share a translation unit, since the headers cost more to compile than the sources.
foreach(unit platform scenario logs registry simulate+score+train+gain_study plan fit execute results gate report verify)
  string(REPLACE "+" ";" folders ${unit})
  list(GET folders 0 group)
  list(TRANSFORM folders APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${folders})
  target_sources(filterbench_host PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
endforeach()
set_target_properties(filterbench_host PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_include_directories(filterbench_host PUBLIC .)
target_link_libraries(filterbench_host
  PUBLIC filterbench::sdk fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE Boost::filesystem cereal::cereal date::date NLopt::nlopt TBB::tbb ${XXHASH_LIBRARY} ${CMAKE_DL_LIBS})
target_compile_definitions(filterbench_host PUBLIC BOOST_DLL_USE_STD_FS
  FILTERBENCH_VERSION="${PROJECT_VERSION}" FILTERBENCH_BUILD_TYPE="$<CONFIG>")

# These folders take longer to optimise than they ever run.
foreach(group plan gate report verify)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/filterbench_host.dir/Unity/unity_${group}_cxx.cxx
    PROPERTIES COMPILE_OPTIONS -O1)
endforeach()

# GCC misjudges the length of a buffer inside the date library.
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/filterbench_host.dir/Unity/unity_logs_cxx.cxx
  PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-stringop-overflow>)

add_library(filterbench_processor_check OBJECT cli/processor_check.cpp)
target_compile_options(filterbench_processor_check PRIVATE -march=x86-64)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER sources EXCLUDE REGEX processor_check)
add_executable(filterbench ${sources})
add_executable(filterbench::filterbench ALIAS filterbench)
set_target_properties(filterbench PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(filterbench PRIVATE -O1)
target_link_libraries(filterbench PRIVATE filterbench_host filterbench_processor_check Boost::program_options)
