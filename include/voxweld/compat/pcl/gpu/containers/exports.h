// PCL's container headers bring in PCL_EXPORTS, and its GPU modules rely on that.
#pragma once

#if __has_include(<pcl/pcl_exports.h>)
#include <pcl/pcl_exports.h>
#elif !defined(PCL_EXPORTS)
#define PCL_EXPORTS
#endif
