function(voxweld_kit_benchmark name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE voxweld::kit)
  voxweld_warnings(${name})
endfunction()

find_path(VOXWELD_LIBDIVIDE_INCLUDE_DIR libdivide.h)
if(VOXWELD_LIBDIVIDE_INCLUDE_DIR)
  voxweld_kit_benchmark(kit_bench_divide_cpu divide_cpu.cpp)
  target_include_directories(kit_bench_divide_cpu SYSTEM PRIVATE ${VOXWELD_LIBDIVIDE_INCLUDE_DIR})
  # These loops are so short that where each one happens to lie would decide the result.
  target_compile_options(kit_bench_divide_cpu PRIVATE -falign-loops=64)
else()
  message(STATUS "libdivide.h not found: leaving out kit_bench_divide_cpu")
endif()

if(VOXWELD_HAS_CUDA)
  voxweld_kit_benchmark(kit_bench_views_gpu views_gpu.cu)
  voxweld_kit_benchmark(kit_bench_divide_gpu divide_gpu.cu)
  set(VOXWELD_CCCL_INCLUDE_DIR "" CACHE PATH
    "Headers of CCCL 3.1 or later, for cuda::fast_mod_div, if the toolkit's are older")
  target_include_directories(kit_bench_divide_gpu PRIVATE ${VOXWELD_CCCL_INCLUDE_DIR})
endif()
