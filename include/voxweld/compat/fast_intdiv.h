#pragma once

#include <voxweld/kit/int_fastdiv.hpp>

using voxweld::kit::int_fastdiv;
