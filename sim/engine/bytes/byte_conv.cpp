#include "goldvec/sim/engine/bytes/byte_conv.hpp"

#include "goldvec/sim/support/integers.hpp"

namespace goldvec::engine {
namespace {

int cell_zero_point(const NumberFormat& type, CellType cells) {
  return signed_zero_point(type) + (cells == CellType::unsigned_bytes ? 128 : 0);
}

/// Kernels multiply by the cell, not by the cell less its zero point; this is the difference.
std::vector<int64_t> zero_point_corrections(const LayerSource& source, CellType cells) {
  const int zero_point = cell_zero_point(source.formats[0], cells);
  std::vector<int64_t> corrections(source.layer.shape.channels);
  for (int filter = 0; zero_point != 0 && filter < std::ssize(corrections); ++filter) {
    const auto [positive, negative] = weight_sums(weights_of(source.layer), filter);
    corrections[filter] = zero_point * (negative - positive);
  }
  return corrections;
}

}  // namespace

ByteConv::ByteConv(const LayerSource& source, CellType cells, int column_groups)
    : PreparedLayer(source),
      cells_(cells),
      stage_(source, padded_columns(layer.shape.channels, column_groups, kernels.lanes),
             zero_point_corrections(source, cells)) {
  const int per_group = layer.shape.channels / column_groups;
  for (int filter = 0, column = 0; filter < layer.shape.channels;) {
    const int filters = std::min(2 * kernels.lanes, per_group - filter % per_group);
    panels_.push_back({filter, filters, column, round_up(filters, kernels.lanes)});
    filter += filters;
    column += panels_.back().columns;
  }
}

const uint8_t* ByteConv::stage_band(const int8_t* input, int first_row, int rows, int columns) const {
  const Shape in = shapes[0];
  const size_t line = static_cast<size_t>(columns) * in.channels;
  auto* band = Scratch::local().image.reserve<uint8_t>(rows * line * cell_bytes());
  const int zero_point = cell_zero_point(formats[0], cells_);
  const auto flip = static_cast<uint8_t>(flip_to_signed(formats[0]) ^ (cells_ == CellType::unsigned_bytes ? 0x80 : 0));
  const auto pad = [&](size_t at, size_t count) {
    if (cells_ == CellType::signed_halves) {
      std::fill_n(reinterpret_cast<int16_t*>(band) + at, count, static_cast<int16_t>(zero_point));
    } else {
      std::fill_n(band + at, count, static_cast<uint8_t>(zero_point));
    }
  };
  const auto copy = [&](int y, size_t at, size_t count) {
    const int8_t* from = input + in.index({y, 0, 0});
    if (cells_ == CellType::signed_halves)
      return kernels.widen_flipped(from, flip, count, reinterpret_cast<int16_t*>(band) + at);
    kernels.copy_flipped(from, flip, count, band + at);
  };
  const int top = layer.window.y.start(first_row);
  const size_t left = std::min(line, static_cast<size_t>(layer.window.x.pad_before) * in.channels);
  const size_t middle = std::min(line - left, static_cast<size_t>(in.width) * in.channels);
  if (middle == line && columns == in.width && top >= 0 && top + rows <= in.height) {
    copy(top, 0, rows * line);
    return band;
  }
  for (int row = 0; row < rows; ++row) {
    if (!in.contains(top + row, 0)) {
      pad(row * line, line);
      continue;
    }
    pad(row * line, left);
    copy(top + row, row * line + left, middle);
    pad(row * line + left + middle, line - left - middle);
  }
  return band;
}

void ByteConv::share_work(int rows, int64_t cycles, size_t weight_bytes,
                          const std::function<void(int, int, std::span<const Panel>)>& work) const {
  const int tasks = tasks_for(cycles);
  if (tasks == 1) return work(0, rows, panels_);
  // Sharing rows makes every core read all the weights; sharing panels makes each stage all the input.
  const bool by_panel = weight_bytes > shapes[0].size() * 4 || rows < tasks;
  const int panel_count = static_cast<int>(panels_.size());
  const int panel_tasks = by_panel ? std::min(tasks, panel_count) : 1;
  const int row_tasks = std::min(rows, tasks / panel_tasks);
  parallel_ranges(panel_tasks * row_tasks, tasks, [&](int task, int) {
    const int row_task = task / panel_tasks;
    const int first = panel_count * (task % panel_tasks) / panel_tasks;
    const int last = panel_count * (task % panel_tasks + 1) / panel_tasks;
    work(rows * row_task / row_tasks, rows * (row_task + 1) / row_tasks,
         std::span(panels_).subspan(first, last - first));
  });
}

bool ByteConv::pools_exactly() const {
  return stage_.is_monotonic() && layer.shape.height % 2 == 0 && layer.shape.width % 2 == 0;
}

bool can_multiply_bytes(const LayerSource& source) {
  const Weights& weights = weights_of(source.layer);
  return source.kernels.multiply_bytes != nullptr && weights.is_signed &&
         std::all_of(weights.zero_points.begin(), weights.zero_points.end(),
                     [](int32_t zero_point) { return zero_point == 0; });
}

}  // namespace goldvec::engine
