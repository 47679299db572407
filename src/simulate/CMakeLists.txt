target_sources(voxweld PRIVATE paths.cpp room.cpp scene.cpp sensor.cpp texture.cpp view.cpp)
