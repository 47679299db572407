# Compiles through ccache where it is installed, unless the caller has chosen a launcher.
find_program(VOXWELD_CCACHE ccache)
if(VOXWELD_CCACHE AND PROJECT_IS_TOP_LEVEL)
  foreach(language CXX CUDA)
    if(NOT DEFINED CMAKE_${language}_COMPILER_LAUNCHER)
      # With relative paths, checkouts in different folders share their objects.
      set(CMAKE_${language}_COMPILER_LAUNCHER
        env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${VOXWELD_CCACHE})
    endif()
  endforeach()
endif()
