#include <adf.h>
#include <hls_stream.h>

#include <aie_api/aie.hpp>

#include "goldvec/sim/support/files.hpp"
#include "goldvec/sim/support/names.hpp"
#include "goldvec/sim/support/table_file.hpp"
#include "goldvec/tests/support/catch.hpp"

namespace goldvec::testing {

TEST_CASE("The stand-ins refuse what the devices would get wrong", "[hw]") {
  CHECK_THROWS_WITH(hls::stream<int>("pixels").read(), "read from the empty stream pixels");
  alignas(32) static const std::array<int8, 16416> kMemory{};
  CHECK_THROWS_WITH(adf::input_buffer<int8>(kMemory), "a buffer is larger than a memory bank");
  const adf::input_buffer<int8> buffer({kMemory.data(), 64});
  CHECK_NOTHROW(aie::load_v<32>(buffer.data() + 32));
  CHECK_THROWS_WITH(aie::load_v<32>(buffer.data() + 16), "misaligned vector load or store");
  CHECK_THROWS_WITH(aie::load_v<32>(buffer.data() + 64), "vector load or store outside the kernel's buffers");
  const aie::accum<acc32, 16> sums(aie::zeros<int32, 16>());
  CHECK_THROWS(sums.to_vector<int32>(1));
  CHECK_THROWS(sums.to_vector<int8>(60));
  CHECK_THROWS(aie::mmul<4, 8, 8, int8, int8>().to_vector<int32>());
  CHECK_THROWS(aie::set_rounding(static_cast<aie::rounding_mode>(5)));
  STATIC_REQUIRE_FALSE(aie::LegalShape<4, 4, 4>);
  std::deque<int32> lanes(16);
  input_cascade<acc32> west{lanes};
  CHECK_THROWS_WITH(readincr_v<32>(&west), "read from an empty cascade");
}

TEST_CASE("The emulated shift-round-saturate matches outside vectors", "[data]") {
  constexpr auto kRoundings =
      name_list("floor", "ceil", "symmetric_floor", "symmetric_ceil", "", "", "", "", "negative_inf", "positive_inf",
                "symmetric_zero", "symmetric_inf", "conv_even", "conv_odd");
  const std::string text = read_file(outside_data() / "plio/arith/srs_acc64_to_int16.csv");
  const std::vector<std::string_view> lines = lines_of(text);
  REQUIRE(lines.size() == 1291);
  for (const std::string_view line : std::span(lines).subspan(1)) {
    INFO(line);
    const std::vector<std::string_view> fields = split(line, ",");
    aie::set_rounding(static_cast<aie::rounding_mode>(choose(kRoundings, fields[0])));
    aie::set_saturation(
        static_cast<aie::saturation_mode>(choose(name_list("none", "saturate", "", "symmetric"), fields[1])));
    const aie::accum<acc64, 16> sums(aie::broadcast<int32, 16>(parse_number<int32>(fields[3])));
    REQUIRE(sums.to_vector<int16>(parse_number<int>(fields[2])).host_lanes[0] == parse_number<int>(fields[4]));
  }
}

std::vector<int32> numbers(const char* name) {
  const std::string text = read_file(outside_data() / "plio" / name);
  std::vector<int32> values;
  for (const std::string_view word : split(text, " \r\n")) values.push_back(parse_number<int32>(word));
  return values;
}

TEST_CASE("The emulated pack matches outside vectors", "[data]") {
  int rows = 0;
  for_each_table_row(outside_data() / "plio/arith/pack_int16_to_int8.csv", "saturation", [&](const TableRow& row) {
    aie::set_saturation(static_cast<aie::saturation_mode>(
        choose(name_list("none", "saturate", "", "symmetric"), row.cell("saturation"))));
    REQUIRE(aie::broadcast<int16, 32>(parse_number<int16>(row.cell("input"))).pack<int8>().host_lanes[0] ==
            parse_number<int>(row.cell("expected")));
    ++rows;
  });
  CHECK(rows == 78);
}

TEST_CASE("A tiled product under a fresh tile's modes matches AMD's reference file", "[data]") {
  const auto [a, b, c] = std::array{numbers("matmul/inputa_int8.txt"), numbers("matmul/inputb_int8.txt"),
                                    numbers("matmul/ref_outputc_int8.txt")};
  REQUIRE(c.size() == 128);
  aie::host::tile = {};
  for (size_t tile = 0; tile < 8; ++tile) {
    aie::vector<int8, 32> left{};
    aie::vector<int8, 32> right{};
    std::copy_n(&a[tile / 2 * 32], 32, left.host_lanes.begin());
    std::copy_n(&b[tile % 2 * 32], 32, right.host_lanes.begin());
    aie::mmul<4, 8, 4, int8, int8> product;
    product.mul(left, right);
    REQUIRE(std::equal(&c[tile * 16], &c[tile * 16] + 16, product.to_vector<int8>().host_lanes.begin()));
  }
}

TEST_CASE("The emulated mmul matches outside vectors", "[data]") {
  const auto [a, b, c] = std::array{numbers("arith/mmul_4x8x8_a.txt"), numbers("arith/mmul_4x8x8_b.txt"),
                                    numbers("arith/mmul_4x8x8_c.txt")};
  REQUIRE(c.size() == size_t{48} * 32);
  for (size_t tile = 0; tile < 48; ++tile) {
    aie::vector<int8, 32> left{};
    aie::vector<int8, 64> right{};
    std::copy_n(&a[tile * 32], 32, left.host_lanes.begin());
    std::copy_n(&b[tile * 64], 64, right.host_lanes.begin());
    aie::mmul<4, 8, 8, int8, int8> product;
    product.mul(left, right);
    REQUIRE(std::equal(&c[tile * 32], &c[tile * 32] + 32, product.to_vector<int32>().host_lanes.begin()));
  }
}

}  // namespace goldvec::testing
