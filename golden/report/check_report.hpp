#pragma once

#include "goldvec/golden/check/report.hpp"
#include "goldvec/golden/report/table.hpp"

namespace goldvec {

Rendering render_report(const Report& report);

}  // namespace goldvec
