#pragma once

#include "job/eval.hpp"

// What `eval` prints.
namespace voxweld::cli {

void print_score(const job::PathScore& score);
void print_score(const job::SurfaceScore& score);

}  // namespace voxweld::cli
