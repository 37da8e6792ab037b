// Eigen is used here only element by element. Its products, sums and factors take an order that depends on the CPU.

#include "goldvec/sim/quantize/filter_fit.hpp"

#include <Eigen/Core>
#include <numeric>

#include "goldvec/sim/float/convolve.hpp"
#include "goldvec/sim/support/integers.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {
namespace {

using Rows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Eigen::Index;

/// Weights are fitted in blocks of at most this many, since the cost grows with the cube.
constexpr Index kLongestBlock = 640;

/// One column per window, less the mean of its row.
struct Observations {
  Rows inputs;
  Rows sums;
  Eigen::VectorXd input_means;
  Eigen::VectorXd sum_means;
};

template <class Values>
double mean_of(const Values& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

Eigen::VectorXd centre_rows(Rows& rows) {
  Eigen::VectorXd means(rows.rows());
  parallel_for(rows.rows(), [&](size_t index) {
    const auto i = static_cast<Index>(index);
    means[i] = mean_of(rows.row(i));
    rows.row(i).array() -= static_cast<float>(means[i]);
  });
  return means;
}

Observations observe(const FloatLayer& layer, int index, int64_t zero_point, int group,
                     std::span<const Frontier::Track> tracks) {
  const auto depth = static_cast<Index>(layer.weights.size() / layer.weights.shape(0));
  const auto channels = static_cast<Index>(layer.weights.shape(3));
  const Index filters = layer.shape.channels / layer.groups;
  const auto pixels = static_cast<int64_t>(layer.shape.pixels());
  const int64_t available = pixels * std::ssize(tracks);
  const Index count = std::min<int64_t>({available, std::clamp<int64_t>(256 * depth, 8192, 32768),
                                         std::max<int64_t>(1024, (32 << 20) / (depth + filters))});
  Observations seen{Rows::Zero(depth, count), Rows(filters, count), {}, {}};
  constexpr Index kRun = 16;
  parallel_for(ceil_div(count, kRun), [&](size_t run) {
    for (auto i = static_cast<Index>(run) * kRun; i < std::min(count, static_cast<Index>(run + 1) * kRun); ++i) {
      // One window from each of `count` equal stretches, at a scattered place in it.
      const int64_t first = available * i / count;
      const int64_t chosen = first + i * 2654435761 % (available * (i + 1) / count - first);
      const Frontier::Track& track = tracks[chosen / pixels];
      const Tensor& input = track.integers[layer.inputs[0]];
      const Position at = layer.shape.position(chosen % pixels * layer.shape.channels);
      input.visit([&](auto values) {
        for_each_tap(layer.window, input.shape(), at, [&](int ky, int kx, int y, int x) {
          const auto* cells = &values[input.shape().index({y, x, static_cast<int>(group * channels)})];
          float* column = &seen.inputs((ky * layer.window.x.size + kx) * channels, i);
          const auto zero = static_cast<float>(zero_point);
          for (Index c = 0; c < channels; ++c) column[c * count] = static_cast<float>(cells[c]) - zero;
        });
      });
      for (Index filter = 0; filter < filters; ++filter)
        seen.sums(filter, i) = track.real[index](at.y, at.x, group * filters + filter);
    }
  });
  seen.input_means = centre_rows(seen.inputs);
  seen.sum_means = centre_rows(seen.sums);
  return seen;
}

/// The dot product of each row of `left` with each row of `right`.
Rows row_products(const Eigen::Ref<const Rows>& left, const Eigen::Ref<const Rows>& right) {
  constexpr Index kBand = 96;
  Rows products(left.rows(), right.rows());
  parallel_for(ceil_div(left.rows(), kBand), [&](size_t band) {
    const Index top = static_cast<Index>(band) * kBand;
    gemm({left.row(top).data(), right.data(), &products(top, 0), std::min(kBand, left.rows() - top), right.rows(),
          left.cols(), left.outerStride(), right.outerStride(), right.rows()});
  });
  return products;
}

Rows covariance(const Eigen::Ref<const Rows>& left, const Eigen::Ref<const Rows>& right) {
  return row_products(left, right) / static_cast<float>(left.cols());
}

/// The inverse of a symmetric, positive definite matrix is upper^T * diag(1 / pivots) * upper.
struct InverseFactors {
  Rows upper;  ///< with ones on its diagonal
  Eigen::VectorXd pivots;
};

/// Gaussian elimination from the last row up. Each row holds what is left of the matrix as far as its diagonal, and the
/// factor after that.
InverseFactors factor_inverse(Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> matrix) {
  const Index size = matrix.rows();
  for (Index pivot = size - 1; pivot > 0; --pivot) {
    const Index done = size - 1 - pivot;
    for (Index row = 0; row < pivot; ++row) {
      const double ratio = matrix(pivot, row) / matrix(pivot, pivot);
      matrix.row(row).head(row + 1) -= ratio * matrix.row(pivot).head(row + 1);
      matrix(row, pivot) = -ratio;
      matrix.row(row).tail(done) -= ratio * matrix.row(pivot).tail(done);
    }
  }
  return {matrix.cast<float>().triangularView<Eigen::UnitUpper>(), matrix.diagonal()};
}

}  // namespace

struct FilterFit::State {
  struct Block {
    Index first = 0;
    /// In the order of rounding: the input that varies most comes first.
    std::vector<Index> order{};
    /// Row i says how much of weight i's error each later weight takes.
    Rows shares{};
    double noise = 0;
  };

  Rows weights;
  Eigen::VectorXd input_means;
  Eigen::VectorXd sum_means;
  std::vector<Block> blocks;

  void fit_block(const Observations& seen, Index length, Block& block) {
    const auto inputs = seen.inputs.middleRows(block.first, length);
    const Rows measured = covariance(inputs, inputs);
    // Few windows for many weights would fit chance. Damping keeps the weights near the trained ones then, and for
    // inputs that calibration left quiet.
    const double doubt = static_cast<double>(length) / static_cast<double>(inputs.cols());
    Eigen::MatrixXd damped = measured.cast<double>();
    damped.diagonal().array() += 1.0 / 12 + mean_of(measured.diagonal()) * (0.001 + 0.3 * doubt);
    block.order.resize(length);
    std::iota(block.order.begin(), block.order.end(), 0);
    std::stable_sort(block.order.begin(), block.order.end(),
                     [&](Index a, Index b) { return damped(a, a) > damped(b, b); });
    const InverseFactors inverse = factor_inverse(damped(block.order, block.order));
    block.shares = inverse.upper;
    block.noise = std::accumulate(inverse.pivots.begin(), inverse.pivots.end(), 0.0) / 12;
    if (length < weights.cols()) return;

    // Least squares: the weights move by what they leave unexplained, times the inverse.
    const Rows unexplained = covariance(seen.sums, inputs) - row_products(weights, measured);
    const auto every_filter = Eigen::seqN(0, weights.rows());
    Rows halfway = row_products(Rows(unexplained(every_filter, block.order)), inverse.upper);
    halfway.array().rowwise() /= inverse.pivots.cast<float>().transpose().array();
    weights(every_filter, block.order) += row_products(halfway, Rows(inverse.upper.transpose()));
  }
};

FilterFit::FilterFit(const FloatLayer& layer, int index, const Quantization& input, int group, const Frontier* frontier)
    : state_(std::make_unique<State>()) {
  const auto depth = static_cast<Index>(layer.weights.size() / layer.weights.shape(0));
  const auto channels = static_cast<Index>(layer.weights.shape(3));
  const Index filters = layer.shape.channels / layer.groups;
  const Eigen::RowVectorXf scales = Eigen::Map<const Eigen::RowVectorXd>(&input.scales[group * channels], channels)
                                        .cast<float>()
                                        .replicate(1, depth / channels);
  state_->weights =
      Eigen::Map<const Rows>(layer.weights.data() + group * filters * depth, filters, depth).array().rowwise() *
      scales.array();
  if (frontier == nullptr) {
    state_->input_means.setZero(depth);
    state_->sum_means = Eigen::Map<const Eigen::VectorXf>(&layer.bias[group * filters], filters).cast<double>();
    return;
  }
  const Observations seen = observe(layer, index, input.zero_point, group, frontier->tracks());
  state_->input_means = seen.input_means;
  state_->sum_means = seen.sum_means;
  state_->blocks.resize(ceil_div(depth, kLongestBlock));
  const auto start = [&](size_t block) { return depth * static_cast<Index>(block) / std::ssize(state_->blocks); };
  parallel_for(state_->blocks.size(), [&](size_t i) {
    state_->blocks[i].first = start(i);
    state_->fit_block(seen, start(i + 1) - start(i), state_->blocks[i]);
  });
}

FilterFit::FilterFit(FilterFit&&) noexcept = default;
FilterFit& FilterFit::operator=(FilterFit&&) noexcept = default;
FilterFit::~FilterFit() = default;

double FilterFit::largest(int filter) const { return state_->weights.row(filter).cwiseAbs().maxCoeff(); }

double FilterFit::rounding_noise() const {
  // Without data, inputs are taken to stray about 16 steps.
  double noise = state_->blocks.empty() ? static_cast<double>(state_->weights.cols()) * 16 * 16 / 12 : 0;
  for (const State::Block& block : state_->blocks) noise += block.noise;
  return noise;
}

void FilterFit::round(std::span<const double> steps, int limit, IntegerArray& weights, size_t first,
                      std::span<double> biases) const {
  const auto nearest = [&](float value) {
    return static_cast<int16_t>(std::lrint(std::clamp<float>(value, -limit, limit)));
  };
  parallel_for(steps.size(), [&](size_t index) {
    const auto filter = static_cast<Index>(index);
    const Eigen::RowVectorXf exact = (state_->weights.row(filter).cast<double>() / steps[index]).cast<float>();
    std::vector<int16_t> levels(exact.size());
    int16_t* out = levels.data();
    if (state_->blocks.empty()) std::transform(exact.begin(), exact.end(), out, nearest);
    for (const State::Block& block : state_->blocks) {
      Eigen::RowVectorXf pending = exact.segment(block.first, std::ssize(block.order))(block.order);
      for (Index i = 0; i < pending.size(); ++i) {
        const int16_t rounded = out[block.first + block.order[i]] = nearest(pending[i]);
        const Index later = pending.size() - 1 - i;
        pending.tail(later) -= (pending[i] - static_cast<float>(rounded)) * block.shares.row(i).tail(later);
      }
    }
    weights.visit([&]<class T>(std::span<T> all) {
      std::copy(levels.begin(), levels.end(), &all[first + index * levels.size()]);
    });
    biases[index] = state_->sum_means[filter] -
                    steps[index] * std::inner_product(out, out + exact.size(), state_->input_means.begin(), 0.0);
  });
}

}  // namespace goldvec
