ad_add_to_core(. session prepare generate reverse budget contexts openmp mpi cuda handles lending expand tune)

set_source_files_properties(session/runtime.c TARGET_DIRECTORY ad-core PROPERTIES
  COMPILE_DEFINITIONS "AD_RUNTIME_BITCODE=\"${AD_RUNTIME_BITCODE}\";AD_DEVICE_BITCODE=\"${AD_DEVICE_BITCODE}\""
  OBJECT_DEPENDS "${AD_RUNTIME_BITCODE};${AD_DEVICE_BITCODE}")

get_property(family_files GLOBAL PROPERTY AD_FAMILY_FILES)
get_property(family_lines GLOBAL PROPERTY AD_FAMILY_LINES)
file(CONFIGURE OUTPUT families.def CONTENT "${family_lines}")
set_source_files_properties(session/families.c TARGET_DIRECTORY ad-core PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR} OBJECT_DEPENDS "${family_files}")
