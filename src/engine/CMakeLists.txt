# Every layer from core to engine. Most of it is templates, which the back ends instantiate.
voxweld_layer(voxweld_engine
  ../core/pose.cpp
  ../device/cpu/executor.cpp ../device/cpu/free_memory.cpp ../device/cpu/memory.cpp
  ../device/cpu/helpers.cpp ../device/cpu/simd.cpp
  ../frame/checked_frame.cpp ../frame/jpeg.cpp ../frame/lens.cpp ../frame/plausible.cpp
  ../frame/rectify.cpp
  ../map/chunks.cpp ../map/resample.cpp ../map/viewpoints.cpp ../map/voxels_check.cpp
  ../fusion/fingerprint.cpp ../fusion/update_cpu.cpp
  ../tracking/align_cpu.cpp ../tracking/information.cpp ../tracking/keyframe.cpp
  ../tracking/motion.cpp ../tracking/pose_graph.cpp ../tracking/signature.cpp
  ../meshing/components.cpp
  cpu.cpp device.cpp odometry.cpp overlap.cpp places.cpp planning.cpp registration.cpp
  scanner.cpp search.cpp volume.cpp world.cpp
  LINK voxweld::kit Eigen3::Eigen fmt::fmt JPEG::JPEG OpenMP::OpenMP_CXX Threads::Threads)
set_source_files_properties(volume.cpp PROPERTIES
  COMPILE_DEFINITIONS VOXWELD_VERSION="${PROJECT_VERSION}")

file(GLOB pack_sources CONFIGURE_DEPENDS ../*/packs.cpp)
function(voxweld_instruction_set name)
  voxweld_layer(voxweld_${name} ${pack_sources} LINK voxweld::kit)
  # Optimised in every build type, so that nothing stays out of line. Sanitized, -O2 takes minutes.
  target_compile_options(voxweld_${name} PRIVATE -O$<IF:$<CONFIG:Sanitize>,1,2> ${ARGN})
endfunction()

voxweld_instruction_set(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Else GCC copies a struct of packs in halves, and the whole loads that follow stall.
  voxweld_instruction_set(avx2 -mavx2
    "$<$<CXX_COMPILER_ID:GNU>:SHELL:-mmove-max=256 -mstore-max=256>")
  voxweld_instruction_set(avx512 -mavx512f -mavx512dq)
endif()

if(VOXWELD_HAS_CUDA)
  # The static runtime loads the driver when first asked, so the program starts without one.
  voxweld_layer(voxweld_cuda cuda.cu ../device/cuda/context.cpp
    LINK voxweld::kit fmt::fmt CUDA::cudart_static)
  set_target_properties(voxweld_cuda PROPERTIES CUDA_STANDARD 20 CUDA_STANDARD_REQUIRED ON)
else()
  target_sources(voxweld_engine PRIVATE cuda_absent.cpp)
endif()
