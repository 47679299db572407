#pragma once

#include "fast_intdiv.h"
