// The loops of this stage that are compiled once for each instruction set.
#include "device/cpu/pack.hpp"
#include "meshing/marching_cubes.hpp"
#include "meshing/mesh_vertices.hpp"

namespace voxweld {

template struct Compiled<kThisSet, PackRun<ReadSigns>>;
template struct Compiled<kThisSet, PackRun<FindCubes>>;
template struct Compiled<kThisSet, PackRun<FindVertices>>;
template struct Compiled<kThisSet, PackRun<ListVertices>>;
template struct Compiled<kThisSet, PackRun<EmitTriangles>>;
template struct Compiled<kThisSet, PackRun<EmitVertices>>;

}  // namespace voxweld
