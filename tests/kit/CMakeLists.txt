function(voxweld_kit_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE voxweld::compat)
  voxweld_warnings(${name})
endfunction()

function(voxweld_kit_gtest name)
  voxweld_kit_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gtest_main)
  gtest_discover_tests(${name} TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

voxweld_kit_gtest(kit_host_test divider_test.cpp views_test.cpp wide_test.cpp)
target_compile_features(kit_host_test PRIVATE cxx_std_20)
target_compile_definitions(kit_host_test PRIVATE VOXWELD_BOUNDS_CHECKS)

# As a compiler without a 128-bit type builds it.
voxweld_kit_gtest(kit_portable_test divider_test.cpp)
target_compile_features(kit_portable_test PRIVATE cxx_std_20)
target_compile_options(kit_portable_test PRIVATE -U__SIZEOF_INT128__)

voxweld_kit_gtest(kit_fake_cuda_test arrays_test.cpp)
target_include_directories(kit_fake_cuda_test BEFORE PRIVATE fake_cuda)

# Built so that the compiler's warnings and clang-tidy reach them, too.
add_library(kit_compile_checks OBJECT standalone.cpp must_not_compile.cpp)
target_link_libraries(kit_compile_checks PRIVATE voxweld::compat)
voxweld_warnings(kit_compile_checks)

set(includes -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/include/voxweld/compat)
set(standalone ${CMAKE_CURRENT_SOURCE_DIR}/standalone.cpp)

foreach(compiler g++ clang++)
  find_program(VOXWELD_${compiler} ${compiler})
  foreach(standard 17 20)
    set(test kit_compiles.${compiler}.c++${standard})
    add_test(NAME ${test} COMMAND ${VOXWELD_${compiler}} -std=c++${standard} -fsyntax-only
      -Wall -Wextra -Wpedantic -Wshadow -Werror ${includes} ${standalone})
    if(NOT VOXWELD_${compiler})
      set_tests_properties(${test} PROPERTIES DISABLED ON)
    endif()
  endforeach()
endforeach()

function(voxweld_must_not_compile case message)
  add_test(NAME kit_rejects.${case} COMMAND ${CMAKE_CXX_COMPILER} -std=c++17 -fsyntax-only -D${case}
    ${includes} ${CMAKE_CURRENT_SOURCE_DIR}/must_not_compile.cpp)
  set_tests_properties(kit_rejects.${case} PROPERTIES PASS_REGULAR_EXPRESSION "error[^\n]*${message}")
endfunction()
voxweld_must_not_compile(LIMITS_OF_A_STRUCT "numeric_limits does not know this type")
voxweld_must_not_compile(DIVIDER_OF_FLOAT "Divider needs an integer type")
voxweld_must_not_compile(FP64_OF_64_BITS "kFp64 is for std::uint32_t")
voxweld_must_not_compile(FLOAT_DIVIDEND "(no match for .+operator/|invalid operands)")

if(NOT VOXWELD_HAS_CUDA)
  return()
endif()

# The CUDA programs below cover nvcc's default, C++17.
add_test(NAME kit_compiles.nvcc.c++20 COMMAND ${CMAKE_CUDA_COMPILER} -std=c++20 -x cu -c
  -Werror=all-warnings ${includes} ${standalone} -o standalone.o)

voxweld_kit_gtest(kit_gpu_test arrays_test.cpp device_test.cu)

voxweld_kit_program(kit_device_bounds device_bounds.cu)
add_test(NAME kit_device_bounds COMMAND kit_device_bounds)
set_tests_properties(kit_device_bounds PROPERTIES
  PASS_REGULAR_EXPRESSION "column 7 is outside the extent 3\nthe kernel stopped"
  SKIP_REGULAR_EXPRESSION "skipped: no GPU")

voxweld_kit_program(kit_prove_dividers prove_dividers.cu)
add_test(NAME kit_prove_dividers COMMAND kit_prove_dividers --quick)
set_tests_properties(kit_prove_dividers PROPERTIES SKIP_RETURN_CODE 77)

add_subdirectory(${PROJECT_SOURCE_DIR}/examples/kit example)
voxweld_warnings(crop_to_tensor)
add_test(NAME kit_example COMMAND crop_to_tensor)
set_tests_properties(kit_example PROPERTIES
  PASS_REGULAR_EXPRESSION "first pixel: 208 128 255\nlast pixel: 175 95 255"
  SKIP_REGULAR_EXPRESSION "needs a GPU")
