ad_add_to_core(. session prepare generate reverse budget contexts openmp mpi cuda handles exports fortran expand tune)

# These two files embed the bitcode that runtime/families.cmake has listed for them.
foreach(kind runtime families)
  get_property(files GLOBAL PROPERTY AD_${kind}_FILES)
  get_property(lines GLOBAL PROPERTY AD_${kind}_LINES)
  file(CONFIGURE OUTPUT ${kind}.def CONTENT "${lines}")
  set_source_files_properties(session/${kind}.c TARGET_DIRECTORY ad-core PROPERTIES
    INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR} OBJECT_DEPENDS "${files};${AD_DEVICE_BITCODE}")
endforeach()
set_source_files_properties(session/runtime.c TARGET_DIRECTORY ad-core PROPERTIES
  COMPILE_DEFINITIONS AD_DEVICE_BITCODE="${AD_DEVICE_BITCODE}")
