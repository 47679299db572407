#include "cli/command.hpp"

int main(int argc, char** argv) { return voxweld::cli::run(argc, argv); }
