# Without fused multiply-adds every instruction set, and the GPU, fuse frames to the same bits.
set(exact_arithmetic -ffp-contract=off -fno-math-errno -fno-trapping-math)
target_compile_options(voxweld PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${exact_arithmetic}>")
target_sources(voxweld PRIVATE cpu/backend.cpp cpu/executor.cpp cpu/simd.cpp)

function(voxweld_instruction_set name)
  add_library(voxweld_${name} OBJECT cpu/update_block.cpp)
  target_compile_features(voxweld_${name} PRIVATE cxx_std_20)
  target_include_directories(voxweld_${name} PRIVATE ..)
  target_link_libraries(voxweld_${name} PRIVATE voxweld::kit)
  target_compile_definitions(voxweld_${name} PRIVATE VOXWELD_UPDATE_BLOCK=update_block_${name})
  # Optimised in every build type, so that nothing stays out of line.
  target_compile_options(voxweld_${name} PRIVATE -O2 ${exact_arithmetic} ${ARGN})
  voxweld_warnings(voxweld_${name})
  target_sources(voxweld PRIVATE $<TARGET_OBJECTS:voxweld_${name}>)
endfunction()

voxweld_instruction_set(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  voxweld_instruction_set(avx2 -mavx2)
  voxweld_instruction_set(avx512 -mavx512f -mavx512dq)
endif()

if(VOXWELD_HAS_CUDA)
  target_sources(voxweld PRIVATE cuda/backend.cu cuda/context.cpp)
  target_compile_features(voxweld PRIVATE cuda_std_20)
  target_compile_options(voxweld PRIVATE
    $<$<COMPILE_LANGUAGE:CUDA>:--fmad=false -Xcompiler=-ffp-contract=off>)
  # The static runtime loads the driver when first asked, so the program starts without one.
  target_link_libraries(voxweld PRIVATE CUDA::cudart_static)
else()
  target_sources(voxweld PRIVATE cuda/absent.cpp)
endif()
