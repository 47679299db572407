add_executable(crop_to_tensor crop_to_tensor.cu)
target_link_libraries(crop_to_tensor PRIVATE voxweld::kit)
