# filterbench_add_plugin(NAME SOURCE...) builds NAME.so. It exports one symbol, so that it can never run the
# host's or another plugin's copy of an inline function, which may be compiled for a different processor.
function(filterbench_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE filterbench::sdk)
  target_link_options(${name} PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map")
  set_target_properties(${name} PROPERTIES
    PREFIX "" CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()
