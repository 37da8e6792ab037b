// From a 32-bit sum to a byte, for every fourth filter. A name that ends in a number is that many cycles behind `sum`.
module goldvec_output_lane #(
    parameter int LANE      = 0,
    parameter int QUAD_BITS = 4   // of the number of a run of four filters
) (
    input logic                         clock,
    input goldvec_registers::settings_t settings,

    input goldvec_types::destination_t destination,
    input logic [63:0]                 word,

    input  logic [         31:0] sum,
    input  logic [QUAD_BITS+1:0] constants_address,  // the slot, then the quad
    output logic [          7:0] byte_17
);

  logic [63:0] addends[4<<QUAD_BITS], lookup[32];
  logic [61:0] multipliers[4<<QUAD_BITS];
  logic [5:0] shifts[4<<QUAD_BITS];

  wire is_ours = destination.to_constants && destination.filter[1:0] == 2'(LANE);
  wire [QUAD_BITS+1:0] write_address = {destination.slot, destination.filter[QUAD_BITS+1:2]};
  wire unused = ^{settings, destination};

  always_ff @(posedge clock) begin
    if (is_ours && destination.index == 5'd0) addends[write_address] <= word;
    if (is_ours && destination.index == 5'd1) multipliers[write_address] <= {word[62:32], word[30:0]};
    if (is_ours && destination.index == 5'd2) shifts[write_address] <= word[5:0];
    if (destination.to_table) lookup[destination.index] <= word;
  end

  // The bias if it is early, and the multiplier that the sum's sign picks.
  logic [31:0] sum_1, first_sum_1, bias_1, sum_2, sum_3;
  logic [30:0] positive_1, negative_1, positive_2, negative_2, factor_3;
  logic [5:0] shift_1, shift_2, shift_3;
  wire leaks_early = !settings.late_activation && sum_2[31];

  always_ff @(posedge clock) begin
    sum_1 <= sum;
    {bias_1, first_sum_1} <= addends[constants_address];
    {negative_1, positive_1} <= multipliers[constants_address];
    shift_1 <= shifts[constants_address];

    sum_2 <= sum_1 + first_sum_1 + (settings.late_bias ? '0 : bias_1);
    {negative_2, positive_2, shift_2} <= {negative_1, positive_1, shift_1};

    sum_3 <= sum_2;
    factor_3 <= leaks_early ? negative_2 : positive_2;
    shift_3 <= shift_2 + (leaks_early ? settings.negative_shift : '0);
  end

  // The product, its rounding shift, and the bias if it is late.
  logic signed [55:0] low_5, high_5;
  logic signed [62:0] product_6;
  logic [31:0] rounded_8, bias_8, value_9;
  logic [5:0] shift_6;

  goldvec_multiplier low_multiplier (clock, sum_3, 24'(factor_3[15:0]), low_5);
  goldvec_multiplier high_multiplier (clock, sum_3, 24'(factor_3[30:16]), high_5);
  goldvec_delay #(6, 3) shift_delay (clock, shift_3, shift_6);
  goldvec_rounder rounder (clock, settings.rounding, product_6, shift_6, rounded_8);
  goldvec_delay #(32, 7) bias_delay (clock, bias_1, bias_8);

  always_ff @(posedge clock) begin
    product_6 <= (63'(high_5) << 16) + 63'(low_5);
    value_9   <= rounded_8 + (settings.late_bias ? bias_8 : '0);
  end

  // A late activation. A value that does not leak is multiplied by one.
  logic [23:0] slope_9, slope_10;
  logic [31:0] value_10, value_14;
  logic signed [55:0] product_12;
  logic [5:0] shift_10, shift_12;
  wire leaks_late = settings.late_activation && value_9[31];

  goldvec_delay #(24, 7) slope_delay (clock, negative_2[23:0], slope_9);
  goldvec_multiplier slope_multiplier (clock, value_10, slope_10, product_12);
  goldvec_delay #(6, 2) slope_shift_delay (clock, shift_10, shift_12);
  goldvec_rounder slope_rounder (clock, settings.rounding, 63'(product_12), shift_12, value_14);

  always_ff @(posedge clock) begin
    value_10 <= value_9;
    {slope_10, shift_10} <= leaks_late ? {slope_9, settings.negative_shift} : {24'd1, 6'd0};
  end

  // The zero point, the overflow rule and the table.
  logic signed [31:0] value_15;
  logic [7:0] byte_16;
  wire [7:0] zero_byte = settings.output_zero_byte;
  wire is_signed = !settings.output_unsigned;
  wire signed [31:0] lowest = !is_signed ? 0 : settings.overflow == goldvec_registers::SYMMETRIC ? -127 : -128;
  wire signed [31:0] highest = is_signed ? 127 : 255;
  wire clamps = settings.overflow != goldvec_registers::WRAP;
  wire [63:0] entries = lookup[byte_16[7:3]];

  always_ff @(posedge clock) begin
    value_15 <= value_14 + {{24{is_signed && zero_byte[7]}}, zero_byte};
    byte_16 <= clamps && value_15 < lowest ? lowest[7:0] : clamps && value_15 > highest ? highest[7:0] : value_15[7:0];
    byte_17 <= settings.use_table ? entries[{byte_16[2:0], 3'b0}+:8] : byte_16;
  end

endmodule
