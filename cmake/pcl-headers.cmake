# Sets voxweld_pcl_headers to the folders of PCL's and Boost's headers, or to nothing. The adapter
# needs only PCL's point types, so it does without find_package(PCL) and the libraries behind that.
function(voxweld_find_pcl_headers)
  # pcl/memory.h came with 1.11.
  set(versions "")
  foreach(minor RANGE 11 40)
    list(PREPEND versions pcl-1.${minor})
  endforeach()
  set(hints ${PCL_INCLUDE_DIRS})
  foreach(root IN ITEMS ${PCL_ROOT} $ENV{PCL_ROOT})
    list(APPEND hints ${root}/include)
  endforeach()
  if(PCL_DIR)
    list(APPEND hints ${PCL_DIR}/../../include ${PCL_DIR}/../../../include)
  endif()
  find_path(VOXWELD_PCL_INCLUDE_DIR pcl/memory.h HINTS ${hints} PATHS ${VOXWELD_PCL_FALLBACK}
    PATH_SUFFIXES ${versions})
  find_path(VOXWELD_BOOST_INCLUDE_DIR boost/mpl/vector.hpp HINTS ${hints} ${Boost_INCLUDE_DIRS})

  set(voxweld_pcl_headers "" PARENT_SCOPE)
  if(VOXWELD_PCL_INCLUDE_DIR AND VOXWELD_BOOST_INCLUDE_DIR)
    set(voxweld_pcl_headers ${VOXWELD_PCL_INCLUDE_DIR} ${VOXWELD_BOOST_INCLUDE_DIR} PARENT_SCOPE)
  endif()
endfunction()
voxweld_find_pcl_headers()
