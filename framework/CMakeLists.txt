add_library(filterbench_sdk INTERFACE)
add_library(filterbench::sdk ALIAS filterbench_sdk)
target_include_directories(filterbench_sdk INTERFACE include)
target_include_directories(filterbench_sdk SYSTEM INTERFACE ${RANDOM123_INCLUDE_DIR} ${XSIMD_INCLUDE_DIR})
target_link_libraries(filterbench_sdk INTERFACE Boost::headers Eigen3::Eigen)
target_compile_features(filterbench_sdk INTERFACE cxx_std_20)
target_compile_definitions(filterbench_sdk INTERFACE EIGEN_MAX_ALIGN_BYTES=64 EIGEN_MAX_STATIC_ALIGN_BYTES=16)
# GCC 12's own AVX-512 header trips its warnings about uninitialised values.
target_compile_options(filterbench_sdk INTERFACE -ffp-contract=fast -fno-math-errno
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-uninitialized>")
# Its default limits stop it from dissolving the tapes of problems with two states.
target_compile_options(filterbench_sdk INTERFACE "$<$<CXX_COMPILER_ID:GNU>:--param=sra-max-scalarization-size-Ospeed=8192;\
--param=sccvn-max-alias-queries-per-access=20000;--param=dse-max-alias-queries-per-store=10000>")

add_library(filterbench_host STATIC)
foreach(stage scenario registry study results report)
  file(GLOB sources CONFIGURE_DEPENDS ${stage}/*.cpp)
  target_sources(filterbench_host PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${stage})
endforeach()
set_target_properties(filterbench_host PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_include_directories(filterbench_host PUBLIC .)
target_link_libraries(filterbench_host
  PUBLIC filterbench::sdk fmt::fmt nlohmann_json::nlohmann_json TBB::tbb PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(filterbench_host PUBLIC BOOST_DLL_USE_STD_FS
  FILTERBENCH_VERSION="${PROJECT_VERSION}" FILTERBENCH_BUILD_TYPE="$<CONFIG>")

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(filterbench ${sources})
set_target_properties(filterbench PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(filterbench PRIVATE filterbench_host Boost::program_options)
