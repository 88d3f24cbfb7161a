# The target filterbench::sdk and the function filterbench_add_plugin, for this project and for plugin projects.
# The includer sets FILTERBENCH_INCLUDE_DIR and FILTERBENCH_ARCH.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "filterbench needs GCC 16, not ${CMAKE_CXX_COMPILER_VERSION}; name it with -DCMAKE_CXX_COMPILER")
endif()
find_package(Boost 1.74 REQUIRED CONFIG)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_path(XSIMD_INCLUDE_DIR xsimd/xsimd.hpp REQUIRED)  # its CMake package asks for xtl, which is not needed
find_path(RANDOM123_INCLUDE_DIR Random123/threefry.h REQUIRED)

add_library(filterbench_sdk INTERFACE)
add_library(filterbench::sdk ALIAS filterbench_sdk)
target_include_directories(filterbench_sdk INTERFACE ${FILTERBENCH_INCLUDE_DIR})
target_include_directories(filterbench_sdk SYSTEM INTERFACE
  ${Boost_INCLUDE_DIRS} ${EIGEN3_INCLUDE_DIRS} ${RANDOM123_INCLUDE_DIR} ${XSIMD_INCLUDE_DIR})
target_compile_features(filterbench_sdk INTERFACE cxx_std_23)
# Eigen starts a sum at the first aligned entry, so with less the rounding would depend on an array's address.
target_compile_definitions(filterbench_sdk INTERFACE EIGEN_MAX_ALIGN_BYTES=64 EIGEN_MAX_STATIC_ALIGN_BYTES=64)
target_compile_options(filterbench_sdk INTERFACE -fno-math-errno)
if(NOT CMAKE_CXX_FLAGS MATCHES "-ffp-contract=")
  target_compile_options(filterbench_sdk INTERFACE -ffp-contract=fast)
endif()
if(NOT CMAKE_CXX_FLAGS MATCHES "-march=")
  target_compile_options(filterbench_sdk INTERFACE -march=${FILTERBENCH_ARCH} -mprefer-vector-width=512)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # Eigen's and the compiler's own vector code trip the warnings about uninitialised values.
  target_compile_options(filterbench_sdk INTERFACE -Wno-maybe-uninitialized -Wno-uninitialized)
  # Its default limits stop it from dissolving the tapes of problems with two states.
  target_compile_options(filterbench_sdk INTERFACE --param=sra-max-scalarization-size-Ospeed=8192
    --param=sccvn-max-alias-queries-per-access=20000 --param=dse-max-alias-queries-per-store=10000)
endif()

# filterbench_add_plugin(NAME SOURCE...) builds NAME.so. It exports one symbol, so that it can never run the
# host's or another plugin's copy of an inline function, which may be compiled for a different processor.
function(filterbench_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE filterbench::sdk)
  target_link_options(${name} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map")
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_SCAN_FOR_MODULES OFF
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  # Without a build type nothing is optimised, and the plugin would lose every comparison of speed.
  target_compile_options(${name} PRIVATE "$<$<CONFIG:>:-O2;-DNDEBUG>")
endfunction()
