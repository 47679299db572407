add_subdirectory(kit)
if(VOXWELD_ENGINE)
  add_subdirectory(engine)
endif()
