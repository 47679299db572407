voxweld_test(model_tests clean_test.cpp object_test.cpp simplify_test.cpp texture_test.cpp
  upright_test.cpp ../engine/support.cpp)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
target_link_libraries(model_tests PRIVATE Eigen3::Eigen)
