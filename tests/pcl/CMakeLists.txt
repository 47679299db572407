find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)

function(voxweld_pcl_test name library)
  add_executable(${name} kinfu_test.cpp ${ARGN})
  target_link_libraries(${name} PRIVATE ${library} voxweld_internal GTest::gmock_main)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${name} PRIVATE -Og)
  voxweld_warnings(${name})
  gtest_discover_tests(${name} TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

# Objects, so that their kit is linked before the engine's, which rests on the real runtime.
voxweld_pcl_library(pcl_kinfu_on_host OBJECT fake_gpu.cpp)
target_include_directories(pcl_kinfu_on_host BEFORE
  PUBLIC ../kit/fake_cuda PRIVATE ${PROJECT_SOURCE_DIR}/adapters/pcl/src)
target_compile_options(pcl_kinfu_on_host PRIVATE -Og)
voxweld_pcl_test(pcl_fake_cuda_test pcl_kinfu_on_host)

if(TARGET voxweld::pcl_kinfu)
  voxweld_pcl_test(pcl_gpu_test voxweld::pcl_kinfu)
endif()
