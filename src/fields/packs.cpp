// The loops of this stage that are compiled once for each instruction set.
#include "device/cpu/pack.hpp"
#include "fields/frame_sight.hpp"

namespace voxweld {

template struct Compiled<kThisSet, PackRun<FindFarthest>>;
template struct Compiled<kThisSet, PackRun<MarkReadings>>;
template struct Compiled<kThisSet, PackRun<SeeCorners>>;
template struct Compiled<kThisSet, PackRun<CountViews>>;

}  // namespace voxweld
