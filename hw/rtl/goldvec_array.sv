// A weight-stationary array: one tap's FILTERS x 8 weights stay in registers while the tile sweeps past.
// A name that ends in a number is that many cycles behind the sweeper. The sum is written in cycle 8.
module goldvec_array #(
    parameter int FILTERS    = 48,
    parameter int PIXEL_BITS = 10
) (
    input logic clock,
    input logic pool,

    input goldvec_types::destination_t destination,
    input logic [63:0]                 word,
    input logic                        fill_half,

    input logic                  opens_tap,
    input logic [           4:0] tap_address,  // the half, then the tap
    input logic                  adds,
    input logic                  is_first,
    input logic                  sum_half,
    input logic [PIXEL_BITS-1:0] pixel,
    input logic [          63:0] cell_1,

    input  logic                  store_half,
    input  logic [           7:0] store_block,
    input  logic [PIXEL_BITS-1:0] store_pixel,
    output logic [         255:0] store_sums    // two cycles later
);

  localparam int BLOCKS = FILTERS / 8;
  localparam int BLOCK_BITS = BLOCKS > 1 ? $clog2(BLOCKS) : 1;

  // An even filter's weights wait for the odd one's, which are packed above them.
  logic [63:0] lower_weights, upper_weights;
  logic [FILTERS/2-1:0] pair_writes;
  logic [4:0] write_address;

  always_ff @(posedge clock) begin
    pair_writes <= (FILTERS / 2)'(destination.to_weights && destination.filter[0]) << destination.filter[10:1];
    write_address <= {fill_half, destination.index[3:0]};
    if (destination.to_weights && !destination.filter[0]) lower_weights <= word;
    if (destination.to_weights && destination.filter[0]) begin
      for (int i = 0; i < 8; i++) upper_weights[8*i+:8] <= word[8*i+:8] - 8'(lower_weights[8*i+7]);
    end
  end

  logic [3:0] loads;
  logic [4:0] tap_address_1;
  logic [63:0] skewed_cells, cell_7;

  always_ff @(posedge clock) {loads, tap_address_1} <= {loads[2:0], opens_tap, tap_address};

  for (genvar i = 0; i < 8; i++) begin : skew
    goldvec_delay #(8, 1 + i % 4) delay (clock, cell_1[8*i+:8], skewed_cells[8*i+:8]);
  end
  goldvec_delay #(64, 6) pool_delay (clock, cell_1, cell_7);

  logic adds_5, adds_7, is_first_6, is_first_7, half_5, half_6, half_7, store_half_1;
  logic [1:0] writes_8;
  logic [PIXEL_BITS-1:0] pixel_5, pixel_8;
  logic [BLOCK_BITS-1:0] store_block_1;

  goldvec_delay #(PIXEL_BITS + 2, 5) read_delay (clock, {adds, sum_half, pixel}, {adds_5, half_5, pixel_5});
  goldvec_delay #(PIXEL_BITS, 3) write_delay (clock, pixel_5, pixel_8);
  goldvec_delay #(1, 2) adds_delay (clock, adds_5, adds_7);
  goldvec_delay #(1, 6) first_delay (clock, is_first, is_first_6);

  always_ff @(posedge clock) begin
    {half_6, half_7, is_first_7} <= {half_5, half_6, is_first_6};
    writes_8 <= 2'(adds_7) << half_7;
    {store_half_1, store_block_1} <= {store_half, store_block[BLOCK_BITS-1:0]};
  end

  wire [2*PIXEL_BITS-1:0] read_pixels = {
    adds_5 && half_5 ? pixel_5 : store_pixel, adds_5 && !half_5 ? pixel_5 : store_pixel
  };
  wire unused = ^{destination, store_block, cell_7};

  for (genvar i = 0; i < FILTERS / 2; i++) begin : pair
    logic signed [18:0] lower_dot, upper_dot;

    goldvec_filter_pair products (
        .writes(pair_writes[i]),
        .read_address(tap_address_1),
        .cells(skewed_cells),
        .*
    );
  end

  for (genvar i = 0; i < 8; i++) begin : lane
    wire [31:0] stored[1<<BLOCK_BITS];

    for (genvar b = 0; b < 1 << BLOCK_BITS; b++) begin : block
      if (b < BLOCKS) begin : filter
        // A max pool goes round the multipliers, into the first block's sums.
        wire pools = b == 0 && pool;
        wire signed [18:0] dot = i % 2 == 0 ? pair[4*b+i/2].lower_dot : pair[4*b+i/2].upper_dot;

        goldvec_accumulator #(PIXEL_BITS) accumulator (
            .clock,
            .read_pixels,
            .array_half(half_6),
            .is_first(is_first_6),
            .store_half(store_half_1),
            .stored(stored[b]),
            .term(pools ? {{11{cell_7[8*i+7]}}, cell_7[8*i+:8]} : dot),
            .keeps_larger(pools),
            .replaces(is_first_7),
            .writes(writes_8),
            .write_pixel(pixel_8)
        );
      end else begin : absent
        assign stored[b] = '0;
      end
    end

    always_ff @(posedge clock) store_sums[32*i+:32] <= stored[store_block_1];
  end

endmodule
