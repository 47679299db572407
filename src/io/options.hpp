#pragma once

#include "voxweld/error.hpp"

// The options that messages name. A new one needs only its line here, if its flag is its name with
// dashes and its Python argument is its name. cli/spelling.cpp and python/src/messages.cpp list
// those that are spelled otherwise.
namespace voxweld::option {

// Reading.
inline constexpr Option kAlignDepth{"align_depth"};
inline constexpr Option kColorFiles{"color_files"};
inline constexpr Option kConfidenceFiles{"confidence_files"};
inline constexpr Option kDepthFiles{"depth_files"};
inline constexpr Option kDepthScale{"depth_scale"};
inline constexpr Option kFrames{"frames"};
inline constexpr Option kGivenPoses{"poses", "PoseUse::required"};
inline constexpr Option kIntrinsics{"intrinsics"};
inline constexpr Option kIntrinsicsWithForm{"intrinsics", "{fx, fy, cx, cy}"};
inline constexpr Option kMaskFiles{"mask_files"};
inline constexpr Option kNoCheck{"check", "false"};
inline constexpr Option kNoColor{"color", "false"};
inline constexpr Option kNoLoopClosure{"no_loop_closure"};
inline constexpr Option kNoMasks{"masks", "false"};
inline constexpr Option kPoseConvention{"pose_convention"};
inline constexpr Option kPoses{"poses"};
inline constexpr Option kPosesFile{"poses_file"};
inline constexpr Option kRefine{"refine"};
inline constexpr Option kTrack{"poses", "PoseUse::optional"};

// The map.
inline constexpr Option kFreeSpace{"free_space"};
inline constexpr Option kLoadMap{"load_map"};
inline constexpr Option kMap{"map"};
inline constexpr Option kMaxDepth{"max_depth"};
inline constexpr Option kMaxMemory{"max_memory"};
inline constexpr Option kMinDepth{"min_depth"};
inline constexpr Option kSameWorld{"same_world"};
inline constexpr Option kTruncation{"truncation"};
inline constexpr Option kVoxelSize{"voxel_size"};
inline constexpr Option kWorld{"world"};

// Outputs.
inline constexpr Option kCloud{"cloud"};
inline constexpr Option kCrop{"crop"};
inline constexpr Option kFloorPlan{"floor_plan"};
inline constexpr Option kMergedMap{"output"};
inline constexpr Option kMesh{"mesh"};
inline constexpr Option kMinComponent{"min_component"};
inline constexpr Option kMinWeight{"min_weight"};
inline constexpr Option kPreview{"preview"};
inline constexpr Option kRecord{"record"};
inline constexpr Option kReport{"report"};
inline constexpr Option kSaveMap{"save_map"};
inline constexpr Option kTriangles{"triangles"};
inline constexpr Option kTrajectory{"trajectory"};
inline constexpr Option kView{"view"};

// Evaluation.
inline constexpr Option kEvalInput{"eval_input"};
inline constexpr Option kEvalReference{"eval_reference"};
inline constexpr Option kReference{"reference"};
inline constexpr Option kSpan{"span"};
inline constexpr Option kThreshold{"threshold"};

// What a user does, for which each front end has its own words too.
inline constexpr Option kExtractMesh{"extract_mesh"};
inline constexpr Option kInterrupt{"interrupt"};

}  // namespace voxweld::option
