find_package(PNG REQUIRED)

target_sources(voxweld PRIVATE image_file.cpp whole_file.cpp)
target_link_libraries(voxweld PRIVATE PNG::PNG)
