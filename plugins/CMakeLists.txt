# One library per kind, and one for typed systems, built on the public SDK alone and loaded like anyone else's.
foreach(kind systems equations filters gains measures controllers problems)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${kind}/*.cpp)
  filterbench_add_plugin(filterbench_${kind} ${sources})
  target_include_directories(filterbench_${kind} PRIVATE .)
  set_target_properties(filterbench_${kind} PROPERTIES OUTPUT_NAME ${kind}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/filterbench UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  add_dependencies(filterbench filterbench_${kind})
endforeach()

# The feedback particle filter is as large as a library, so it gets a translation unit of its own.
get_target_property(sources filterbench_filters SOURCES)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP filters)
list(FILTER sources INCLUDE REGEX /filters/feedback/)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP feedback)
set_target_properties(filterbench_filters PROPERTIES UNITY_BUILD_MODE GROUP)
