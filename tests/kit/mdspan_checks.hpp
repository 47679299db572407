#pragma once

#include <voxweld/kit/mdspan.hpp>

#include "portable_checks.hpp"

#if VOXWELD_HAS_MDSPAN
namespace kit_test {

namespace md = voxweld::kit::detail::md;

VOXWELD_HOST_DEVICE inline int check_mdspan() {
  int values[12] = {0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23};
  const auto line = to_mdspan(PtrSz<int>(values, 5));
  KIT_CHECK(line.size() == 5 && line[4] == 10);
  const PtrSz<int> span = voxweld::kit::to_view(line);
  KIT_CHECK(span.data == values && span.size == 5);

  const md::array<int, 2> last{2, 1};
  const md::mdspan<const int, md::dextents<std::ptrdiff_t, 2>, md::layout_stride> strided =
      to_mdspan(PtrStepSz<int>(3, 2, values, 16));
  KIT_CHECK(strided.extent(0) == 3 && strided.extent(1) == 2 && strided[last] == 21);
  const PtrStepSz<const int> image = voxweld::kit::to_view(strided);
  KIT_CHECK(image.data == values && image.rows == 3 && image.cols == 2 && image.step == 16);
  KIT_CHECK(voxweld::kit::to_view(md::mdspan<int, md::extents<int, 3, 4>>(values))(2, 3) == 23);
  KIT_CHECK(to_mdspan(PtrStepSz<int>()).empty());

  struct Triple {
    int first, second, third;
  };
  const auto bytewise =
      to_byte_mdspan(PtrStepSz<Triple>(3, 1, reinterpret_cast<Triple*>(values), 16));
  const md::array<int, 2> last_row{2, 0};
  KIT_CHECK(&bytewise[last_row].first == values + 8 && voxweld::kit::to_view(bytewise).step == 16);
  return 0;
}

}  // namespace kit_test
#endif
