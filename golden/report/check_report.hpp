#pragma once

#include "goldvec/golden/check/report.hpp"
#include "goldvec/golden/support/table.hpp"
#include "goldvec/sim/support/files.hpp"

namespace goldvec {

Rendering render_report(const Report& report);

/// JUnit XML, with one test case a layer.
std::string junit_report(const Report& report);

/// One page that needs no other file and runs no script.
std::string html_report(const Report& report);

/// An empty path is not written.
struct ReportFiles {
  fs::path junit;
  fs::path html;
};

/// Deletes the reports of an earlier run. A check calls this first, so that one which ends in an error leaves no old
/// pass behind. Any other kind of file stays.
void discard_reports(const ReportFiles& files);

void write_reports(const Report& report, const ReportFiles& files);

/// The report's own, and one each on what was absent, not used or skipped.
std::vector<std::string> notes_of(const Report& report);

/// The verdict, in one line.
std::string verdict(const Report& report);

/// A few words for the layer's row.
std::string outcome(const LayerResult& layer);

/// For a layer that is wrong in itself: the first wrong element, then the causes or else where the errors lie.
std::vector<std::string> findings(const LayerResult& layer);

/// Makes any bytes valid text for XML and HTML, in content and in quoted attributes.
std::string escape_markup(std::string_view text);

}  // namespace goldvec
