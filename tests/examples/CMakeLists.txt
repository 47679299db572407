add_subdirectory(${PROJECT_SOURCE_DIR}/examples/engine built)

add_test(NAME example.scan COMMAND sh -ec "rm -rf scan; \"$0\" simulate scan --frames 12 --size 160x120"
  $<TARGET_FILE:voxweld_cli>)
set_tests_properties(example.scan PROPERTIES FIXTURES_SETUP example_scan)

function(voxweld_example name expected)
  voxweld_warnings(${name})
  add_test(NAME example.${name} COMMAND ${name} ${ARGN})
  set_tests_properties(example.${name} PROPERTIES
    FIXTURES_REQUIRED example_scan PASS_REGULAR_EXPRESSION "${expected}")
endfunction()

voxweld_example(01_fuse_posed_frames "^saved [1-9][0-9][0-9][0-9]+ triangles\n$" scan mesh.ply)
voxweld_example(02_track_the_camera "frame-000011.depth.png: tracked at [^\n]*\n$" scan room.vxw)
voxweld_example(03_use_your_own_pixels "^the wall is now 1.00 m ahead, and 0.02 m from the point\n$")
