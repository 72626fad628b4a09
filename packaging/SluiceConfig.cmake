# find_package(Sluice) defines the target Sluice::sluice.

if(NOT TARGET Sluice::sluice)
  get_filename_component(_sluice_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(Sluice::sluice SHARED IMPORTED)
  set_target_properties(Sluice::sluice PROPERTIES
    IMPORTED_LOCATION "${_sluice_prefix}/lib/libsluice.so.1"
    IMPORTED_SONAME libsluice.so.1
    INTERFACE_INCLUDE_DIRECTORIES "${_sluice_prefix}/include")
  unset(_sluice_prefix)
endif()
