include("${CMAKE_CURRENT_LIST_DIR}/gpubaton-targets.cmake")
