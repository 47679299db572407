find_package(nlohmann_json 3.11 REQUIRED)

voxweld_layer(voxweld_job
  fuse.cpp fusion.cpp maps.cpp outputs.cpp report.cpp room.cpp sizing.cpp verdict.cpp
  eval.cpp eval_report.cpp live_view.cpp recorder.cpp reference.cpp run_view.cpp
  segments.cpp volumes.cpp
  LINK fmt::fmt Threads::Threads $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
