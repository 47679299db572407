# Builds and runs project/, a client of its own, in each way that docs/cpp.md describes.
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)

# Moved after installing, so that nothing can depend on where it was put.
add_test(NAME consumer.install COMMAND sh -ec
  "rm -rf \"$2\" \"$2.staged\"; \"$0\" --install \"$1\" --prefix \"$2.staged\"; mv \"$2.staged\" \"$2\""
  ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${prefix})
set_tests_properties(consumer.install PROPERTIES FIXTURES_SETUP installed)

function(voxweld_consumer way)
  add_test(NAME consumer.${way} COMMAND ${CMAKE_CTEST_COMMAND}
    --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/project ${CMAKE_CURRENT_BINARY_DIR}/${way}
    --build-generator ${CMAKE_GENERATOR}
    --build-options -DWAY=${way} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} ${ARGN}
    --test-command ${CMAKE_CTEST_COMMAND} --output-on-failure --no-tests=error)
  set_tests_properties(consumer.${way} PROPERTIES FIXTURES_REQUIRED installed)
endfunction()

# With these, asking for any of the engine's dependencies is an error.
set(bare CLI11 Eigen3 fmt JPEG nlohmann_json OpenMP PNG ZLIB zstd)
list(TRANSFORM bare REPLACE ".+" "-DCMAKE_DISABLE_FIND_PACKAGE_\\0=ON")

voxweld_consumer(installed -DCMAKE_PREFIX_PATH=${prefix}
  -DHAS_PCL=$<TARGET_EXISTS:voxweld::pcl_kinfu> -DPCL_INCLUDE_DIRS=${VOXWELD_PCL_INCLUDE_DIR})
voxweld_consumer(installed_kit -DCMAKE_PREFIX_PATH=${prefix} ${bare})
voxweld_consumer(fetched_kit -DVOXWELD_CUDA=${VOXWELD_CUDA} ${bare})

# Built here too, so that the compiler's warnings and clang-tidy reach it.
add_library(consumer_checks OBJECT project/use_kit.cpp)
target_link_libraries(consumer_checks PRIVATE voxweld::compat)
voxweld_warnings(consumer_checks)
