// The loops of this stage that are compiled once for each instruction set.
#include "device/cpu/pack.hpp"
#include "tracking/align_cpu.hpp"
#include "tracking/testimony.hpp"

namespace voxweld {

template struct Compiled<kThisSet, SumRow>;
template struct Compiled<kThisSet, TestOccupancy>;

}  // namespace voxweld
